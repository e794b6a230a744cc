import { mergePatch } from '../json/merge-patch.ts'
import { applyPatch, type PatchStep } from '../json/patch.ts'
import { type Path, toPointer, valueAt } from '../json/pointer.ts'
import type { JsonSchema } from '../json/schema.ts'
import { issuesOf } from '../json/schema-check.ts'
import { fitsExactly } from '../json/schema-fit.ts'
import { copy, isObject, type Json, type JsonObject, setMember } from '../json/value.ts'
import { quoted, type Refusal, refusal } from '../protocol/refusal.ts'
import { isPlain, jsonSchemaOf, type Schema } from '../protocol/schema.ts'
import { mend, suggestName } from './fixes.ts'
import { afterPatch } from './patched.ts'
import { dropped, isExtension, type Stray, survey } from './strays.ts'

export interface Expectation {
  schema: Schema
  /** Where the value stands in what the writer sent. */
  pointer?: string
  /** The value is an RFC 7396 patch of this, and the result is what must fit. */
  patches?: JsonObject
  /** Members that the writer may not give. */
  managed?: readonly string[]
  /** It is no part of an operation, so an extension member is unknown like any other. */
  closed?: boolean
  /** Other members that a misspelt one may stand for. */
  siblings?: readonly string[]
}

export type Conformed = { value: JsonObject; refusals?: undefined } | { refusals: Refusal[] }

interface Flaw {
  path: Path
  message: string
  /** For an unknown member, the names that it may stand for. */
  known?: readonly string[]
}

const mostRefusals = 20
/** More than are shown, so that one which a fix has not removed is still among them. */
const mostFlaws = 100

/**
 * Checks a value strictly at every depth, whatever its schema library would let pass, and gives it with defaults filled.
 * Each refusal has a pointer and, where the schema suggests one that does remove it, a patch.
 */
export function conform(given: Json, expectation: Expectation): Conformed | Promise<Conformed> {
  const { schema, patches, managed } = expectation
  // Waybill's own schemas fill nothing in, and most input fits.
  const plain = isPlain(schema) && !patches && !managed
  if (plain && fitsExactly(given, jsonSchemaOf(schema, 'input'))) return { value: given as JsonObject }
  return inspect(given, expectation).then(({ value, flaws }) =>
    flaws.length === 0 ? { value: value as JsonObject } : refuse(flaws, given, expectation),
  )
}

async function refuse(flaws: Flaw[], given: Json, expectation: Expectation): Promise<Conformed> {
  // A member that is missing because it is misspelt is one mistake, and not two.
  const shown = flaws.slice(0, mostRefusals)
  const meant = shown.flatMap(({ path, known }) => {
    const name = known && suggestName(given, path, known)
    return name === undefined ? [] : [toPointer([...path.slice(0, -1), name])]
  })
  const distinct = shown.filter((flaw) => flaw.known || !meant.includes(toPointer(flaw.path)))
  const fixes = await fixesFor(distinct, given, expectation)
  return { refusals: distinct.map((flaw, at) => refusalFor(flaw, fixes[at], given, expectation)) }
}

async function inspect(given: Json, expectation: Expectation): Promise<{ value?: Json; flaws: Flaw[] }> {
  const { schema, patches } = expectation
  const root = jsonSchemaOf(schema, 'input')
  const whole = patches ? afterPatch(patches, given, root) : given
  const { strays, ambiguous } = survey(whole, root)
  const flaws = unknownMembers(given, whole, strays, root, expectation)

  const bare = strays.length > 0 ? withoutStrays(whole, strays) : whole
  const checking = schema['~standard'].validate(namesInherited(schema) ? withoutPrototypes(bare) : bare)
  const checked = checking instanceof Promise ? await checking : checking
  for (const { path = [], message } of checked.issues?.slice(0, mostFlaws) ?? []) {
    flaws.push({
      path: Array.from(path, (step) => (typeof step === 'object' ? step.key : step) as string | number),
      message,
    })
  }
  if (checked.issues || flaws.length > 0) return { flaws }

  for (const path of ambiguous ? dropped(bare, checked.value) : []) {
    flaws.push({ path, known: [], message: 'does not go with the members beside it' })
  }
  const value = strays.length > 0 ? copy(checked.value as Json) : (checked.value as Json)
  for (const { path } of strays) {
    const parent = valueAt(value, path.slice(0, -1))
    if (isObject(parent)) setMember(parent, path.at(-1) as string, valueAt(whole, path) as Json)
  }
  return { value, flaws }
}

function unknownMembers(given: Json, whole: Json, strays: Stray[], root: JsonSchema, expectation: Expectation): Flaw[] {
  const { patches, managed = [], siblings = [], closed } = expectation
  const flaws: Flaw[] = []
  for (const key of managed) {
    if (valueAt(given, [key]) !== undefined)
      flaws.push({ path: [key], known: [], message: "is managed: only the application's commands write it" })
  }
  const unknown = ({ path, known, admitted }: Stray, message = 'is not a known member'): void => {
    if (flaws.length >= mostFlaws) return
    const names = path.length > 1 ? known : [...known.filter((name) => !managed.includes(name)), ...siblings]
    const [issue] = admitted ? issuesOf(valueAt(whole, path) ?? null, admitted) : []
    if (issue) flaws.push({ path, message: issue.message })
    else if (!admitted && (closed || !isExtension(path.at(-1)))) flaws.push({ path, known: names, message })
  }
  if (!patches) {
    for (const stray of strays) unknown(stray)
    return flaws
  }
  // A patch may remove a member that the schema no longer has, and leaves alone those that were stored as strays.
  for (const stray of survey(given, root, whole).strays) {
    if (valueAt(given, stray.path) !== null || valueAt(patches, stray.path) === undefined) unknown(stray)
  }
  if (strays.length === 0) return flaws
  const left = strays.filter(({ path }) => valueAt(given, path) === undefined)
  const stored = new Set(left.length > 0 ? survey(patches, root).strays.map(({ path }) => toPointer(path)) : [])
  for (const stray of left)
    if (!stored.has(toPointer(stray.path))) unknown(stray, 'does not fit after this patch: set it to null')
  return flaws
}

function withoutStrays(whole: Json, strays: Stray[]): Json {
  const bare = copy(whole)
  for (const { path } of strays) delete (valueAt(bare, path.slice(0, -1)) as JsonObject)[path.at(-1) as string]
  return bare
}

const inheriting = new WeakMap<Schema, boolean>()

/** Schema libraries read a member such as `constructor` from the prototype when the value does not have it. */
function namesInherited(schema: Schema): boolean {
  let found = inheriting.get(schema)
  if (found === undefined) {
    const text = JSON.stringify(jsonSchemaOf(schema, 'input'))
    found = Object.getOwnPropertyNames(Object.prototype).some((name) => text.includes(`"${name}":`))
    inheriting.set(schema, found)
  }
  return found
}

function withoutPrototypes(value: Json): Json {
  return JSON.parse(JSON.stringify(value), (_, item) => (isObject(item) ? Object.setPrototypeOf(item, null) : item))
}

/** For each flaw, the schema's suggestion if it does remove that flaw. They are all tried at once. */
async function fixesFor(flaws: Flaw[], given: Json, expectation: Expectation): Promise<(PatchStep | undefined)[]> {
  const { patches, schema } = expectation
  const root = jsonSchemaOf(schema, 'input')
  const whole = patches ? afterPatch(patches, given, root) : given
  const steps = flaws.map(({ path, known }) => (known ? renaming(given, path, known) : mend(given, whole, path, root)))
  // Several flaws may lie at one place, or one within another: the deepest is mended first, and each place once.
  const byPlace = new Map(
    steps.flatMap((step) => (step ? [['from' in step ? step.from : step.path, step] as const] : [])),
  )
  if (byPlace.size === 0) return steps
  const patch = [...byPlace].sort(([a], [b]) => b.length - a.length).map(([, step]) => step)
  const left = (await inspect(applyPatch(given, patch), expectation)).flaws.map(({ path }) => toPointer(path))
  return steps.map((step, at) => (left.includes(toPointer((flaws[at] as Flaw).path)) ? undefined : step))
}

function refusalFor(
  { path, known, message }: Flaw,
  step: PatchStep | undefined,
  given: Json,
  { pointer = '', patches }: Expectation,
): Refusal {
  const placed = step && { ...step, path: pointer + step.path, ...('from' in step && { from: pointer + step.from }) }
  const fix = placed && { fix: { patch: [placed] } }

  if (!known) {
    const missing = path.length > 0 && valueAt(patches ? mergePatch(patches, given) : given, path) === undefined
    const name = path.length > 0 ? quoted(path.join('.')) : 'The value'
    return refusal(
      'schema-invalid',
      pointer + toPointer(path),
      missing ? `${name} is required.` : `${name}: ${sentence(message)}`,
      fix,
    )
  }
  const name = suggestName(given, path, known)
  const listed = [...new Set(known)]
  const advice = name
    ? ` Did you mean ${quoted(name)}?`
    : listed.length > 0
      ? ` Known: ${listed.slice(0, 30).join(', ')}.`
      : ''
  return refusal(
    'member-unknown',
    pointer + toPointer(path),
    `${quoted(String(path.at(-1)))} ${message}.${advice}`,
    fix,
  )
}

function renaming(given: Json, path: Path, known: readonly string[]): PatchStep | undefined {
  const name = suggestName(given, path, known)
  return name === undefined
    ? undefined
    : { op: 'move', from: toPointer(path), path: toPointer([...path.slice(0, -1), name]) }
}

function sentence(message: string): string {
  const text = message.length > 300 ? `${message.slice(0, 300).toWellFormed()}…` : message
  return /[.?!…]$/.test(text) ? text : `${text}.`
}
