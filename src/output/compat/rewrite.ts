import { elementsOf, prefixLength } from './arrays.ts'
import { type Case, casesOf, listedOf, mayOverlap, membersOf } from './cases.ts'
import { anything, branchesOf, type Node, node, nothing } from './node.ts'

/** `step` is a member's name, an index, or `*` for all the others. */
type MapInside = (child: Node, step: string) => Node

/** A node's fields, with the nodes of the same value and those of the values inside it replaced. */
function mapped(from: Node, beside: (branch: Node) => Node, inside: MapInside): Omit<Node, 'id'> {
  const { id: _, ...fields } = from
  return {
    ...fields,
    all: from.all?.map((branch) => beside(branch)),
    any: from.any?.map((branch) => beside(branch)),
    properties: from.properties && new Map([...from.properties].map(([key, child]) => [key, inside(child, key)])),
    patterns: from.patterns?.map(({ pattern, node }) => ({ pattern, node: inside(node, '*') })),
    others: from.others && from.others !== nothing ? inside(from.others, '*') : from.others,
    prefix: from.prefix?.map((child, index) => inside(child, String(index))),
    items: from.items && from.items !== nothing ? inside(from.items, '*') : from.items,
  }
}

/** A copy in which the nodes at a path are replaced. Other paths to a shared node keep it. */
export function replaceAt(root: Node, path: readonly string[], replace: (found: Node) => Node): Node {
  const [first, ...rest] = path
  if (first === undefined) return replace(root)
  const inside: MapInside = (child, step) => (first === '*' || first === step ? replaceAt(child, rest, replace) : child)
  return node(mapped(root, (branch) => replaceAt(branch, path, replace), inside))
}

export function nodesAt(root: Node, path: readonly string[]): Node[] {
  const found: Node[] = []
  replaceAt(root, path, (each) => {
    found.push(each)
    return each
  })
  return found
}

function namesBelow(parent: Node): string[] {
  return [...(parent.properties?.keys() ?? []), ...branchesOf(parent).flatMap(namesBelow)]
}

function isStrict(parent: Node): boolean {
  return parent.others === nothing || (!parent.others && parent.properties !== undefined)
}

/** Whether several lists of members describe one object, as in an intersection. */
function isJoint(parent: Node): boolean {
  const lists = [parent.any ?? [], ...(parent.all ?? []).map((part) => [part])]
  const listing = lists.filter((options) => options.some((option) => namesBelow(option).length > 0))
  return listing.length + (parent.properties ? 1 : 0) > 1
}

function copier(
  finish: (copy: Node, from: Node) => void,
  instead?: (from: Node) => Node | undefined,
): (root: Node) => Node {
  const copies = new Map([
    [anything, anything],
    [nothing, nothing],
  ])
  const visit = (from: Node): Node => {
    const known = copies.get(from) ?? instead?.(from)
    if (known) return known
    const copy = node()
    copies.set(from, copy)
    finish(Object.assign(copy, mapped(from, visit, visit)), from)
    return copy
  }
  return visit
}

function opener(): (root: Node) => Node {
  return copier((copy) => {
    if (copy.others === nothing) copy.others = undefined
  })
}

/**
 * A copy in which an object that lists its members has no others. An intersection is closed as a whole: closing each
 * side to the other's members would leave no value, and anything can be proved of that.
 */
export function closed(root: Node): Node {
  const open = opener()
  const isClosable = (part: Node): boolean => (!part.others || isStrict(part)) && branchesOf(part).every(isClosable)
  const closeJoint = (joint: Node): Node => {
    const properties = new Map(namesBelow(joint).map((name) => [name, anything]))
    const hasPatterns = (part: Node): boolean => Boolean(part.patterns?.length) || branchesOf(part).some(hasPatterns)
    const fence = isClosable(joint) && !hasPatterns(joint) ? [node({ properties, others: nothing })] : []
    return node({ all: [open(joint), ...fence] })
  }
  return copier(
    (copy) => {
      if (isStrict(copy)) copy.others = nothing
    },
    (from) => (isJoint(from) ? closeJoint(from) : undefined),
  )(root)
}

/**
 * A copy as a consumer reads it, ignoring members that it does not know. In a union with no tag, a member of one
 * variant is known to the others: it is how the consumer tells them apart.
 */
export function tolerant(root: Node): Node {
  const unions: Node[] = []
  const result = copier((copy) => {
    if (copy.others === nothing) copy.others = undefined
    copy.exclusive = false
    if (copy.any) unions.push(copy)
  })(root)
  const reserved: [Node, string][] = []
  const seen = new Set<string>()
  const reserve = (ours: readonly Case[], theirs: readonly Case[]): void => {
    for (const a of ours) for (const b of theirs) if (a !== b && mayOverlap(a, b)) reserveBetween(a, b)
  }
  const reserveBetween = (a: Case, b: Case): void => {
    const pair = [a, b].map(({ kind, parts }) => `${kind}${parts.map((part) => part.id)}`).join('|')
    if (seen.has(pair)) return
    seen.add(pair)
    if (a.kind === 'array') {
      for (let index = 0; index <= prefixLength([...a.parts, ...b.parts]); index++) {
        reserve(casesOf(elementsOf(a, index)), casesOf(elementsOf(b, index)))
      }
    }
    const owner = a.kind === 'object' ? a.parts.findLast((part) => part.properties && !part.others) : undefined
    if (!owner) return
    const listed = listedOf(a)
    for (const key of listedOf(b)) {
      if (listed.has(key)) reserve(casesOf(membersOf(a, key)), casesOf(membersOf(b, key)))
      else reserved.push([owner, key])
    }
  }
  for (const union of unions) reserve(casesOf([union]), casesOf([union]))
  for (const [owner, key] of reserved) owner.properties = new Map([[key, nothing], ...(owner.properties ?? [])])
  return result
}
