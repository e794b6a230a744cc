import type { JsonSchema } from '../json/schema.ts'
import { shape } from '../json/shapes.ts'
import type { Json } from '../json/value.ts'

export const envelopeFormat = 'openeik-envelope/0.1'
export const modes = ['apply', 'dryRun', 'propose'] as const
export type Mode = (typeof modes)[number]

export type Agent = { name: string; version?: string; session?: string }
export type By = { person: string; agent?: Agent; app?: string }
export type Target = { ref: string; version: string | null; exact?: boolean }

/** One command of a batch, as it is sent. */
export type WireCommand = { kind: string; [member: string]: Json | undefined }

/** One operation. Sent again unchanged, it is answered again and applied once. */
export type OperationEnvelope = {
  format: typeof envelopeFormat
  operationId: string
  mode: Mode
  by: By
  commands: WireCommand[]
  intent?: string
  target?: Target
}

const name = (description: string, pattern = '^[^\\u0000-\\u001f]+$'): JsonSchema =>
  shape.string(description, { maxLength: 200, pattern })

export const envelopeMembers = {
  operationId: shape.string(
    'An id for this operation, best a UUID: 8 to 128 letters, digits and . _ : -. Send the same id to retry.',
    { pattern: '^[A-Za-z0-9][A-Za-z0-9._:-]{7,127}$' },
  ),
  mode: shape.choice(modes, 'apply writes, dryRun previews, propose asks a person to accept.'),
  intent: shape.string('What the change is for, in a sentence of plain text.', { minLength: 1, maxLength: 1000 }),
  person: name('The id of the person the change is made for, never an email address.', '^[^@\\u0000-\\u001f]+$'),
  agent: shape.object({
    name: name("The agent's name, on one line."),
    'version?': name("The agent's version, on one line."),
    'session?': name("The agent's session, on one line."),
  }),
  target: shape.object({
    ref: shape.string('The line of work: main.'),
    version: shape.nullable(shape.string('The version that the commands were made from.')),
    'exact?': shape.boolean('Refuse if the store has moved on from that version.'),
  }),
}

export const operationEnvelopeSchema: JsonSchema = shape.object({
  format: shape.choice([envelopeFormat]),
  operationId: envelopeMembers.operationId,
  mode: envelopeMembers.mode,
  by: shape.object({
    person: envelopeMembers.person,
    'agent?': envelopeMembers.agent,
    'app?': name('The application that the operation came through, on one line.'),
  }),
  commands: shape.array(shape.anyObject, 'Applied in order, all or nothing.', { minItems: 1 }),
  'intent?': envelopeMembers.intent,
  'target?': envelopeMembers.target,
})

/** The form of a record's id. */
export const idSchema: JsonSchema = shape.string('The id of the record: 1 to 256 characters on one line.', {
  maxLength: 256,
  pattern: '^[^\\u0000-\\u001f\\u007f]+$',
})
