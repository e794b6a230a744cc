import { type Answer, refusalsOf } from '../protocol/answer.ts'
import type { Code } from '../protocol/codes.ts'
import type { ErrorData, Failure, Hint, Outcome, Warning } from '../protocol/outcome.ts'
import type { Refusal } from '../protocol/refusal.ts'
import { ClientError } from './errors.ts'

/** A "no" that the caller can act on. Nothing was changed. */
export interface Refused<Codes extends string = Code | (string & {})> {
  ok: false
  code: Codes
  message: string
  /** Each with its pointer, data and fix. The first is the one that `code` names. */
  refusals: Refusal[]
  error: ErrorData
  warnings: Warning[]
}

export interface Found<Data> {
  ok: true
  data: Data
  warnings: Warning[]
  hints: Hint[]
}

export type Read<Data> = Found<Data> | Refused

/** An operation that was applied, replayed, previewed or proposed. `data` is what its command gave. */
export interface Done<Data> extends Found<Data> {
  operationId: string
  answer: Answer
}

export type Written<Data, Codes extends string> = Done<Data> | (Refused<Codes> & { operationId: string })

/** A refusal is a value. A fault is thrown, and so is a write whose outcome is unknown. */
export function readOf<Data>(outcome: Outcome): Read<Data> {
  if (!outcome.ok) return refusedOf(outcome)
  return { ok: true, data: outcome.data as Data, warnings: outcome.warnings ?? [], hints: outcome.hints ?? [] }
}

function refusedOf({ error, warnings = [] }: Failure): Refused {
  const { code, message, answer, metadata } = error
  if (error.exit_code !== 1 || code === 'operation-in-progress' || metadata.outcome === 'unknown')
    throw new ClientError(error)
  const refusals = answer ? refusalsOf(answer) : ((metadata.refusals ?? []) as unknown as Refusal[])
  return { ok: false, code, message, refusals, error, warnings }
}

export function writtenOf(outcome: Outcome, operationId: string): Written<unknown[], string> {
  if (!outcome.ok) outcome.error.metadata = { ...outcome.error.metadata, operation_id: operationId }
  const read = readOf<Answer>(outcome)
  if (!read.ok) return { ...read, operationId }
  const results = read.data.results.map((each) => (each.ok ? each.result : undefined))
  return { ...read, data: results, answer: read.data, operationId }
}

/** The data of a result. A refusal is thrown, for code that has nothing better to do with one. */
export function unwrap<Data>(result: Found<Data> | Refused<string>): Data {
  if (result.ok) return result.data
  throw new ClientError(result.error)
}
