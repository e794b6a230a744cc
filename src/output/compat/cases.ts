import { type Kind, kindOf, kinds, memberOf, type Node, type Scalar } from './node.ts'

/**
 * One alternative of a schema: the values of one kind, or one scalar, that meet the own keywords of every part.
 * The cases of a schema cover all its values and may cover more, which is the safe side for a proof.
 */
export interface Case {
  kind: Kind
  /** Absent for "any value of the kind". `null` is a value. */
  value?: Scalar
  parts: readonly Node[]
}

/** Thrown where a comparison would take too long. The change then counts as not proved. */
export class TooComplex extends Error {}

const mostCases = 50_000

const everyCase: readonly Case[] = kinds.flatMap((kind): Case[] => {
  if (kind === 'null') return [{ kind, value: null, parts: [] }]
  return kind === 'boolean' ? [true, false].map((value) => ({ kind, value, parts: [] })) : [{ kind, parts: [] }]
})

const known = new WeakMap<Node, readonly Case[]>()

/** The cases of the values that fit all of these nodes. */
export function casesOf(nodes: readonly Node[]): readonly Case[] {
  const [first, ...rest] = nodes
  if (!first) return everyCase
  const cases = known.get(first) ?? narrow(everyCase, first)
  known.set(first, cases)
  return rest.reduce(narrow, cases)
}

/** Those of the cases that also fit a node, split by its unions and enums. */
export function narrow(cases: readonly Case[], by: Node): readonly Case[] {
  const own = cases.flatMap((each): Case | Case[] => {
    if (by.kinds && !by.kinds.includes(each.kind)) return []
    const parts = each.parts.includes(by) ? each.parts : [...each.parts, by]
    if (!by.values) return { ...each, parts }
    if (each.value !== undefined) return by.values.has(each.value) ? { ...each, parts } : []
    return [...by.values].flatMap((value) => (kindOf(value) === each.kind ? { kind: each.kind, value, parts } : []))
  })
  if (own.length === 0) return own
  const joined = [...(by.all ?? []), ...(by.conditions ?? [])].reduce(narrow, own)
  const split = by.any ? by.any.flatMap((option) => narrow(joined, option)) : joined
  if (split.length > mostCases) throw new TooComplex()
  return split
}

export function caseOfValue(value: Scalar): Case {
  return { kind: kindOf(value), value, parts: [] }
}

export function requiredOf({ parts }: Case): Set<string> {
  return new Set(parts.flatMap((part) => part.required ?? []))
}

export function listedOf({ parts }: Case): Set<string> {
  return new Set(parts.flatMap((part) => [...(part.properties?.keys() ?? [])]))
}

export function membersOf({ parts }: Case, key: string): Node[] {
  return parts.flatMap((part) => memberOf(part, key))
}

const knownTags = new WeakMap<Case, Map<string, Scalar[]>>()

/** The required members that can take only a few values: what tells the variants of a union apart. */
export function tagsOf(object: Case): ReadonlyMap<string, Scalar[]> {
  let tags = knownTags.get(object)
  if (tags) return tags
  tags = new Map()
  for (const key of object.kind === 'object' ? requiredOf(object) : []) {
    const values = casesOf(membersOf(object, key)).map((each) => each.value)
    if (values.every((value) => value !== undefined)) tags.set(key, values)
  }
  knownTags.set(object, tags)
  return tags
}

/** A quick test. If it says no, the two cases surely have no value in common. */
export function mayOverlap(a: Case, b: Case): boolean {
  if (a.kind !== b.kind) return false
  if (a.value !== undefined && b.value !== undefined) return a.value === b.value
  for (const [key, values] of tagsOf(a)) {
    if (
      tagsOf(b)
        .get(key)
        ?.every((value) => !values.includes(value))
    )
      return false
  }
  return true
}

/** A case as a message names it. */
export function nameOf(each: Case): string {
  if (each.value !== undefined) return JSON.stringify(each.value)
  const tag = [...tagsOf(each)].find(([, values]) => values.length === 1)
  if (tag) return `an object whose ${JSON.stringify(tag[0])} is ${JSON.stringify(tag[1][0])}`
  if (each.kind === 'fraction') return 'a number with a fraction'
  return `${each.kind === 'string' ? 'a' : 'an'} ${each.kind}`
}
