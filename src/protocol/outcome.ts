import type { JsonObject } from '../json/value.ts'
import type { Answer } from './answer.ts'

export interface Warning {
  rule_name: string
  entity_id?: string
  message: string
  suggested_remediation?: string
}

/** A next step, runnable as written. */
export interface Hint {
  command: string
  description: string
}

/** The data of the `error` format, which only ever grows. */
export interface ErrorData {
  code: string
  message: string
  rule_name: string
  spec_ref: string | null
  entity_id: string | null
  unmet_clauses: { clause: string; fix: string }[]
  /** One or more. The first is harmless. */
  remediation: Hint[]
  exit_code: number
  metadata: JsonObject
  /** For a refused operation. */
  answer?: Answer
}

export interface Success {
  ok: true
  /** The address of `data`, which is in that format's current version. */
  format: string
  data: unknown
  /** In place of `data`: records of the format, read as they are asked for. Ending the iteration frees them. */
  stream?: AsyncIterable<unknown>
  /** A result that is a "no", such as a search with no match. The CLI exits with 1. */
  negative?: boolean
  warnings?: Warning[]
  hints?: Hint[]
  /** The transaction that this very call wrote. */
  tx?: number
  /** The pending request that this call resolved. */
  requestId?: string
}

export interface Failure {
  ok: false
  error: ErrorData
  warnings?: Warning[]
}

/** What every action gives, on every surface. */
export type Outcome = Success | Failure
