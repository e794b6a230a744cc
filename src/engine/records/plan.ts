import type { Index } from '../../define/collection.ts'
import { type Field, hasFewValues } from '../../define/fields.ts'
import type { Json } from '../../json/value.ts'
import { compareText, type Filter, rank, type Selection } from '../../processor/selection.ts'
import type { Scan } from '../store.ts'
import { keyPart, pastPart, separator } from './keys.ts'

export type Stretch = Pick<Scan, 'from' | 'below' | 'after'>

/** A way to read a selection. Its stretches hold every match, and perhaps more: each record is checked again. */
export interface Plan {
  /** Absent, the records themselves, in id order. */
  index?: Index
  stretches: Stretch[]
  /** Each stretch comes in the selection's order, so reading it can stop early. */
  ordered: boolean
  /** How far the plan narrows the read. 0 is a scan. */
  narrows: number
  /** The stretches hold nothing but matches, each once. */
  exact: boolean
  /** A record can come more than once. */
  repeats: boolean
}

/** The plan that narrows most, and the best of those that come in order. They are often the same. */
export function plansFor(indexes: readonly Index[], selection: Selection): { narrowest: Plan; ordered?: Plan } {
  const plans = [planById(selection), ...indexes.flatMap((index) => planBy(index, selection) ?? [])]
  plans.sort((a, b) => b.narrows - a.narrows || Number(b.ordered) - Number(a.ordered))
  return { narrowest: plans[0] as Plan, ordered: plans.find((plan) => plan.ordered) }
}

/** The values that a filter pins a field to, if one does. */
export function pinned(field: Pick<Field, 'name' | 'holds'>, filters: readonly Filter[]): Json[] | undefined {
  for (const { field: name, operator, value } of filters) {
    if (name !== field.name) continue
    if (field.holds === 'list' ? operator === 'contains' && value !== null : operator === 'eq') return [value]
    if (field.holds !== 'list' && operator === 'in') return Array.isArray(value) ? value : []
  }
  return undefined
}

function planById({ filters, order, after }: Selection): Plan {
  const ordered = order.field === 'id'
  const stretch: Stretch = ordered && after ? { after: { key: after.id, id: after.id } } : {}
  for (const { field, operator, value } of filters) {
    if (field !== 'id' || typeof value !== 'string' || value.includes('\0')) continue
    if (operator === 'gt' || operator === 'gte') stretch.from = value
    if (operator === 'lt' || operator === 'lte') stretch.below = value + pastPart
  }
  const narrows = (stretch.from ?? stretch.below) === undefined ? 0 : 1
  return { stretches: [stretch], ordered, narrows, exact: filters.length === 0, repeats: false }
}

const mostStretches = 1000

function planBy(index: Index, selection: Selection): Plan | undefined {
  const { filters, order, after } = selection
  let prefixes = ['']
  let narrows = 0
  let used = 0
  for (const field of index.fields) {
    const values = pinned(field, filters)
    if (!values || (used > 0 && values.length * prefixes.length > mostStretches)) break
    const parts = [...new Set(values.map((value) => keyPart(value, index).key))]
    prefixes = prefixes.flatMap((prefix) => parts.map((part) => prefix + part + separator))
    narrows += hasFewValues(field) || values.includes(null) ? 2 : 4
    used++
  }
  const rest = index.fields.slice(used)
  const [next] = rest
  if (!next) {
    const ordered = order.field === 'id'
    const stretches = prefixes
      .map((prefix) => prefix.slice(0, -1))
      .map((key) => ({ from: key, below: key + pastPart, after: ordered && after ? { key, id: after.id } : undefined }))
    return {
      index,
      stretches,
      ordered,
      narrows: narrows + (index.unique ? 8 : 0),
      exact: filters.length === used,
      repeats: false,
    }
  }
  const repeats = rest.some((field) => field.holds === 'list')
  const ordered = rest.length === 1 && !repeats && next.name === order.field
  const [from, below] = next.holds === 'list' ? [] : boundsOf(next, index, filters)
  if (from !== undefined) narrows++
  if (narrows === 0 && !ordered) return undefined

  const resume = ordered && after ? keyPart(after.value, index) : undefined
  const stretches = prefixes.map((prefix): Stretch => {
    const stretch = { from: prefix + (from ?? ''), below: prefix + (below ?? '9') }
    if (!resume || !after) return stretch
    // Values with one stem are in no useful order, so the read goes on from the edge of them all.
    const key = resume.key === resume.stem ? resume.key : resume.stem + (order.descending ? 'g' : '')
    return { ...stretch, after: { key: prefix + key, id: after.id } }
  })
  return { index, stretches, ordered, narrows, exact: filters.length === used && !repeats, repeats }
}

function boundsOf(field: Field, index: Index, filters: readonly Filter[]): [from?: string, below?: string] {
  const [lows, highs]: [string[], string[]] = [[], []]
  for (const { field: name, operator, value } of filters) {
    if (name !== field.name || !/^[gl]te?$/.test(operator)) continue
    const { key, stem } = keyPart(value, index)
    const cut = key !== stem
    lows.push(operator === 'gt' && !cut ? key + pastPart : operator.startsWith('g') ? stem : String(rank(value)))
    if (operator.startsWith('g')) highs.push(String(rank(value) + 1))
    else highs.push(cut ? `${stem}g` : operator === 'lte' ? key + pastPart : key)
  }
  return [lows.sort(compareText).at(-1), highs.sort(compareText)[0]]
}
