import type { StandardSchemaV1 } from '@standard-schema/spec'
import { toPointer } from '../../json/pointer.ts'
import type { Json } from '../../json/value.ts'
import { DefinitionError } from '../../protocol/failure.ts'
import { quoted } from '../../protocol/refusal.ts'
import { type Envelope, readerFailure } from './envelope.ts'

/** A format at the version that a consumer parses. A `Format` is one. */
export interface Expected<Address extends string = string, Data = unknown> {
  address: Address
  version: number
  schema: StandardSchemaV1<unknown, Data>
  /** Its `envelope_kind`, for a tool that announces no address. The default is the address with `_` for the dot. */
  kind?: string
}

/** A record of an expected format, with its data typed. */
export type Known<E extends Expected> = E extends Expected
  ? Omit<Envelope<StandardSchemaV1.InferOutput<E['schema']>>, 'format'> & { format: E['address'] }
  : never

/** The default branch: a record that was not expected. `announced` is its address, if it gave one. */
export type Unknown = Omit<Envelope, 'format'> & { format: 'unknown'; announced: string | null }

export type Received<E extends Expected> = Known<E> | Unknown

export function assertDistinct(formats: readonly Expected[]): void {
  const twice = formats.find(({ address }, index) => formats.findIndex((each) => each.address === address) !== index)
  if (twice) throw new DefinitionError(`"${twice.address}" is expected twice. A consumer reads one version of it.`)
}

/** Matches an envelope to its format and checks it. Throws `ReadFailure`. */
export async function receive<E extends Expected>(envelope: Envelope, formats: readonly E[]): Promise<Received<E>> {
  const expected = formats.find(({ address, kind = address.replaceAll('.', '_') }) =>
    envelope.format === null ? kind === envelope.kind : address === envelope.format,
  )
  if (!expected) return { ...envelope, format: 'unknown', announced: envelope.format }
  const { address, version } = expected
  if (envelope.version !== null && envelope.version !== version) {
    const message = `The output is version ${envelope.version} of ${address}, and version ${version} is pinned.`
    throw readerFailure('version-mismatch', message, { format: address, pinned: version, announced: envelope.version })
  }
  return { ...envelope, format: address, data: await validated(envelope.data, expected) } as Known<E>
}

async function validated(data: Json, { address, schema }: Expected): Promise<unknown> {
  const result = await schema['~standard'].validate(data)
  if (!result.issues) return result.value
  const [issue] = result.issues
  const pointer = toPointer((issue?.path ?? []).map((step) => String(typeof step === 'object' ? step.key : step)))
  const message = `The data of ${address} does not fit its schema at ${quoted(pointer)}: ${issue?.message}`
  throw readerFailure('schema-invalid', message, { format: address, pointer })
}
