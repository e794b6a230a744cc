import { canonical, sha256 } from '../json/canonical.ts'
import { flawInValue } from '../json/parse.ts'
import { copy, isObject, type Json, type JsonObject } from '../json/value.ts'
import type { Limits } from '../protocol/limits.ts'
import {
  envelopeFormat,
  type Mode,
  modes,
  type OperationEnvelope,
  operationEnvelopeSchema,
} from '../protocol/operation.ts'
import { quoted, type Refusal, refusal } from '../protocol/refusal.ts'
import { plainSchema } from '../protocol/schema.ts'
import { tooMany } from './command.ts'
import { conform } from './conform.ts'

/** What a writer sent, once its size, format and shape have passed. */
export interface Submission {
  mode: Mode
  commands: JsonObject[]
  bytes: number
  /** Absent for a bare batch. */
  operation?: { envelope: OperationEnvelope; digest: string }
}

export type Admitted = (Submission & { refusals?: undefined }) | { mode: Mode; refusals: Refusal[] }

const envelopeSchema = plainSchema<OperationEnvelope>(() => operationEnvelopeSchema)

/** The first checks of an envelope, a batch or one command. `dryRun` is the mode of those that have none. */
export async function admit(sent: unknown, dryRun: boolean, limits: Limits): Promise<Admitted> {
  const enveloped = isEnvelope(sent)
  const mode = (enveloped && modes.find((each) => each === sent.mode)) || (dryRun ? 'dryRun' : 'apply')
  const refuse = (...refusals: Refusal[]): Admitted => ({ mode, refusals })

  const listed = enveloped ? sent.commands : sent
  if (Array.isArray(listed) && listed.length > limits.commands) return refuse(tooMany(limits.commands))
  const flaw = flawInValue(sent, limits.depth)
  if (flaw) return refuse(refusal(flaw.code, flaw.pointer, flaw.message))
  const body = copy(sent as Json)
  const text = canonical(body)
  const bytes = Buffer.byteLength(text)
  if (bytes > limits.envelopeBytes) return refuse(tooLarge(limits.envelopeBytes))

  if (!isEnvelope(body)) {
    const commands = Array.isArray(body) ? body : [body]
    if (commands.length > 0 && commands.every(isObject)) return { mode, commands, bytes }
    return refuse(refusal('envelope-schema', '', 'Send an envelope, one command, or a list of one or more commands.'))
  }
  if (body.format !== envelopeFormat) {
    const found = typeof body.format === 'string' ? `, not ${quoted(body.format)}` : ''
    return refuse(
      refusal('envelope-format', '/format', `The format of an envelope must be "${envelopeFormat}"${found}.`),
    )
  }
  const checked = await conform(body, { schema: envelopeSchema })
  if (checked.refusals) return refuse(...checked.refusals.map(asEnvelopeRefusal))
  const envelope = body as OperationEnvelope
  return { mode, commands: body.commands as JsonObject[], bytes, operation: { envelope, digest: sha256(text) } }
}

export function tooLarge(limit: number): Refusal {
  return refusal('too-large', '', `The input is larger than ${limit} bytes. Split it.`, { data: { limit } })
}

/** An object with `commands` and no `kind` could never run as a command, so it is told what an envelope lacks. */
export function isEnvelope(sent: unknown): sent is JsonObject {
  if (!isObject(sent)) return false
  const { format, commands, kind } = sent
  return (
    (typeof format === 'string' && format.startsWith('openeik-envelope/')) ||
    (commands !== undefined && kind === undefined)
  )
}

export function asEnvelopeRefusal({ pointer, message, fix }: Refusal): Refusal {
  // A guess at the mode must never make a write of what may have been meant as a preview.
  const writes =
    fix &&
    'patch' in fix &&
    fix.patch.some((step) => step.path === '/mode' && 'value' in step && step.value !== 'dryRun')
  return refusal('envelope-schema', pointer, message, fix && !writes ? { fix } : undefined)
}
