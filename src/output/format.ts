import { parsePointer } from '../json/pointer.ts'
import { DefinitionError } from '../protocol/failure.ts'
import { assertSchema, type OutputOf, type Schema } from '../protocol/schema.ts'

export interface FormatDefinition<Address extends string, Data> {
  /** `<subject>.<shape>`, in lower snake_case. */
  address: Address
  /** 0, the default, promises nothing about the data, and is dropped when 1 ships. */
  version?: number
  description?: string
  schema: Schema<unknown, Data>
  /** Its `envelope_kind`. The default is the address with `_` for the dot. */
  kind?: string
  /** A line encoding: what text mode prints, one string a line. It is a machine record, and can be pinned. */
  lines?(data: Data): Iterable<string>
  /** It is printed as its JSON record in text mode too, and can be pinned there. */
  alwaysJson?: boolean
  /** How a person sees it. This is presentation, and cannot be pinned. */
  text?(data: Data): string
  /** Retires the whole format: why and when it goes. Whoever is given it gets this as a warning. */
  deprecated?: string
  /** Pointers to parts of the data that carry a version of their own. `*` stands for any element. */
  opaque?: readonly string[]
  /** Pointers to enums that may gain values without a new version. */
  openEnums?: readonly string[]
}

export interface OlderVersion<Newer = unknown, Data = unknown> {
  version: number
  schema: Schema<unknown, Data>
  /** Makes this version's data from that of the next version up. */
  from(newer: Newer): Data
  lines?(data: Data): Iterable<string>
  /** Why and when it goes. Whoever pins it gets this as a warning. */
  deprecated?: string
}

export interface Format<Address extends string = string, Data = unknown, Oldest = unknown>
  extends FormatDefinition<Address, Data> {
  version: number
  kind: string
  /** The versions that are still served, newest first. */
  older: readonly OlderVersion[]
  /** Where the data holds records of other formats, renders each of them through `render`. */
  embeds?(data: Data, render: (address: string, record: unknown) => unknown): Data
  /** The same format, also serving an older version. Chain it from the newest down. */
  alsoServes<S extends Schema>(
    older: Omit<OlderVersion<Oldest, OutputOf<S>>, 'schema'> & { schema: S },
  ): Format<Address, Data, OutputOf<S>>
}

export type DataOf<F> = F extends Format<string, infer Data, infer _> ? Data : never

export function defineFormat<const Address extends string, Data>(
  definition: FormatDefinition<Address, Data>,
): Format<Address, Data, Data> {
  const { address, version = 0 } = definition
  if (!/^[a-z][a-z0-9]*(_[a-z0-9]+)*(\.[a-z][a-z0-9]*(_[a-z0-9]+)*)+$/.test(address)) {
    throw new DefinitionError(`"${address}" is not a format address. Write <subject>.<shape> in lower snake_case.`)
  }
  if (address.startsWith('plugin.')) throw new DefinitionError(`"${address}" is reserved for plugins. Rename it.`)
  if (!Number.isSafeInteger(version) || version < 0) {
    throw new DefinitionError(`The version of "${address}" must be a whole number from 0.`)
  }
  const malformed = [...(definition.opaque ?? []), ...(definition.openEnums ?? [])].find((each) => !parsePointer(each))
  if (malformed) throw new DefinitionError(`"${malformed}" in "${address}" is not a JSON Pointer. Start it with "/".`)
  assertSchema(definition.schema, `The format "${address}"`)
  return serving({ ...definition, version, kind: definition.kind ?? address.replaceAll('.', '_') }, [])
}

function serving<Address extends string, Data, Oldest>(
  current: FormatDefinition<Address, Data> & { version: number; kind: string },
  older: readonly OlderVersion[],
): Format<Address, Data, Oldest> {
  return {
    ...current,
    older,
    alsoServes(next) {
      const above = older.at(-1)?.version ?? current.version
      const name = `Version ${next.version} of "${current.address}"`
      if (next.version === 0) throw new DefinitionError(`${name} is dropped when version 1 ships. Remove it.`)
      if (!Number.isSafeInteger(next.version) || next.version < 0 || next.version >= above) {
        throw new DefinitionError(`${name} must be a whole number below ${above}. List versions from the newest down.`)
      }
      assertSchema(next.schema, name)
      return serving(current, [...older, next as OlderVersion])
    },
  }
}

/** One version of a format, by default the current one. */
export function servedAt(format: Format, version?: number): Omit<OlderVersion, 'from'> {
  return format.older.find((older) => older.version === version) ?? format
}

/** The data of the current version, as an older one has it. */
export function stepDown(format: Format, data: unknown, version: number): unknown {
  return format.older.reduce((newer, step) => (step.version >= version ? step.from(newer) : newer), data)
}

/** Formats by address. One address has one definition. */
export function registryOf(formats: Iterable<Format>): Map<string, Format> {
  const registry = new Map<string, Format>()
  for (const format of formats) {
    if ((registry.get(format.address) ?? format) !== format) {
      throw new DefinitionError(
        `Two formats have the address "${format.address}". Share one definition, or rename one.`,
      )
    }
    registry.set(format.address, format)
  }
  return registry
}
