import { typeOf } from '../../json/schema.ts'
import type { Json } from '../../json/value.ts'

/** JSON's types, with numbers split so that no two kinds share a value. */
export const kinds = ['null', 'boolean', 'integer', 'fraction', 'string', 'array', 'object'] as const
export type Kind = (typeof kinds)[number]
export type Scalar = null | boolean | number | string

export interface Range {
  min: number
  max: number
}

/** A schema with its references followed. Nodes form a graph, which has a cycle where the schema is recursive. */
export interface Node {
  id: number
  kinds?: readonly Kind[]
  values?: ReadonlySet<Scalar>
  all?: Node[]
  any?: Node[]
  /** No value may fit two of `any`. */
  exclusive?: boolean
  not?: Node
  /** Like `all`, but these test a value rather than describe it, so no reading of a schema rewrites them. */
  conditions?: Node[]
  /** Inclusive bounds on a number. */
  range?: Range
  above?: number
  below?: number
  multipleOf?: number
  length?: Range
  pattern?: RegExp
  format?: string
  prefix?: Node[]
  items?: Node
  itemCount?: Range
  unique?: boolean
  contains?: Range & { node: Node }
  properties?: ReadonlyMap<string, Node>
  patterns?: { pattern: RegExp; node: Node }[]
  others?: Node
  names?: Node
  required?: readonly string[]
  memberCount?: Range
  default?: Json
  /** A keyword that is not understood. It may refuse any value, so nothing can be proved to fit it. */
  unsupported?: string
}

let made = 0

export function node(fields: Omit<Node, 'id'> = {}): Node {
  return { ...fields, id: made++ }
}

export const anything = node()
export const nothing = node({ kinds: [] })

export function kindOf(value: Json): Kind {
  const type = typeOf(value)
  return type === 'number' ? 'fraction' : type
}

/** The nodes that describe the same value as this one. */
export function branchesOf(parent: Node): Node[] {
  return [...(parent.all ?? []), ...(parent.any ?? [])]
}

/** What one node asks of a member. */
export function memberOf(parent: Node, key: string): Node[] {
  const listed = parent.properties?.get(key)
  const found = listed ? [listed] : []
  for (const { pattern, node } of parent.patterns ?? []) if (pattern.test(key)) found.push(node)
  return found.length === 0 && parent.others ? [parent.others] : found
}

/** What one node asks of an element. */
export function elementOf(parent: Node, index: number): Node {
  return parent.prefix?.[index] ?? parent.items ?? anything
}

/** The range that lies within all of these. */
export function narrowest(ranges: readonly (Range | undefined)[], min = 0): Range {
  const found = { min, max: Number.POSITIVE_INFINITY }
  for (const range of ranges) {
    if (!range) continue
    found.min = Math.max(found.min, range.min)
    found.max = Math.min(found.max, range.max)
  }
  return found
}
