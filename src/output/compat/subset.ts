import { toPointer } from '../../json/pointer.ts'
import type { JsonSchema } from '../../json/schema.ts'
import { equal, type Json } from '../../json/value.ts'
import { arrayMisfits, isEmptyArray } from './arrays.ts'
import { type Case, casesOf, mayOverlap, nameOf, narrow, TooComplex } from './cases.ts'
import { link } from './link.ts'
import { type Judge, type Misfit, misfit } from './misfit.ts'
import { anything, type Node, node, nothing } from './node.ts'
import { isEmptyObject, objectMisfits } from './objects.ts'
import { integersOf, isEmptyNumber, isEmptyString, numberMisfits, stringMisfits } from './scalars.ts'

const mostSteps = 1_000_000
const mostMisfits = 50

/** Empty only if every value of `inner` is valid under `outer`, as JSON Schema 2020-12 reads them. */
export function misfitsOf(inner: JsonSchema | boolean, outer: JsonSchema | boolean): readonly Misfit[] {
  if (equal(inner as Json, outer as Json)) return []
  try {
    return new Prover().misfits([link(inner)], link(outer))
  } catch (error) {
    if (error instanceof TooComplex) return [misfit('be anything: the schemas are too complex to compare')]
    throw error
  }
}

/** Proves that one schema's values fit another. What it cannot prove, it reports. It may throw `TooComplex`. */
export class Prover implements Judge {
  readonly #verdicts = new Map<string, readonly Misfit[]>()
  /** The comparisons that are taken to hold, oldest first. */
  readonly #held: string[] = []
  readonly #unions = new Map<string, Node>()
  #steps = 0

  /**
   * A comparison is assumed to hold while it is under way. That is sound, because it is only met again inside a
   * smaller value. If it then fails, whatever was proved on the strength of it is forgotten.
   */
  misfits(nodes: readonly Node[], outer: Node): readonly Misfit[] {
    const inner = [...new Set(nodes)].filter((each) => each !== anything)
    if (outer === anything || inner.includes(outer) || inner.includes(nothing)) return []
    const key = `${inner.map((each) => each.id)}<${outer.id}`
    const known = this.#verdicts.get(key)
    if (known) return known
    const mark = this.#held.push(key) - 1
    this.#verdicts.set(key, [])
    const found = this.#compare(casesOf(inner), outer)
    if (found.length === 0) return found
    for (const doubted of this.#held.splice(mark)) this.#verdicts.delete(doubted)
    this.#verdicts.set(key, found)
    return found
  }

  isEmpty(nodes: readonly Node[]): boolean {
    return this.misfits(nodes, nothing).length === 0
  }

  unionOf(options: Node[]): Node {
    if (options.length === 1) return options[0] as Node
    const key = options.map((each) => each.id).join()
    const union = this.#unions.get(key) ?? node({ any: options })
    this.#unions.set(key, union)
    return union
  }

  /** True only if no value of the case fits the node. */
  excludes(inner: Case, other: Node): boolean {
    return narrow([inner], other).every((each) => this.#isEmptyCase(each))
  }

  caseMisfits(inner: Case, outer: Node): readonly Misfit[] {
    if (++this.#steps > mostSteps) throw new TooComplex()
    if (outer.unsupported) return [misfit(`break ${outer.unsupported}, which cannot be compared`)]
    if (outer.kinds?.includes(inner.kind) === false || !this.#isListed(inner, outer)) {
      return [misfit(`be ${nameOf(inner)}`)]
    }
    const found = [
      ...this.#kindMisfits(inner, outer),
      ...[...(outer.all ?? []), ...(outer.conditions ?? [])].flatMap((part) => this.caseMisfits(inner, part)),
      ...(outer.any ? this.#unionMisfits(inner, outer.any, outer.exclusive) : []),
    ]
    const formatted = inner.kind !== 'string' || !outer.format || inner.parts.some((p) => p.format === outer.format)
    if (!formatted) found.push(misfit(`lack the format ${JSON.stringify(outer.format)}`))
    if (outer.not && !this.excludes(inner, outer.not)) found.push(misfit(`be ${nameOf(inner)} that "not" rules out`))
    return found
  }

  #compare(cases: readonly Case[], outer: Node): Misfit[] {
    if (outer === nothing) return cases.every((each) => this.#isEmptyCase(each)) ? [] : [misfit('be present')]
    const found = cases.flatMap((each) => (this.#isEmptyCase(each) ? [] : this.caseMisfits(each, outer)))
    return [...new Map(found.map((each) => [`${toPointer(each.path)} ${each.may}`, each])).values()].slice(
      0,
      mostMisfits,
    )
  }

  #isListed(inner: Case, { values }: Node): boolean {
    if (!values) return true
    // Beyond 2^53, integers that were written differently are read as one.
    if (Number.isInteger(inner.value) && !Number.isSafeInteger(inner.value)) return false
    const possible = inner.value === undefined ? integersOf(inner) : [inner.value]
    return possible?.every((value) => values.has(value) || this.#isEmptyCase({ ...inner, value })) ?? false
  }

  #kindMisfits(inner: Case, outer: Node): Misfit[] {
    if (inner.kind === 'object') return objectMisfits(inner, outer, this)
    if (inner.kind === 'array') return arrayMisfits(inner, outer, this)
    if (inner.kind === 'string') return stringMisfits(inner, outer)
    return inner.kind === 'integer' || inner.kind === 'fraction' ? numberMisfits(inner, outer) : []
  }

  /** A case must fit one option whole. If none does, the reasons are those of the option that it comes closest to. */
  #unionMisfits(inner: Case, options: readonly Node[], exclusive = false): readonly Misfit[] {
    const likely = options.filter((option) => casesOf([option]).some((each) => mayOverlap(inner, each)))
    let closest: readonly Misfit[] | undefined
    for (const [index, option] of likely.entries()) {
      const found = this.caseMisfits(inner, option)
      if (found.length === 0) {
        const alone = !exclusive || likely.every((other, at) => at === index || this.excludes(inner, other))
        return alone ? [] : [misfit(`be ${nameOf(inner)} that fits more than one of "oneOf"`)]
      }
      if (!closest || found.length < closest.length) closest = found
    }
    const integers = inner.value === undefined ? integersOf(inner) : undefined
    const fitsSingly = integers?.every(
      (value) => this.#unionMisfits({ ...inner, value }, likely, exclusive).length === 0,
    )
    return fitsSingly ? [] : (closest ?? [misfit(`be ${nameOf(inner)}`)])
  }

  #isEmptyCase(inner: Case): boolean {
    if (++this.#steps > mostSteps) throw new TooComplex()
    if (inner.kind === 'object' && isEmptyObject(inner, this)) return true
    if (inner.kind === 'array' && isEmptyArray(inner, this)) return true
    if (inner.kind === 'string' && isEmptyString(inner)) return true
    if ((inner.kind === 'integer' || inner.kind === 'fraction') && isEmptyNumber(inner)) return true
    // The negations are left out of the case that is tested against them, or the test would never end.
    const positive = { ...inner, parts: inner.parts.filter((part) => !part.not) }
    return inner.parts.some((part) => part.not && this.caseMisfits(positive, part.not).length === 0)
  }
}
