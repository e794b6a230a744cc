import type { Case } from './cases.ts'
import { countMisfits, type Misfit, misfit } from './misfit.ts'
import { type Node, narrowest, type Range } from './node.ts'

/** Inclusive bounds, and whether each is itself left out. */
interface Interval extends Range {
  openMin: boolean
  openMax: boolean
}

function intervalOf({ kind, value, parts }: Case): Interval {
  const point = typeof value === 'number' ? { min: value, max: value } : undefined
  const closed = narrowest([point, ...parts.map((part) => part.range)], Number.NEGATIVE_INFINITY)
  const above = Math.max(...parts.flatMap((part) => part.above ?? []))
  const below = Math.min(...parts.flatMap((part) => part.below ?? []))
  const [min, max] = [Math.max(closed.min, above), Math.min(closed.max, below)]
  const [openMin, openMax] = [min === above, max === below]
  if (kind === 'fraction') {
    return { min, max, openMin: openMin || Number.isInteger(min), openMax: openMax || Number.isInteger(max) }
  }
  const least = openMin ? Math.floor(min) + 1 : Math.ceil(min)
  const most = openMax ? Math.ceil(max) - 1 : Math.floor(max)
  // Beyond 2^53 a step of one is lost, and the bound stays open.
  return { min: least, max: most, openMin: openMin && least === min, openMax: openMax && most === max }
}

/** The integers of a case, if they are few. */
export function integersOf(inner: Case): number[] | undefined {
  if (inner.kind !== 'integer') return undefined
  const { min, max } = intervalOf(inner)
  if (!Number.isSafeInteger(min) || !Number.isSafeInteger(max) || max - min > 1000) return undefined
  return Array.from({ length: max - min + 1 }, (_, step) => min + step)
}

export function isEmptyNumber(inner: Case): boolean {
  const { min, max, openMin, openMax } = intervalOf(inner)
  if (min > max || (min === max && (openMin || openMax))) return true
  const steps = inner.parts.flatMap((part) => part.multipleOf ?? [])
  if (inner.kind === 'fraction' && steps.some(Number.isInteger)) return true
  // Validators round differently, so only a clear miss counts.
  return min === max && steps.some((step) => Math.abs(min / step - Math.round(min / step)) > 1e-6)
}

export function numberMisfits(inner: Case, outer: Node): Misfit[] {
  const { min, max, openMin, openMax } = intervalOf(inner)
  const { range, above, below, multipleOf } = outer
  const found: string[] = []
  if (range && min < range.min) found.push(`be less than ${range.min}`)
  if (range && max > range.max) found.push(`be more than ${range.max}`)
  if (above !== undefined && (min < above || (min === above && !openMin))) found.push(`be ${above} or less`)
  if (below !== undefined && (max > below || (max === below && !openMax))) found.push(`be ${below} or more`)
  if (multipleOf !== undefined) {
    const steps = inner.parts.flatMap((part) => part.multipleOf ?? [])
    if (inner.kind === 'integer') steps.push(1)
    if (min === max) steps.push(min)
    if (!steps.some((step) => step % multipleOf === 0)) found.push(`be no multiple of ${multipleOf}`)
  }
  return found.map(misfit)
}

function lengthOf({ value, parts }: Case): Range {
  const exact = typeof value === 'string' ? [...value].length : undefined
  return narrowest([exact === undefined ? undefined : { min: exact, max: exact }, ...parts.map((part) => part.length)])
}

export function isEmptyString(inner: Case): boolean {
  const { min, max } = lengthOf(inner)
  const { value, parts } = inner
  return min > max || (typeof value === 'string' && parts.some((part) => part.pattern?.test(value) === false))
}

export function stringMisfits(inner: Case, { length, pattern }: Node): Misfit[] {
  const found = countMisfits(lengthOf(inner), length, 'character(s)')
  if (!pattern) return found
  const matches =
    typeof inner.value === 'string'
      ? pattern.test(inner.value)
      : inner.parts.some((part) => part.pattern?.source === pattern.source)
  return matches ? found : [...found, misfit(`fail to match /${pattern.source}/`)]
}
