import { isObject, type Json, type JsonObject } from '../../json/value.ts'
import type { ErrorData, Hint, Warning } from '../../protocol/outcome.ts'

/** One envelope of either density, with what it leaves out filled in. */
export interface Envelope<Data = Json> {
  /** Null where the tool announces none, as dont does not. */
  format: string | null
  version: number | null
  /** `envelope_kind`, or else the address with `_` for the dot. */
  kind: string
  data: Data
  warnings: Warning[]
  hints: Hint[]
  meta: { duration_ms: number | null; tx: number | null; request_id: string | null }
}

/** Whether an object has the keys of the full density. */
export function isFull(value: JsonObject): boolean {
  return 'envelope_version' in value || 'envelope_kind' in value
}

const textOr = <T>(value: Json | undefined, otherwise: T): string | T => (typeof value === 'string' ? value : otherwise)
const numberOrNull = (value: Json | undefined): number | null => (typeof value === 'number' ? value : null)
const objectsIn = <T>(value: Json | undefined): T[] => (Array.isArray(value) ? (value.filter(isObject) as T[]) : [])

/** Reads an object as an envelope, if it is one. Keys that are not known are ignored. */
export function envelopeOf(value: JsonObject | undefined): Envelope | undefined {
  if (!value || value.data === undefined) return undefined
  const [format, version] = [textOr(value.format, null), numberOrNull(value.version)]
  const full = isFull(value) && typeof value.ok === 'boolean'
  if (!full && (format === null || version === null)) return undefined
  const warnings = objectsIn<Warning>(value.warnings)
  if (full && value.ok && value.hints === undefined) {
    warnings.push({ rule_name: 'hints-missing', message: 'The envelope reports success but has no "hints".' })
  }
  const meta = isObject(value.meta) ? value.meta : {}
  return {
    format,
    version,
    kind: full && !value.ok ? 'error' : textOr(value.envelope_kind, format?.replaceAll('.', '_') ?? ''),
    data: value.data,
    warnings,
    hints: objectsIn(value.hints),
    meta: {
      duration_ms: numberOrNull(meta.duration_ms),
      tx: numberOrNull(meta.tx),
      request_id: textOr(meta.request_id, null),
    },
  }
}

/** Why a tool failed, or why its output could not be read. */
export interface ReadError extends Omit<ErrorData, 'exit_code'> {
  /** `tool`: the code and message are the tool's own. `reader`: the code is a `ReaderCode`. */
  origin: 'tool' | 'reader'
  /** The process's own exit code, where there was a process. */
  exit_code: number | null
}

export type ReaderCode =
  'command-not-started' | 'command-failed' | 'output-invalid' | 'version-mismatch' | 'schema-invalid' | 'too-large'

const codesByExit: Record<number, string | undefined> = { 2: 'usage', 20: 'format-too-old', 21: 'format-too-new' }

/** The error of any version. At version 0, JP's `code` is the exit code, so the name is taken from that. */
export function errorOf(data: Json, exitCode: number | null): ReadError {
  const given = isObject(data) ? data : {}
  const exit = exitCode ?? numberOrNull(given.exit_code) ?? numberOrNull(given.code)
  const code = textOr(given.code, codesByExit[exit ?? 0] ?? 'command-failed')
  return {
    ...given,
    origin: 'tool',
    code,
    message: textOr(given.message, textOr(data, 'The tool gave no message.')),
    rule_name: textOr(given.rule_name, code),
    spec_ref: textOr(given.spec_ref, null),
    entity_id: textOr(given.entity_id, null),
    unmet_clauses: objectsIn(given.unmet_clauses),
    remediation: objectsIn(given.remediation),
    exit_code: exit,
    metadata: isObject(given.metadata) ? given.metadata : {},
  }
}

/** What a stream throws. `error` is what a single read would have returned. */
export class ReadFailure extends Error {
  override name = 'ReadFailure'
  readonly error: ReadError
  readonly warnings: Warning[]

  constructor(error: ReadError, warnings: Warning[] = []) {
    super(error.message)
    this.error = error
    this.warnings = warnings
  }
}

export function readerFailure(
  code: ReaderCode,
  message: string,
  metadata: JsonObject = {},
  exit?: number | null,
): ReadFailure {
  return new ReadFailure({ ...errorOf({ code, message, metadata }, exit ?? null), origin: 'reader' })
}
