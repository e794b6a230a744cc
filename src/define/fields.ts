import { admits, alternatives, childSchemas, choicesOf, type JsonSchema, placedAt } from '../json/schema.ts'
import { isObject, type Json, type JsonObject, member } from '../json/value.ts'

/** What a schema says of a field, or of a dotted path such as `lines.track`. */
export interface Field {
  name: string
  /** `list` holds any number of values, `single` one, and `mixed` either. */
  holds: 'single' | 'list' | 'mixed'
  /** The plain alternatives of the value or, in a list, of its elements. */
  values: JsonSchema[]
}

export function fieldIn(record: JsonSchema, name: string): Field | undefined {
  const plain = (schemas: JsonSchema[]): JsonSchema[] => schemas.flatMap((schema) => alternatives(schema, record))
  const top = plain([record])
  let values = top
  let holds: Field['holds'] = 'single'
  for (const step of top.some((option) => member(option.properties ?? {}, name)) ? [name] : name.split('.')) {
    values = plain(
      childSchemas(
        values.filter((option) => admits(option, 'object')),
        step,
      ),
    )
    if (values.length === 0) return undefined
    const arrays = values.filter((option) => admits(option, 'array'))
    if (arrays.length === 0) continue
    if (values.every((option) => option.type === 'array' || option.type === 'null')) {
      values = plain(childSchemas(arrays, 0))
      if (holds === 'single') holds = 'list'
    } else holds = 'mixed'
  }
  return { name, holds, values }
}

/** Whether a field has so few values that an index on it narrows a read little. */
export function hasFewValues(field: Field): boolean {
  return field.values.every((option) => choicesOf(option) || option.type === 'boolean' || option.type === 'null')
}

/** The value of a field. A dotted path that crosses an array gives the list of what it finds. */
export function fieldValue(record: JsonObject, name: string): Json | undefined {
  if (Object.hasOwn(record, name)) return record[name]
  if (!name.includes('.')) return undefined
  const descend = (value: Json | undefined, step: string): Json | undefined => {
    if (Array.isArray(value)) return value.flatMap((item) => descend(item, step) ?? [])
    return isObject(value) ? member(value, step) : undefined
  }
  return name.split('.').reduce(descend, record)
}

/** An object schema with the members of `extra` put first and those in `omitted` taken out, in every alternative. */
export function withMembers(schema: JsonSchema, extra: JsonSchema, omitted: readonly string[] = []): JsonSchema {
  return mapAlternatives(schema, (option) => ({
    ...option,
    properties: { ...extra.properties, ...without(option.properties, omitted) },
    required: [...(extra.required ?? []), ...(option.required ?? []).filter((key) => !omitted.includes(key))],
  }))
}

/** The schema of an RFC 7396 patch of an object: nothing is required or filled in, and `null` removes. */
export function patchSchema(schema: JsonSchema, omitted: readonly string[]): JsonSchema {
  const partial = ({ required = [], default: _, ...option }: JsonSchema): JsonSchema => {
    if (!option.properties) return option
    const properties = Object.entries(option.properties).map(([key, property]) => {
      const { description, ...value } = partial(property)
      const removable = required.includes(key) ? value : { anyOf: [value, { type: 'null' }] }
      return [key, { ...removable, ...(description && { description }) }]
    })
    return { ...option, properties: Object.fromEntries(properties) }
  }
  return mapAlternatives(schema, (option) => partial({ ...option, properties: without(option.properties, omitted) }))
}

function without(properties: JsonSchema['properties'] = {}, omitted: readonly string[]): Record<string, JsonSchema> {
  return Object.fromEntries(Object.entries(properties).filter(([key]) => !omitted.includes(key)))
}

/** The original stays under `$defs` where it is referred to, since a reference to the root means the unchanged one. */
function mapAlternatives(schema: JsonSchema, change: (option: JsonSchema) => JsonSchema): JsonSchema {
  const original = placedAt(schema, '/$defs/fields')
  const $defs = { fields: original }
  const options = alternatives(original, { $defs }).map(({ $defs: _, ...option }) => change(option))
  const changed: JsonSchema = options.length === 1 ? (options[0] as JsonSchema) : { type: 'object', anyOf: options }
  return JSON.stringify(original).includes('"$ref"') ? { ...changed, $defs } : changed
}
