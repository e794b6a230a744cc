import type { PatchStep } from '../json/patch.ts'
import type { JsonObject } from '../json/value.ts'
import { type Code, codes } from './codes.ts'

/** Names a record: `list` is its collection. */
export interface RecordName {
  list: string
  id: string
}

/** What would make a command pass. It changes nothing by itself, and never writes a precondition. */
export type Fix = { patch: PatchStep[] } | { command: JsonObject } | { read: RecordName[] }

export interface Refusal {
  code: string
  rule: string
  /** Into the command as sent, or into the envelope for the envelope's own refusals. */
  pointer: string
  message: string
  data?: JsonObject
  fix?: Fix
  /** Where a rule over the whole model is broken. */
  record?: RecordName & { pointer: string }
}

export function refusal(
  code: Code,
  pointer: string,
  message: string,
  more?: Pick<Refusal, 'data' | 'fix' | 'record'>,
): Refusal {
  return { code, rule: codes[code].rule, pointer, message, ...more }
}

/** A writer's text inside a message: quoted, escaped and cut short. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 120 ? `${text.slice(0, 120).toWellFormed()}…` : text)
}
