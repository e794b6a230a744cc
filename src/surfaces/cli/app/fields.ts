import { admits, alternatives, type JsonSchema, placedAt, propertiesOf } from '../../../json/schema.ts'
import { shape } from '../../../json/shapes.ts'
import { isObject, type Json, type JsonObject, member, setMember } from '../../../json/value.ts'
import { WaybillError } from '../../../protocol/failure.ts'
import { quoted } from '../../../protocol/refusal.ts'
import { flagName, outputFlags } from '../flags.ts'
import { isListOfAnyJson, type Place, placeAt, valueOfFlag, valueOfText } from './field-text.ts'

/** The members of an object, as a command line gives them. */
export interface Fields {
  /** What references in the schemas are resolved against. */
  root: JsonSchema
  all: Map<string, JsonSchema>
  required: readonly string[]
  /** Those that have a flag. Any other is reached by `--set`. */
  flagged: readonly string[]
}

export interface FieldsOptions {
  /** The member of the schema that holds the fields, if it is not the schema itself. */
  within?: string
  /** Members that are not fields. */
  omit?: readonly string[]
  /** Members of the command's input that are not fields, and so take their flags. */
  taken: readonly string[]
  /** Fields that are given by position, and so need no flag. */
  positional?: readonly string[]
}

export const setFlag = (): Record<string, JsonSchema> => ({
  'set?': shape.array(shape.string(), 'FIELD=VALUE, for any field, and for a part of one as a.b=VALUE.'),
})

export const clearFlag = (description: string): Record<string, JsonSchema> => ({
  'clear?': shape.array(shape.string(), description),
})

export function nullableIn({ all, root }: Fields): string[] {
  const takesNull = (schema: JsonSchema): boolean => alternatives(schema, root).some((each) => admits(each, 'null'))
  return [...all].flatMap(([name, schema]) => (takesNull(schema) ? name : []))
}

export function fieldsOf(schema: JsonSchema, { within, omit = [], taken, positional = [] }: FieldsOptions): Fields {
  const whole = placedAt(schema, '/$defs/sent')
  const root = { $defs: { sent: whole } }
  const object = within === undefined ? whole : (propertiesOf(whole, root).get(within) as JsonSchema)
  const all = new Map([...propertiesOf(object, root)].filter(([name]) => !omit.includes(name)))
  const used = new Set(['', 'set', ...outputFlags.map(({ name }) => name), ...taken.map(flagName)])
  const flagged = [...all.keys()].filter(
    (name) => positional.includes(name) || (!used.has(flagName(name)) && used.add(flagName(name))),
  )
  const options = alternatives(object, root)
  return { root, all, flagged, required: flagged.filter((name) => options.every((o) => o.required?.includes(name))) }
}

/** The input of a command: members of its own `before` and `after` the flags of some fields. */
export function inputWith(
  { root, all, flagged, required }: Fields,
  before: Record<string, JsonSchema>,
  after: Record<string, JsonSchema>,
): JsonSchema {
  const [first, last] = [shape.object(before), shape.object(after)]
  const fields = Object.fromEntries(flagged.map((name) => [name, flagSchema(name, all.get(name) as JsonSchema, root)]))
  const properties = { ...first.properties, ...fields, ...last.properties }
  return {
    type: 'object',
    properties,
    required: [...(first.required ?? []), ...required, ...(last.required ?? [])],
    ...(JSON.stringify(properties).includes('"$ref"') && root),
  }
}

/** A list of any JSON is one text, since as elements `1` and `["1"]` could not be told apart. */
function flagSchema(name: string, schema: JsonSchema, root: JsonSchema): JsonSchema {
  return isListOfAnyJson(placeAt([name], schema, root))
    ? { description: schema.description ?? 'A JSON array.' }
    : schema
}

/** The fields that were given by their flags, by `--set` and by `--clear`. A cleared field is null. */
export function valuesOf(fields: Fields, input: JsonObject, cleared: readonly string[] = []): JsonObject {
  const values: JsonObject = {}
  const place = (path: string[]): Place => placeAt(path, fields.all.get(path[0] as string), fields.root)
  for (const name of fields.flagged) {
    if (Object.hasOwn(input, name)) setMember(values, name, valueOfFlag(input[name] as Json, place([name])))
  }
  for (const assignment of (input.set ?? []) as string[]) {
    const at = String(assignment).indexOf('=')
    if (at < 1) throw new WaybillError('usage', `--set takes FIELD=VALUE, not ${quoted(String(assignment))}.`)
    const path = pathOf(fields, assignment.slice(0, at))
    put(values, path, valueOfText(assignment.slice(at + 1), place(path)))
  }
  for (const name of cleared) put(values, pathOf(fields, String(name)), null)
  return values
}

/** The field that a user names, as it is spelt or in kebab-case. An unknown name is left for the engine to refuse. */
export function fieldNamed(known: ReadonlyMap<string, unknown>, name: string): string {
  return known.has(name) ? name : ([...known.keys()].find((each) => flagName(each) === name) ?? name)
}

function pathOf({ all }: Fields, name: string): string[] {
  const [first = '', ...rest] = all.has(name) ? [name] : name.split('.')
  return [fieldNamed(all, first), ...rest]
}

function put(values: JsonObject, path: readonly string[], value: Json): void {
  const twice = (): WaybillError => new WaybillError('usage', `${quoted(path.join('.'))} is given twice. Give it once.`)
  let holder = values
  for (const step of path.slice(0, -1)) {
    if (!Object.hasOwn(holder, step)) setMember(holder, step, {})
    const next = member(holder, step)
    if (!isObject(next)) throw twice()
    holder = next
  }
  const last = path.at(-1) as string
  const earlier = member(holder, last)
  if (earlier !== undefined && !(Array.isArray(earlier) && Array.isArray(value))) throw twice()
  setMember(holder, last, earlier === undefined ? value : [...earlier, ...(value as Json[])])
}
