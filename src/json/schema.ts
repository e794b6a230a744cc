import { parsePointer, valueAt } from './pointer.ts'
import { isObject, type Json, member } from './value.ts'

export type JsonType = 'null' | 'boolean' | 'integer' | 'number' | 'string' | 'array' | 'object'

/** The keywords of JSON Schema 2020-12 that Waybill reads. Others are carried along. */
export interface JsonSchema {
  type?: JsonType | JsonType[]
  description?: string
  default?: Json
  enum?: Json[]
  const?: Json
  properties?: Record<string, JsonSchema>
  required?: string[]
  additionalProperties?: JsonSchema | boolean
  patternProperties?: Record<string, JsonSchema>
  items?: JsonSchema | boolean
  prefixItems?: JsonSchema[]
  minItems?: number
  maxItems?: number
  minLength?: number
  maxLength?: number
  pattern?: string
  minimum?: number
  maximum?: number
  anyOf?: JsonSchema[]
  oneOf?: JsonSchema[]
  allOf?: JsonSchema[]
  $ref?: string
  $defs?: Record<string, JsonSchema>
  [keyword: string]: unknown
}

const known = new WeakMap<JsonSchema, JsonSchema[]>()

/** The plain alternatives of a schema: references followed, unions spread and intersections merged. */
export function alternatives(schema: JsonSchema, root: JsonSchema): JsonSchema[] {
  let found = known.get(schema)
  if (!found) {
    known.set(schema, []) // ends a union that holds itself
    found = spread(schema, root)
    known.set(schema, found)
  }
  return found
}

function spread(schema: JsonSchema, root: JsonSchema): JsonSchema[] {
  const { $ref, anyOf, oneOf, allOf, ...own } = schema
  if (!($ref ?? anyOf ?? oneOf ?? allOf)) return [schema]
  const parts = [...($ref ? [[resolveRef($ref, root)]] : []), anyOf, oneOf, ...(allOf ?? []).map((part) => [part])]
  return parts.reduce<JsonSchema[]>(
    (sofar, union) =>
      union ? union.flatMap((part) => alternatives(part, root)).flatMap((b) => sofar.map((a) => merge(a, b))) : sofar,
    [own],
  )
}

export function resolveRef(ref: string, root: JsonSchema): JsonSchema {
  const target = valueAt(root as Json, parsePointer(decodeURIComponent(ref.slice(1))) ?? ['?'])
  return isObject(target) ? (target as JsonSchema) : {}
}

function merge(a: JsonSchema, b: JsonSchema): JsonSchema {
  const merged = { ...b, ...a }
  if (a.properties && b.properties) merged.properties = { ...b.properties, ...a.properties }
  if (a.required && b.required) merged.required = [...new Set([...a.required, ...b.required])]
  return merged
}

export function typeOf(value: Json): JsonType {
  if (value === null) return 'null'
  if (Array.isArray(value)) return 'array'
  return Number.isInteger(value) ? 'integer' : (typeof value as JsonType)
}

/** The values that a plain alternative lists, if it lists them. */
export function choicesOf(schema: JsonSchema): Json[] | undefined {
  return schema.const === undefined ? schema.enum : [schema.const]
}

/** Whether a plain alternative takes any value of a type. */
export function admits(schema: JsonSchema, type: JsonType): boolean {
  const types = schema.type ?? choicesOf(schema)?.map(typeOf)
  if (types === undefined || types === type) return true
  const list = typeof types === 'string' ? [types] : types
  return list.includes(type) || (type === 'integer' && list.includes('number'))
}

/** The alternatives that a value is meant for: those of its type, and of those the ones whose tag it carries. */
export function alternativesFor(value: Json, schemas: readonly JsonSchema[], root: JsonSchema): JsonSchema[] {
  const all =
    schemas.length === 1 ? alternatives(schemas[0] as JsonSchema, root) : schemas.flatMap((s) => alternatives(s, root))
  if (all.length === 1) return all
  const typed = all.filter((schema) => admits(schema, typeOf(value)))
  const tagged = isObject(value) ? typed.filter((schema) => carriesTags(value, schema)) : typed
  return tagged.length > 0 ? tagged : typed
}

function carriesTags(value: Readonly<Record<string, Json>>, schema: JsonSchema): boolean {
  return Object.entries(schema.properties ?? {}).every(([key, property]) => {
    const [choices, tag] = [choicesOf(property), member(value, key)]
    return choices?.length !== 1 || tag === undefined || choices[0] === tag
  })
}

const expressions = new Map<string, RegExp>()

/** A schema library drops an expression's flags, so a pattern may be valid only without `u`. */
export function expressionOf(pattern: string): RegExp {
  if (!expressions.has(pattern)) expressions.set(pattern, new RegExp(pattern, /\\[pPu]\{/.test(pattern) ? 'u' : ''))
  return expressions.get(pattern) as RegExp
}

const anything: JsonSchema = {}

/**
 * The schema of one member or element under a plain alternative, or nothing if it has no such member.
 * An object that lists its members and says nothing of others is closed: schema libraries would drop them silently.
 */
export function childSchema(schema: JsonSchema, step: string | number): JsonSchema | undefined {
  if (typeof step === 'number') {
    const item = schema.prefixItems?.[step] ?? schema.items
    return typeof item === 'object' ? item : anything
  }
  const { properties, patternProperties, additionalProperties = !properties } = schema
  const listed = properties && member(properties, step)
  if (listed) return listed
  const matched =
    patternProperties && Object.entries(patternProperties).find(([pattern]) => expressionOf(pattern).test(step))
  if (matched) return matched[1]
  return additionalProperties === true ? anything : additionalProperties || undefined
}

export function childSchemas(options: readonly JsonSchema[], step: string | number): JsonSchema[] {
  return options.map((option) => childSchema(option, step)).filter((child) => child !== undefined)
}

/** Every member that any alternative of an object schema lists. */
export function propertiesOf(schema: JsonSchema, root: JsonSchema = schema): Map<string, JsonSchema> {
  const found = new Map<string, JsonSchema[]>()
  for (const option of alternatives(schema, root)) {
    for (const [key, property] of Object.entries(option.properties ?? {})) {
      found.set(key, [...(found.get(key) ?? []), property])
    }
  }
  return new Map([...found].map(([key, all]) => [key, all.length === 1 ? (all[0] as JsonSchema) : { anyOf: all }]))
}

/** A schema as it must read once it is placed at `pointer` inside another, so that its references still hold. */
export function placedAt(schema: JsonSchema, pointer: string): JsonSchema {
  const { $schema: _, ...rest } = schema
  return JSON.parse(JSON.stringify(rest), (key, value) =>
    key === '$ref' && typeof value === 'string' && value.startsWith('#') ? `#${pointer}${value.slice(1)}` : value,
  )
}
