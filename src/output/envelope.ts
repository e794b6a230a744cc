import type { ErrorData, Failure, Hint, Outcome, Success, Warning } from '../protocol/outcome.ts'
import { type Format, stepDown } from './format.ts'
import type { Versions } from './pins.ts'

/** The lean density, for pipelines and streams. Its three keys are frozen. */
export interface OutputRecord<Data = unknown> {
  format: string
  version: number
  data: Data
  warnings?: Warning[]
}

interface FullKeys {
  envelope_version: '0.2'
  cli_version: string
  envelope_kind: string
  warnings: Warning[]
  meta: { duration_ms: number; tx: number | null; request_id: string | null }
}

/** The full density, for agents: `--json`, HTTP and MCP. */
export type OutputEnvelope<Data = unknown> =
  ({ ok: true; hints: Hint[] } & OutputRecord<Data> & FullKeys) | ({ ok: false } & OutputRecord<ErrorData> & FullKeys)

/** What rendering needs to know of a program. */
export interface Publisher {
  name: string
  version: string
  formats: ReadonlyMap<string, Format>
}

export const errorVersion = 1

export function formatAt(publisher: Publisher, address: string): Format {
  const format = publisher.formats.get(address)
  if (!format) throw new Error(`"${address}" is not a declared format.`)
  return format
}

/** One record in the version that was asked for. */
export function toRecord(publisher: Publisher, address: string, current: unknown, versions: Versions): OutputRecord {
  const format = formatAt(publisher, address)
  if (versions.size === 0) return { format: address, version: format.version, data: current }
  const version = versions.get(address) ?? format.version
  const whole =
    format.embeds?.(current, (inner, record) => toRecord(publisher, inner, record, versions).data) ?? current
  return { format: address, version, data: stepDown(format, whole, version) }
}

/** A warning for each pinned version that is deprecated, and for each pinned or `emitted` format that is. */
export function deprecations(publisher: Publisher, versions: Versions, emitted: readonly string[] = []): Warning[] {
  if (versions.size === 0 && emitted.every((address) => formatAt(publisher, address).deprecated === undefined))
    return []
  return [...new Set([...versions.keys(), ...emitted])].flatMap((address): Warning | [] => {
    const format = formatAt(publisher, address)
    const rule_name = 'format-deprecated'
    if (format.deprecated !== undefined) return { rule_name, message: `${address} is deprecated. ${format.deprecated}` }
    const version = versions.get(address)
    const why = format.older.find((older) => older.version === version)?.deprecated
    if (why === undefined) return []
    const message = `Version ${version} of ${address} is deprecated. ${why}`
    return { rule_name, message, suggested_remediation: `Move to version ${format.version}.` }
  })
}

/** An outcome in the lean density. */
export function leanEnvelope(publisher: Publisher, outcome: Outcome, versions: Versions): OutputRecord {
  const record = outcome.ok
    ? toRecord(publisher, outcome.format, outcome.data, versions)
    : errorRecord(publisher, outcome, versions)
  const warnings = [
    ...(outcome.warnings ?? []),
    ...deprecations(publisher, versions, outcome.ok ? [outcome.format] : []),
  ]
  return warnings.length > 0 ? { ...record, warnings } : record
}

function errorRecord(publisher: Publisher, { error }: Failure, versions: Versions): OutputRecord {
  const pinned = error.answer && versions.size > 0
  const data = pinned
    ? { ...error, answer: toRecord(publisher, 'operation.answer', error.answer, versions).data }
    : error
  return { format: 'error', version: errorVersion, data }
}

/** An outcome in the full density. */
export function fullEnvelope(
  publisher: Publisher,
  outcome: Outcome,
  versions: Versions,
  durationMs: number,
): OutputEnvelope {
  const { format, version, data, warnings = [] } = leanEnvelope(publisher, outcome, versions)
  const success: Success | undefined = outcome.ok ? outcome : undefined
  return {
    ok: outcome.ok,
    format,
    version,
    envelope_version: '0.2',
    cli_version: publisher.version,
    envelope_kind: success ? formatAt(publisher, format).kind : 'error',
    data,
    warnings,
    ...(success && { hints: success.hints ?? [] }),
    meta: {
      duration_ms: Math.max(0, Math.round(durationMs)),
      tx: success?.tx ?? null,
      request_id: success?.requestId ?? null,
    },
  } as OutputEnvelope
}
