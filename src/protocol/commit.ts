import type { JsonSchema } from '../json/schema.ts'
import { shape } from '../json/shapes.ts'
import type { Answer } from './answer.ts'
import { type Agent, envelopeMembers, type Target } from './operation.ts'
import type { RecordName } from './refusal.ts'

/** One entry of the log. Every type but `propose` and `reject` makes a version. */
export interface CommitSummary {
  tx: number
  type: 'apply' | 'accept' | 'undo' | 'import' | 'propose' | 'reject' | 'erase'
  version: string
  parent: string
  time: string
  person: string
  agent?: Agent
  /** The client that the host checked. */
  client?: string
  app?: string
  intent?: string
  operation?: { id: string; digest: string }
  target?: Target
  proposal?: { id: string }
  /** Who accepted or rejected the proposal. */
  reviewer?: string
  /** It emitted events, or some of its content was erased, so it cannot be undone. */
  final?: true
  /** The kinds of its commands, each once. */
  kinds: string[]
  /** The first hundred of the changes that the caller may see. */
  changes: (RecordName & { revision: number; change: 'created' | 'updated' | 'deleted' })[]
  /** There are more changes than are listed. */
  more: boolean
}

export interface OperationSummary {
  id: string
  digest: string
  person: string
  /** `applied`, or the present status of the proposal that it made. */
  status: string
  tx: number
  version: string
  time: string
  /** Absent once it has been pruned. */
  answer?: Answer
  proposal?: { id: string; reason?: string }
}

const { array, boolean, integer, object, string } = shape

export const commitSchema: JsonSchema = object({
  tx: integer(),
  type: string('apply, accept, undo, import, propose, reject or erase. More may be added.'),
  version: string(),
  parent: string(),
  time: string(),
  person: string(),
  'agent?': object({ name: string(), 'version?': string(), 'session?': string() }),
  'client?': string(),
  'app?': string(),
  'intent?': string(),
  'operation?': object({ id: string(), digest: string() }),
  'target?': envelopeMembers.target,
  'proposal?': object({ id: string() }),
  'reviewer?': string(),
  'final?': boolean(),
  kinds: array(string()),
  changes: array(
    object({
      list: string(),
      id: string(),
      revision: integer(),
      change: shape.choice(['created', 'updated', 'deleted']),
    }),
  ),
  more: boolean(),
})

/** RFC 3339 in UTC, in whole seconds. */
export function timestamp(epochMs: number): string {
  return `${new Date(epochMs).toISOString().slice(0, 19)}Z`
}
