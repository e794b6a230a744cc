import { fieldValue } from '../define/fields.ts'
import { canonical } from '../json/canonical.ts'
import { equal, isObject, type Json } from '../json/value.ts'
import type { WireRecord } from '../protocol/answer.ts'
import { operators } from '../protocol/read.ts'

export type Operator = (typeof operators)[number]

export interface Filter {
  field: string
  operator: Operator
  value: Json
}

/** A place in an order: the value of the ordering field, and the id. */
export interface Position {
  value: Json
  id: string
}

/** A read of one collection, as every source takes it. */
export interface Selection {
  filters: readonly Filter[]
  /** In lower case. */
  search?: string
  /** Ties go by id, in the same direction. */
  order: { field: string; descending: boolean }
  after?: Position
  limit: number
  /** Ids to pass over, because an overlay has a newer state of them. */
  skip?(id: string): boolean
}

export const byId: Selection['order'] = { field: 'id', descending: false }

export function orderOf(order: string | undefined): Selection['order'] {
  if (order === undefined) return byId
  return order.startsWith('-') ? { field: order.slice(1), descending: true } : { field: order, descending: false }
}

/** `undefined` could mean "absent" or "any", and a wrong guess gives a wrong result, so it is a fault. */
export function filtersOf(where: object | undefined): Filter[] {
  return Object.entries(where ?? {}).flatMap(([field, given]) =>
    Object.entries(isObject(given) ? given : { eq: given }).map(([operator, value]): Filter => {
      if (!operators.includes(operator as Operator)) throw new Error(`"${operator}" is not a condition on "${field}".`)
      if (value !== undefined) return { field, operator: operator as Operator, value }
      throw new Error(
        `The condition on "${field}" is undefined. Give null to match an absent field, or leave it out to match any.`,
      )
    }),
  )
}

export function passes(record: WireRecord, filters: readonly Filter[]): boolean {
  return filters.every(({ field, operator, value }) => holds(fieldValue(record, field) ?? null, operator, value))
}

function holds(actual: Json, operator: Operator, value: Json): boolean {
  if (operator === 'eq') return equal(actual, value)
  if (operator === 'ne') return !equal(actual, value)
  if (operator === 'in') return Array.isArray(value) && value.some((choice) => equal(actual, choice))
  if (operator === 'contains') {
    if (Array.isArray(actual)) return actual.some((element) => equal(element, value))
    return typeof actual === 'string' && typeof value === 'string' && actual.includes(value)
  }
  if (actual === null || rank(actual) !== rank(value)) return false
  const sign = compareValues(actual, value)
  return operator === 'gt' ? sign > 0 : operator === 'gte' ? sign >= 0 : operator === 'lt' ? sign < 0 : sign <= 0
}

/** Whether a record belongs in a selection, its limit aside. */
export function selects(selection: Selection, record: WireRecord): boolean {
  const { filters, search, order, after, skip } = selection
  if (skip?.(record.id) || !passes(record, filters)) return false
  if (after && comparePositions(positionOf(record, order), after, order) <= 0) return false
  return search === undefined || mentions(record, search)
}

function mentions(value: Json, text: string): boolean {
  if (typeof value === 'string') return value.toLowerCase().includes(text)
  return typeof value === 'object' && value !== null && Object.values(value).some((item) => mentions(item, text))
}

export function positionOf(record: WireRecord, order: Selection['order']): Position {
  return { value: fieldValue(record, order.field) ?? null, id: record.id }
}

function comparePositions(a: Position, b: Position, order: Selection['order']): number {
  const sign = compareValues(a.value, b.value) || compareText(a.id, b.id)
  return order.descending ? -sign : sign
}

/** The first `limit` of some records in a selection's order. */
export function firstOf(records: WireRecord[], { order, limit }: Selection): WireRecord[] {
  return records.sort((a, b) => comparePositions(positionOf(a, order), positionOf(b, order), order)).slice(0, limit)
}

/** Null comes first, then booleans, numbers, strings, and last arrays and objects. */
export function rank(value: Json): number {
  return value === null
    ? 0
    : typeof value === 'boolean'
      ? 1
      : typeof value === 'number'
        ? 2
        : typeof value === 'string'
          ? 3
          : 4
}

function compareValues(a: Json, b: Json): number {
  if (rank(a) !== rank(b)) return rank(a) - rank(b)
  if (typeof a === 'string') return compareText(a, b as string)
  return typeof a === 'object' ? compareText(canonical(a), canonical(b)) : Number(a) - Number(b)
}

/** By code point, which is the order of UTF-8 bytes in a database. JavaScript's `<` goes by UTF-16 units. */
export function compareText(a: string, b: string): number {
  for (let i = 0; i < a.length && i < b.length; i++) {
    if (a.charCodeAt(i) !== b.charCodeAt(i)) return (a.codePointAt(i) as number) - (b.codePointAt(i) as number)
  }
  return a.length - b.length
}
