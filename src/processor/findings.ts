import type { Collection, Index, Reference } from '../define/collection.ts'
import { fieldValue } from '../define/fields.ts'
import { outgoing } from '../define/handler.ts'
import type { Model } from '../define/model.ts'
import type { Rule } from '../define/rule.ts'
import { toPointer } from '../json/pointer.ts'
import { admits } from '../json/schema.ts'
import { copy, type Json } from '../json/value.ts'
import type { WireRecord } from '../protocol/answer.ts'
import { quoted, type Refusal, refusal } from '../protocol/refusal.ts'
import { HandlerRun } from './handler-run.ts'
import { byId, type Filter } from './selection.ts'
import { type Address, type Source, walk } from './source.ts'

/** A broken rule and the record that it is broken on. It has no `pointer` until a command is blamed for it. */
export type Finding = Refusal & Required<Pick<Refusal, 'record'>>

export interface Link extends Address {
  reference: Reference
  /** Where in the record the id stands. */
  pointer: string
}

/** Every id that a record refers to. */
export function linksOf(model: Model, collection: Collection, record: WireRecord | null | undefined): Link[] {
  const links: Link[] = []
  for (const reference of record ? collection.references : []) {
    const { name } = reference.field
    const value = fieldValue(record as WireRecord, name)
    if (value === undefined || value === null) continue
    const target = model.collections.get(reference.to) as Collection
    const direct = Object.hasOwn(record as WireRecord, name)
    for (const [index, id] of [value].flat().entries()) {
      if (typeof id !== 'string' && typeof id !== 'number') continue
      const path = !Array.isArray(value)
        ? pathOf(record as WireRecord, name)
        : direct
          ? [name, index]
          : name.split('.', 1)
      links.push({ collection: target, id: String(id), reference, pointer: toPointer(path) })
    }
  }
  return links
}

function pathOf(record: WireRecord, field: string): string[] {
  return Object.hasOwn(record, field) ? [field] : field.split('.')
}

/** The records that refer to `id` through one reference. `most` is how many the caller is likely to want. */
export async function* referrers(
  source: Source,
  from: Collection,
  { field }: Reference,
  id: string,
  most = 1000,
): AsyncGenerator<WireRecord> {
  const forms: Json[] = []
  if (field.values.some((option) => admits(option, 'string'))) forms.push(id)
  if (field.values.some((option) => admits(option, 'integer')) && String(Number(id)) === id) forms.push(Number(id))
  for (const value of forms) {
    const filters: Filter[] = [{ field: field.name, operator: field.holds === 'list' ? 'contains' : 'eq', value }]
    yield* walk(source, from, { filters, order: byId, limit: most })
  }
}

export function refMissing(collection: Collection, record: WireRecord, link: Link): Finding {
  const message = `"${link.reference.field.name}" names ${quoted(link.id)}, which is not in ${link.collection.name}.`
  return {
    ...refusal('ref-missing', '', message, { data: { list: link.collection.name, id: link.id } }),
    record: { list: collection.name, id: record.id, pointer: link.pointer },
  }
}

/** A key with a part missing is like no other, so it is none. */
export function uniqueKeyOf(index: Index, record: WireRecord): Json[] | undefined {
  const key = index.fields.map(({ name }) => fieldValue(record, name) ?? null)
  return key.includes(null) ? undefined : key
}

/** Another record with the same unique key, other than those to `skip`. */
export async function twinOf(
  source: Source,
  collection: Collection,
  index: Index,
  record: WireRecord,
  skip = (id: string): boolean => id === record.id,
): Promise<WireRecord | undefined> {
  const filters = uniqueKeyOf(index, record)?.map(
    (value, at): Filter => ({ field: index.fields[at]?.name as string, operator: 'eq', value }),
  )
  return filters && (await source.select(collection, { filters, order: byId, limit: 2, skip }))[0]
}

/** `twin` is left out where the caller may not see it. */
export function uniqueViolation(
  collection: Collection,
  index: Index,
  record: WireRecord,
  twin: string | undefined,
): Finding {
  const fields = index.fields.map(({ name }) => name)
  const other = twin === undefined ? `Another ${collection.subject}` : `The ${collection.subject} ${quoted(twin)}`
  return {
    ...refusal('unique-violation', '', `${other} has the same ${fields.join(' and ')}.`, {
      data: { fields, ...(twin && { id: twin }) },
    }),
    record: { list: collection.name, id: record.id, pointer: toPointer(pathOf(record, fields[0] as string)) },
  }
}

const memos = new WeakMap<Source, Map<Rule, Map<string, unknown>>>()

/** A source does not change while rules are run on it, so what a rule learns of it stays true. */
function memoOf(source: Source, rule: Rule): Map<string, unknown> {
  const byRule = memos.get(source) ?? new Map<Rule, Map<string, unknown>>()
  const memo = byRule.get(rule) ?? new Map<string, unknown>()
  memos.set(source, byRule.set(rule, memo))
  return memo
}

/** What one of the author's rules finds on one record. */
export async function breachesOf(model: Model, rule: Rule, record: WireRecord, source: Source): Promise<Finding[]> {
  const handler = new HandlerRun(model, `The rule "${rule.code}"`)
  const verdict = await handler.of(() =>
    rule.check({ record: copy(record), view: handler.view(source), memo: memoOf(source, rule) }),
  )
  return [verdict || []].flat().map(({ message = rule.description, pointer = '', data }) => ({
    ...outgoing(model.name, rule.code, rule.rule),
    pointer: '',
    message,
    ...(data && { data: copy(data) }),
    record: { list: rule.on.name, id: record.id, pointer },
  }))
}

/** Everything that is wrong with some records of a collection: references, unique keys and the author's rules. */
export async function findingsOn(
  model: Model,
  collection: Collection,
  records: readonly WireRecord[],
  source: Source,
): Promise<(Finding & { severity: 'error' | 'warning' })[]> {
  const found: (Finding & { severity: 'error' | 'warning' })[] = []
  const links = records.map((record) => linksOf(model, collection, record))
  await source.prefetch(links.flat())
  for (const [at, record] of records.entries()) {
    for (const link of links[at] as Link[]) {
      const target = await source.get(link.collection, link.id)
      if (!target?.record) found.push({ ...refMissing(collection, record, link), severity: 'error' })
    }
    for (const index of collection.indexes) {
      const twin = index.unique ? await twinOf(source, collection, index, record) : undefined
      if (twin) found.push({ ...uniqueViolation(collection, index, record, twin.id), severity: 'error' })
    }
    for (const rule of model.rules.get(collection.name) ?? []) {
      for (const finding of await breachesOf(model, rule, record, source))
        found.push({ ...finding, severity: rule.severity ?? 'error' })
    }
  }
  return found
}
