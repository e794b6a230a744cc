import type { Path } from '../../json/pointer.ts'
import type { Case } from './cases.ts'
import type { Node, Range } from './node.ts'

/** A way in which a value of one schema may not fit another. */
export interface Misfit {
  /** Into the data. `*` stands for any element, or any member that is not listed. */
  path: Path
  /** What the value may be or do, in words that follow "may": `be null`, `be absent`. */
  may: string
}

/** What the rules for arrays and objects ask about the values inside them. */
export interface Judge {
  /** Empty only if every value that fits all of `inner` fits `outer`. */
  misfits(inner: readonly Node[], outer: Node): readonly Misfit[]
  caseMisfits(inner: Case, outer: Node): readonly Misfit[]
  /** True only if no value fits all of the nodes. */
  isEmpty(nodes: readonly Node[]): boolean
  /** The same options always give the same node, so that a recursive comparison meets itself again. */
  unionOf(options: Node[]): Node
}

export function misfit(may: string): Misfit {
  return { path: [], may }
}

export function under(step: string | number, misfits: readonly Misfit[]): Misfit[] {
  return misfits.map(({ path, may }) => ({ path: [step, ...path], may }))
}

export function countMisfits(inner: Range, outer: Range | undefined, unit: string): Misfit[] {
  const found: Misfit[] = []
  if (outer && inner.min < outer.min) found.push(misfit(`have fewer than ${outer.min} ${unit}`))
  if (outer && inner.max > outer.max) found.push(misfit(`have more than ${outer.max} ${unit}`))
  return found
}
