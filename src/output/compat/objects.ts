import { type Case, caseOfValue, casesOf, listedOf, membersOf, narrow, requiredOf } from './cases.ts'
import { countMisfits, type Judge, type Misfit, misfit, under } from './misfit.ts'
import { anything, memberOf, type Node, narrowest, node, type Range } from './node.ts'
import { isEmptyString } from './scalars.ts'

const anyString = node({ kinds: ['string'] })

/** The members that an object may have: these by name, and others too if it is open. */
interface Keys {
  named: Set<string>
  open: boolean
  count: Range
}

function nameRules({ parts }: Case): Node[] {
  return [anyString, ...parts.flatMap((part) => part.names ?? [])]
}

function mayBeNamed(inner: Case, key: string): boolean {
  const names = nameRules(inner).reduce(narrow, [caseOfValue(key)])
  return !names.every(isEmptyString)
}

/** What a part may ask of a member that it does not list, given the patterns that the name is known to miss. */
function unlistedOf(part: Node, judge: Judge, missed: readonly string[] = []): Node {
  const possible = (part.patterns ?? []).filter(({ pattern }) => !missed.includes(pattern.source))
  return judge.unionOf([...possible.map((each) => each.node), part.others ?? anything])
}

function keysOf(inner: Case, judge: Judge): Keys {
  const required = requiredOf(inner)
  const count = narrowest(
    inner.parts.map((part) => part.memberCount),
    required.size,
  )
  const names = casesOf(nameRules(inner)).map((each) => each.value)
  const full = count.max <= required.size
  const candidates = full ? required : [...listedOf(inner), ...required, ...names.filter((name) => name !== undefined)]
  const mayHave = (key: string): boolean => mayBeNamed(inner, key) && !judge.isEmpty(membersOf(inner, key))
  const named = new Set([...candidates].map(String).filter(mayHave))
  const open = !full && names.includes(undefined) && !judge.isEmpty(inner.parts.map((part) => unlistedOf(part, judge)))
  return { named, open, count: open ? count : { min: count.min, max: Math.min(count.max, named.size) } }
}

export function isEmptyObject(inner: Case, judge: Judge): boolean {
  const { named, count } = keysOf(inner, judge)
  return count.min > count.max || [...requiredOf(inner)].some((key) => !named.has(key))
}

export function objectMisfits(inner: Case, outer: Node, judge: Judge): Misfit[] {
  const { named, open, count } = keysOf(inner, judge)
  const required = requiredOf(inner)
  const found = countMisfits(count, outer.memberCount, 'member(s)')
  for (const key of outer.required ?? []) if (!required.has(key)) found.push(...under(key, [misfit('be absent')]))
  if (open) {
    // A name that only the outer schema lists is taken to match any of the inner patterns.
    const unlisted = inner.parts.map((part) => unlistedOf(part, judge))
    const listed = listedOf(inner)
    for (const [key, rule] of outer.properties ?? []) {
      if (named.has(key) || listed.has(key) || !mayBeNamed(inner, key)) continue
      found.push(...under(key, judge.misfits(unlisted, rule)))
    }
    found.push(...under('*', unlistedMisfits(inner, outer, judge)))
  }
  for (const key of named) {
    const refused = outer.names && judge.caseMisfits(caseOfValue(key), outer.names).length > 0
    const misfits = memberOf(outer, key).flatMap((rule) => judge.misfits(membersOf(inner, key), rule))
    found.push(...under(key, refused ? [misfit('be present')] : misfits))
  }
  return found
}

function unlistedMisfits(inner: Case, outer: Node, judge: Judge): Misfit[] {
  const found: Misfit[] = []
  for (const { pattern, node: rule } of outer.patterns ?? []) {
    const asked = inner.parts.map(
      (part) => part.patterns?.find((each) => each.pattern.source === pattern.source)?.node ?? unlistedOf(part, judge),
    )
    found.push(...judge.misfits(asked, rule))
  }
  if (outer.others) {
    const missed = (outer.patterns ?? []).map(({ pattern }) => pattern.source)
    const asked = inner.parts.map((part) => unlistedOf(part, judge, missed))
    found.push(...judge.misfits(asked, outer.others))
  }
  const [badName] = outer.names ? judge.misfits(nameRules(inner), outer.names) : []
  return badName ? [...found, misfit(`have a name that may ${badName.may}`)] : found
}
