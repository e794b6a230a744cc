import type { Json } from '../json/value.ts'
import { failure } from './failure.ts'
import type { ErrorData, Failure, Hint } from './outcome.ts'
import type { Fix, Refusal } from './refusal.ts'

const mostListed = 20

/** Refusals as an error, led by the first. */
export function failureFrom(program: string, refusals: readonly Refusal[], remediation?: Hint[]): Failure {
  const { code, rule, message, record, data } = refusals[0] as Refusal
  return failure(program, code, message, {
    spec_ref: rule === code ? null : rule,
    entity_id: record?.id ?? (typeof data?.id === 'string' ? data.id : null),
    unmet_clauses: clausesOf(refusals),
    metadata: { refusals: refusals.slice(0, mostListed) as unknown as Json },
    remediation,
  })
}

export function clausesOf(refusals: readonly Refusal[]): ErrorData['unmet_clauses'] {
  return refusals.slice(0, mostListed).map(({ pointer, message, fix }) => ({
    clause: pointer ? `${pointer}: ${message}` : message,
    fix: describe(fix),
  }))
}

function describe(fix: Fix | undefined): string {
  if (!fix) return 'Change what the clause names, and send it again.'
  if ('read' in fix)
    return `Read ${fix.read.map(({ list, id }) => `${list}/${id}`).join(', ')} again, and work from what is there now.`
  if ('command' in fix) return `Send this in its place: ${JSON.stringify(fix.command)}`
  return `Apply this JSON Patch: ${JSON.stringify(fix.patch)}`
}
