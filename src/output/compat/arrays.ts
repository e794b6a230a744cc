import type { Case } from './cases.ts'
import { countMisfits, type Judge, type Misfit, misfit, under } from './misfit.ts'
import { elementOf, type Node, narrowest, type Range } from './node.ts'

export function elementsOf({ parts }: Case, index: number): Node[] {
  return parts.map((part) => elementOf(part, index))
}

/** From this index on, every element has the same schema. */
export function prefixLength(parts: readonly Node[]): number {
  return Math.max(0, ...parts.map((part) => part.prefix?.length ?? 0))
}

function countOf(inner: Case, judge: Judge): Range {
  const contained = Math.max(0, ...inner.parts.map((part) => part.contains?.min ?? 0))
  const count = narrowest(
    inner.parts.map((part) => part.itemCount),
    contained,
  )
  for (let index = 0; index <= prefixLength(inner.parts) && index < count.max; index++) {
    if (judge.isEmpty(elementsOf(inner, index))) count.max = index
  }
  return count
}

export function isEmptyArray(inner: Case, judge: Judge): boolean {
  const { min, max } = countOf(inner, judge)
  return min > max
}

export function arrayMisfits(inner: Case, outer: Node, judge: Judge): Misfit[] {
  const count = countOf(inner, judge)
  const found = countMisfits(count, outer.itemCount, 'element(s)')
  const rest = prefixLength([...inner.parts, outer])
  for (let index = 0; index <= rest && index < count.max; index++) {
    found.push(...under(index === rest ? '*' : index, judge.misfits(elementsOf(inner, index), elementOf(outer, index))))
  }
  if (outer.unique && count.max > 1 && !inner.parts.some((part) => part.unique)) found.push(misfit('repeat an element'))
  return outer.contains ? [...found, ...containsMisfits(inner, count, outer.contains, judge)] : found
}

function containsMisfits(inner: Case, count: Range, wanted: Range & { node: Node }, judge: Judge): Misfit[] {
  const fits = (nodes: Node[], outer: Node): boolean => judge.misfits(nodes, outer).length === 0
  const rest = prefixLength(inner.parts)
  const matching = { min: 0, max: count.max }
  for (let index = 0; index <= rest && index < count.min; index++) {
    if (fits(elementsOf(inner, index), wanted.node)) matching.min += index === rest ? count.min - rest : 1
  }
  for (const { contains } of inner.parts) {
    if (contains && fits([contains.node], wanted.node)) matching.min = Math.max(matching.min, contains.min)
    if (contains && fits([wanted.node], contains.node)) matching.max = Math.min(matching.max, contains.max)
  }
  return countMisfits(matching, wanted, 'element(s) of the kind it must contain')
}
