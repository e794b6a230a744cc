import type { Collection } from '../define/collection.ts'
import { isObject } from '../json/value.ts'
import type { WireRecord } from '../protocol/answer.ts'
import type { Caller } from '../protocol/caller.ts'
import { type Filter, filtersOf, passes, type Selection } from './selection.ts'
import type { Source } from './source.ts'

const nothing: Filter[] = [{ field: 'id', operator: 'in', value: [] }]
const everything: Filter[] = []

/** The filters that a collection's scope puts on a caller. A scope with an `undefined` in it shows nothing. */
export function scopeOf(collection: Collection, caller: Caller): readonly Filter[] {
  const where = collection.scope ? collection.scope(caller) : true
  if (where === true) return everything
  if (!isObject(where)) return nothing
  const values = Object.values(where).flatMap((given) => (isObject(given) ? Object.values(given) : [given]))
  return (values.flat() as unknown[]).includes(undefined) ? nothing : filtersOf(where)
}

export function inScope(collection: Collection, record: WireRecord, caller: Caller): boolean {
  return !collection.scope || passes(record, scopeOf(collection, caller))
}

/** A source in which whatever lies outside the caller's scope is missing. */
export function scoped(source: Source, caller: Caller): Source {
  const narrowed = (collection: Collection, selection: Selection): Selection =>
    collection.scope ? { ...selection, filters: [...selection.filters, ...scopeOf(collection, caller)] } : selection
  return {
    async get(collection, id) {
      const state = await source.get(collection, id)
      return state?.record && inScope(collection, state.record, caller) ? state : undefined
    },
    select: (collection, selection) => source.select(collection, narrowed(collection, selection)),
    count: (collection, selection) => source.count(collection, narrowed(collection, selection)),
    prefetch: (addresses) => source.prefetch(addresses),
  }
}
