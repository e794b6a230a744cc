import { equal, isObject, type Json, member } from '../../json/value.ts'
import type { BatchResult } from '../../processor/batch.ts'
import type { Changed } from '../../processor/overlay.ts'
import type { Change } from '../../protocol/answer.ts'
import type { ProposalBody } from '../review/proposal-records.ts'
import type { TableBatch } from './batch.ts'

/**
 * Whether a batch on tables makes the changes and events that were shown, apart from what the database generated: keys,
 * defaults and the work of triggers. A generated key may differ wherever it is referred to, if it does so consistently.
 */
export function makesAlike(
  { changes, state }: BatchResult,
  tables: TableBatch,
  shown: Pick<ProposalBody, 'changes' | 'events'>,
): boolean {
  if (changes.length !== shown.changes.length) return false
  const named = tables.namedFields()
  const renamed = new Set<string>()
  const isRenamed = (then: Json | undefined, now: Json | undefined): boolean => renamed.has(`${then}\n${now}`)
  for (const [at, { collection, id, before }] of changes.entries()) {
    if (before?.record || !collection.table || named(collection, id).has('id')) continue
    renamed.add(`${shown.changes[at]?.id}\n${id}`)
  }
  const alike = (then: Json | undefined, now: Json | undefined): boolean => {
    if (Array.isArray(then) && Array.isArray(now))
      return then.length === now.length && then.every((item, at) => alike(item, now[at]))
    if (isObject(then) && isObject(now))
      return Object.keys({ ...then, ...now }).every((key) => alike(member(then, key), member(now, key)))
    return equal(then, now) || (typeof then === typeof now && isRenamed(then, now))
  }

  const sameChange = ({ collection, id, before, after }: Changed, then: Change): boolean => {
    const [was, now] = [before?.record ?? null, after.record]
    if (then.list !== collection.name || !alike(then.id, id) || !equal(then.before, was)) return false
    if (!then.after || !now) return then.after === now
    const { after: expected } = then
    return Object.keys({ ...expected, ...now }).every((field) => {
      const [a, b] = [member(expected, field), member(now, field)]
      if (field === 'id' || equal(a, b)) return true
      if (collection.references.some((reference) => reference.field.name.split('.')[0] === field) && alike(a, b))
        return true
      const filled = !named(collection, id).has(field) && !equal(b, member(was ?? {}, field))
      return (
        collection.table !== undefined && (field === 'hash' || filled || collection.table.generated.includes(field))
      )
    })
  }
  return (
    changes.every((change, at) => sameChange(change, shown.changes[at] as Change)) &&
    alike(shown.events as unknown as Json, state.events as unknown as Json)
  )
}
