import type { Path } from '../../json/pointer.ts'
import { elementsOf, prefixLength } from './arrays.ts'
import { type Case, casesOf, listedOf, mayOverlap, membersOf, requiredOf } from './cases.ts'
import type { Node } from './node.ts'

/** One alternative of the old schema, beside those of the new schema that took its place. */
export interface Counterparts {
  path: Path
  before: Case
  after: readonly Case[]
}

/** Walks two schemas side by side. A part that recurs is met once, at its shortest path. */
export function* counterpartsOf(before: Node, after: Node): Generator<Counterparts> {
  const queue: { path: Path; old: Node[]; next: Node[][] }[] = [{ path: [], old: [before], next: [[after]] }]
  const seen = new Set<string>()
  for (const { path, old, next } of queue) {
    const key = [old, ...next].map((nodes) => nodes.map((each) => each.id)).join('|')
    if (old.length === 0 || seen.has(key)) continue
    seen.add(key)
    const [oldCases, newCases] = [casesOf(old), next.flatMap(casesOf)]
    for (const each of oldCases) {
      const found = successorsOf(each, oldCases, newCases)
      // A recursive object is reached again through a reference, which is a node of its own.
      const lists = `lists ${[each, ...found].map(listIds).join('|')}`
      if (each.kind === 'object' && found.length > 0 && listedOf(each).size > 0) {
        if (seen.has(lists)) continue
        seen.add(lists)
      }
      yield { path, before: each, after: found }
      const descend = (step: string | number, inside: (parent: Case) => Node[], among = found): void => {
        const next = new Map(among.map(inside).map((nodes) => [nodes.map((one) => one.id).join(), nodes]))
        if (next.size > 0) queue.push({ path: [...path, step], old: inside(each), next: [...next.values()] })
      }
      if (each.kind === 'object') {
        for (const name of listedOf(each)) descend(name, (parent) => membersOf(parent, name), listing(found, name))
        descend('*', (parent) => parent.parts.flatMap((part) => part.others ?? []))
      } else if (each.kind === 'array') {
        const rest = prefixLength(each.parts)
        for (let at = 0; at <= rest; at++) descend(at === rest ? '*' : at, (parent) => elementsOf(parent, at))
      }
    }
  }
}

function listIds({ parts }: Case): number[] {
  return parts.flatMap((part) => (part.properties ? part.id : []))
}

export function listing(objects: readonly Case[], name: string): Case[] {
  return objects.filter((each) => listedOf(each).has(name))
}

/** Variants are matched by their tags, and then by the members they require. */
function successorsOf(before: Case, oldCases: readonly Case[], newCases: readonly Case[]): readonly Case[] {
  const overlapping = newCases.filter((each) => mayOverlap(before, each))
  if (before.kind !== 'object') return overlapping
  const objects = (cases: readonly Case[]): Case[] => cases.filter((each) => each.kind === 'object')
  if (objects(oldCases).length === 1) return objects(newCases)
  const required = [...requiredOf(before)]
  const alike = overlapping.filter((each) => required.every((name) => listedOf(each).has(name)))
  const same = alike.filter((each) => requiredOf(each).size === required.length)
  return [same, alike].find((cases) => cases.length > 0) ?? overlapping
}
