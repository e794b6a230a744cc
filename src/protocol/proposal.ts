import type { JsonSchema } from '../json/schema.ts'
import { shape } from '../json/shapes.ts'
import type { Json, JsonObject } from '../json/value.ts'
import type { Answer, Change } from './answer.ts'
import { answerSchema, changeSchema } from './answer-schema.ts'
import { type Agent, type By, envelopeMembers } from './operation.ts'
import type { RecordName } from './refusal.ts'

/** `stale` would no longer make the changes that it shows. Only `open` can be accepted. */
export const proposalStatuses = ['open', 'stale', 'expired', 'accepted', 'rejected'] as const
export type ProposalStatus = (typeof proposalStatuses)[number]

export interface ProposalSummary {
  id: string
  status: ProposalStatus
  person: string
  agent?: Agent
  client?: string
  app?: string
  intent?: string
  operation: { id: string; digest: string }
  /** The version that it was checked on. */
  base: string
  createdAt: string
  expiresAt: string
  kinds: string[]
  /** How many records it changes. */
  size: number
  /** Whether this caller may accept or reject it. */
  mayAccept: boolean
  reviewer?: string
  decidedAt?: string
  reason?: string
  /** The commit that accepting it made. */
  tx?: number
  /** In `proposal show`, and not in a list. */
  changes?: Change[]
  events?: { name: string; data: Json }[]
}

export const proposalFileFormat = 'waybill-proposal/1'

/** A proposal that travels as a file. Nothing in it is believed: loading it runs its commands again. */
export interface ProposalFile {
  format: typeof proposalFileFormat
  operationId: string
  intent?: string
  by: By
  base: { version: string; records: (RecordName & { revision: number | null; hash: string | null })[] }
  commands: JsonObject[]
  dryRun: Answer
  events: { name: string; data: Json }[]
  now: string
  ids: string[]
}

const { any, anyObject, array, boolean, choice, integer, nullable, object, string } = shape
const agent = object({ name: string(), 'version?': string(), 'session?': string() })
const events = array(object({ name: string(), data: any }))

export const proposalSchema: JsonSchema = object({
  id: string(),
  status: choice(proposalStatuses),
  person: string(),
  'agent?': agent,
  'client?': string(),
  'app?': string(),
  'intent?': string(),
  operation: object({ id: string(), digest: string() }),
  base: string(),
  createdAt: string(),
  expiresAt: string(),
  kinds: array(string()),
  size: integer(),
  mayAccept: boolean(),
  'reviewer?': string(),
  'decidedAt?': string(),
  'reason?': string(),
  'tx?': integer(),
  'changes?': array(changeSchema),
  'events?': events,
})

export const proposalFileSchema: JsonSchema = object({
  format: choice([proposalFileFormat]),
  operationId: envelopeMembers.operationId,
  'intent?': envelopeMembers.intent,
  by: object({ person: string(), 'agent?': agent, 'app?': string() }),
  base: object({
    version: string(),
    records: array(object({ list: string(), id: string(), revision: nullable(integer()), hash: nullable(string()) })),
  }),
  commands: array(anyObject),
  dryRun: answerSchema,
  events,
  now: string('A time in whole seconds, in UTC.', { pattern: '^\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\dZ$' }),
  ids: array(string('A generated id.', { maxLength: 256, pattern: '^[^\\u0000-\\u001f]*:[0-9A-Z]{26}$' })),
})
