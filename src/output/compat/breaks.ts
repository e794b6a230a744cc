import { type Path, parsePointer, toPointer } from '../../json/pointer.ts'
import type { JsonSchema } from '../../json/schema.ts'
import { equal, type Json } from '../../json/value.ts'
import { type Case, casesOf, listedOf, membersOf, nameOf, requiredOf, TooComplex } from './cases.ts'
import { type Counterparts, counterpartsOf, listing } from './counterparts.ts'
import { link } from './link.ts'
import { anything, kinds, type Node, node, nothing } from './node.ts'
import { closed, nodesAt, replaceAt, tolerant } from './rewrite.ts'
import { Prover } from './subset.ts'

/** A change to a schema that may break those who rely on it. */
export interface SchemaBreak {
  /** Into the data. `*` stands for any element. */
  pointer: string
  message: string
}

/** What one version of a format says of its data. */
export interface OutputShape {
  schema: JsonSchema
  opaque?: readonly string[]
  openEnums?: readonly string[]
}

const at = (path: Path, message: string): SchemaBreak => ({ pointer: toPointer(path), message })
const stepsOf = (pointer: string): string[] => parsePointer(pointer) ?? [pointer]
const graphOf = (schema: JsonSchema): Node => link(schema, { assertFormat: true })

/** An output breaks if it may hold what a consumer was not told to expect, or loses what one was told of. */
export function outputBreaks(before: OutputShape, after: OutputShape): SchemaBreak[] {
  return provable(() => {
    const withdrawn = withdrawnPromises(before, after)
    if (equal(before.schema as Json, after.schema as Json)) return withdrawn
    const hideOpaque = ({ schema }: OutputShape): Node =>
      (before.opaque ?? []).reduce((root, each) => replaceAt(root, stepsOf(each), () => anything), graphOf(schema))
    const [old, next] = [hideOpaque(before), hideOpaque(after)]
    const emitted = (before.openEnums ?? []).reduce((root, each) => knownOnly(root, old, stepsOf(each)), closed(next))
    const lost = [...counterpartsOf(closed(old), closed(next))].flatMap((each) => [
      ...lostChoice(each),
      ...lostMembers(each),
    ])
    const removed = new Set(lost.filter((each) => each.message === memberRemoved).map((each) => each.pointer))
    const surprises = new Prover()
      .misfits([emitted], tolerant(old))
      .map(({ path, may }) => at(path, `It may now ${may}.`))
    return [...withdrawn, ...lost, ...surprises.filter((each) => !removed.has(each.pointer))]
  })
}

/** An input breaks if it may refuse what it took, or gives another meaning to a member that is left out. */
export function inputBreaks(before: JsonSchema, after: JsonSchema): SchemaBreak[] {
  if (equal(before as Json, after as Json)) return []
  return provable(() => {
    const [old, next] = [closed(graphOf(before)), closed(graphOf(after))]
    const refused = new Prover().misfits([old], next).map(({ path, may }) => at(path, `It may no longer ${may}.`))
    const pairs = [...counterpartsOf(old, next)]
    // Objects deep inside an intersection are left open, so the proof alone would not miss their members.
    const lost = refused.length > 0 ? [] : pairs.filter(({ after }) => after.every(isSilent)).flatMap(lostMembers)
    return [...refused, ...lost, ...pairs.flatMap(changedDefaults)]
  })
}

function provable(find: () => SchemaBreak[]): SchemaBreak[] {
  try {
    return [...new Map(find().map((each) => [`${each.pointer} ${each.message}`, each])).values()]
  } catch (error) {
    if (error instanceof TooComplex) return [at([], 'It changed, and is too complex to prove the change safe.')]
    throw error
  }
}

/** Consumers of a published version were told that these parts hold still. */
function withdrawnPromises(before: OutputShape, after: OutputShape): SchemaBreak[] {
  const added = (list: 'opaque' | 'openEnums', message: string): SchemaBreak[] =>
    (after[list] ?? [])
      .filter((pointer) => !before[list]?.includes(pointer))
      .filter((pointer) => !before.opaque?.some((hidden) => `${pointer}/`.startsWith(`${hidden}/`)))
      .filter((pointer) => nodesAt(graphOf(before.schema), stepsOf(pointer)).length > 0)
      .map((pointer) => ({ pointer, message }))
  return [
    ...added('opaque', 'It was published with a shape, and is now opaque.'),
    ...added('openEnums', 'It was published as a closed enum, and is now open.'),
  ]
}

/** Leaves out the values that an open enum has gained, and so the variants that they tag: consumers skip those. */
function knownOnly(next: Node, old: Node, path: string[]): Node {
  const cases = nodesAt(old, path).flatMap((each) => casesOf([each]))
  const isEnumerated = (kind: string): boolean => {
    const ofKind = cases.filter((each) => each.kind === kind)
    return ofKind.length > 0 && ofKind.every((each) => each.value !== undefined)
  }
  const values = new Set(cases.flatMap(({ value }) => (value === undefined ? [] : [value])))
  const known = node({ any: [node({ values }), node({ kinds: kinds.filter((kind) => !isEnumerated(kind)) })] })
  return replaceAt(next, path, (found) => node({ all: [found, known] }))
}

/** A type that is no longer emitted, `null` say, harms nobody. A value or variant that a consumer looks for does. */
function lostChoice({ path, before, after }: Counterparts): SchemaBreak[] {
  const isChoice =
    before.kind === 'object'
      ? listedOf(before).size > 0
      : before.value !== null && before.parts.some((part) => part.values)
  return isChoice && after.length === 0 ? [at(path, `It is no longer ever ${nameOf(before)}.`)] : []
}

const memberRemoved = 'The member was removed or renamed.'

function lostMembers({ path, before, after }: Counterparts): SchemaBreak[] {
  if (before.kind !== 'object' || after.length === 0) return []
  const has = (object: Case, name: string): boolean => !membersOf(object, name).includes(nothing)
  return [...listedOf(before)]
    .filter((name) => has(before, name) && !listing(after, name).some((each) => has(each, name)))
    .map((name) => at([...path, name], memberRemoved))
}

/** Whether an object lists members and says nothing of others. */
function isSilent(object: Case): boolean {
  return listedOf(object).size > 0 && !object.parts.some((part) => part.others || part.patterns?.length)
}

function changedDefaults({ path, before, after }: Counterparts): SchemaBreak[] {
  if (before.kind !== 'object') return []
  const shown = (value: Json | undefined): string => JSON.stringify(value) ?? 'none'
  const optional = [...listedOf(before)].filter((name) => !requiredOf(before).has(name))
  return optional.flatMap((name) => {
    const old = defaultOf(membersOf(before, name))
    const defaults = listing(after, name).map((each) => defaultOf(membersOf(each, name)))
    if (defaults.length === 0 || defaults.some((each) => equal(each, old))) return []
    return at([...path, name], `Its default was ${shown(old)}, and is now ${shown(defaults[0])}.`)
  })
}

function defaultOf(nodes: readonly Node[]): Json | undefined {
  return casesOf(nodes)
    .flatMap((each) => each.parts)
    .find((part) => part.default !== undefined)?.default
}
