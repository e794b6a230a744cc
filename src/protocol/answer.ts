import type { JsonSchema } from '../json/schema.ts'
import { shape } from '../json/shapes.ts'
import type { Json, JsonObject } from '../json/value.ts'
import { type Mode, modes } from './operation.ts'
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

const { any, anyObject, array, boolean, choice, integer, nullable, object, string } = shape

export const refusalSchema: JsonSchema = object({
  code: string(),
  rule: string(),
  pointer: string(),
  message: string(),
  'data?': anyObject,
  'fix?': object({
    'patch?': array(anyObject),
    'command?': anyObject,
    'read?': array(object({ list: string(), id: string() })),
  }),
  'record?': object({ list: string(), id: string(), pointer: string() }),
})

export const changeSchema: JsonSchema = object({
  list: string(),
  id: string(),
  before: nullable(anyObject),
  after: nullable(anyObject),
})

export const answerSchema: JsonSchema = object({
  ok: boolean(),
  mode: choice(modes),
  dryRun: boolean(),
  affected: array(string()),
  results: array(
    object({
      index: integer(),
      kind: string(),
      ok: boolean(),
      'result?': any,
      'error?': string(),
      'refusals?': array(refusalSchema),
    }),
  ),
  refusals: array(refusalSchema),
  'operation?': object({ id: string(), digest: string(), kept: boolean(), 'repeated?': boolean() }),
  'target?': object({
    ref: string(),
    base: nullable(string()),
    version: nullable(string()),
    moved: boolean(),
    compared: boolean(),
  }),
  'verify?': object({ filter: { type: 'object', additionalProperties: array(string()) } }),
  'existing?': array(refusalSchema),
  'proposal?': object({ id: string() }),
  'changes?': array(changeSchema),
  'events?': array(object({ name: string(), data: any })),
})
