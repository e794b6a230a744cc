import type { Json, JsonObject } from '../json/value.ts'
import type { Mode } from './operation.ts'
import type { RecordName, Refusal } from './refusal.ts'

/** A record as it is read: its fields beside `id` and `revision` (or `hash`, on an existing table). */
export type WireRecord = JsonObject & { id: string }

export interface Change extends RecordName {
  before: WireRecord | null
  after: WireRecord | null
}

export type CommandResult =
  | { index: number; kind: string; ok: true; result: Json }
  | { index: number; kind: string; ok: false; error: string; refusals: Refusal[] }

export interface AnswerTarget {
  ref: string
  base: string | null
  /** The newest version once the operation is done. Null where no versions are kept. */
  version: string | null
  moved: boolean
  compared: boolean
}

export interface Answer {
  ok: boolean
  mode: Mode
  dryRun: boolean
  /** The ids of the records that changed, or would. Empty when the operation is refused. */
  affected: string[]
  results: CommandResult[]
  /** The refusals of the operation as a whole. Those of a command are in its result. */
  refusals: Refusal[]
  operation?: { id: string; digest: string; kept: boolean; repeated?: true }
  target?: AnswerTarget
  verify?: { filter: Record<string, string[]> }
  /** Findings that were there before the batch. They block nothing. */
  existing?: Refusal[]
  proposal?: { id: string }
  /** On a dry run or a proposal. */
  changes?: Change[]
  /** On a dry run or a proposal, if it would emit any. */
  events?: { name: string; data: Json }[]
}

/** Every refusal of an answer, the leading one first. */
export function refusalsOf(answer: Answer): Refusal[] {
  return [...answer.refusals, ...answer.results.flatMap((result) => (result.ok ? [] : result.refusals))]
}
