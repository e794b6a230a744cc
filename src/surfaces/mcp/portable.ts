import { alternatives, choicesOf, type JsonSchema, type JsonType, propertiesOf, typeOf } from '../../json/schema.ts'

/** Keywords that need no rewriting, by the type that they constrain. */
const plainKeywords: Partial<Record<JsonType, string[]>> = {
  string: ['minLength', 'maxLength', 'pattern', 'format'],
  integer: ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
  number: ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
  array: ['minItems', 'maxItems'],
}
const openObject: JsonSchema = { type: 'object', additionalProperties: true }
const flatValues: JsonSchema[] = [
  ...(['string', 'number', 'boolean', 'null'] as const).map((type) => ({ type })),
  openObject,
]
const orArrays = (values: JsonSchema[]): JsonSchema[] => [...flatValues, { type: 'array', items: { anyOf: values } }]
/** Every array needs typed items, so "any value" stops at arrays of arrays. A call may still send deeper ones. */
const anyValue = orArrays(orArrays(flatValues))
const deepest = 8
const mostContainers = 400

interface Walk {
  root: JsonSchema
  /** The schemas being written out, outermost first. */
  open: JsonSchema[]
  /** A schema that reuses its parts can be exponentially larger once they are written out. */
  containersLeft: number
}

/**
 * A schema in the subset that every MCP client takes: a plain object at the root, no references, one `type` a node
 * and `items` on every array. Where it cannot say as much as the original it says less, and the engine checks the rest.
 */
export function portable(root: JsonSchema): JsonSchema {
  const options = alternatives(root, root)
  const walk: Walk = { root, open: [], containersLeft: mostContainers }
  const properties = Object.fromEntries([...propertiesOf(root)].map(([key, each]) => [key, writeOut(each, walk)]))
  const required = (options[0]?.required ?? []).filter((key) => options.every((each) => each.required?.includes(key)))
  const forms = options.map((option) => formOf(option, required)).join('; ')
  return {
    type: 'object',
    ...(options.length > 1 && { description: `Give the members of one form: ${forms}.` }),
    properties,
    required,
  }
}

/** One alternative of a union in words, since the root cannot hold the union itself. */
function formOf({ properties = {}, required = [] }: JsonSchema, common: readonly string[]): string {
  const members = Object.entries(properties).flatMap(([key, property]) => {
    const choices = choicesOf(property)
    if (choices?.length === 1) return `${key}=${JSON.stringify(choices[0])}`
    return common.includes(key) ? [] : required.includes(key) ? key : `${key}?`
  })
  return `{${members.join(', ')}}`
}

function writeOut(schema: JsonSchema, walk: Walk): JsonSchema {
  const options = alternatives(schema, walk.root)
  const shallow = walk.open.includes(schema) || walk.open.length >= deepest || walk.containersLeft <= 0
  walk.open.push(schema)
  const written = options.flatMap(
    (option) => typesOf(option)?.map((type) => ofType(option, type, shallow, walk)) ?? anyValue,
  )
  walk.open.pop()

  const [first = openObject, ...others] = joined(written)
  const description = [...new Set(options.flatMap((option) => option.description ?? []))].join(' ')
  const preset = options.length === 1 ? options[0]?.default : schema.default
  return {
    ...(others.length > 0 ? { anyOf: [first, ...others] } : first),
    ...(description && { description }),
    ...(preset !== undefined && { default: preset }),
  }
}

function typesOf(option: JsonSchema): JsonType[] | undefined {
  const types = option.type ?? choicesOf(option)?.map(typeOf)
  return types && [...new Set([types].flat())]
}

/** Alternatives without repeats, and with the enums of one type as one enum. */
function joined(options: readonly JsonSchema[]): JsonSchema[] {
  const distinct = new Map<string, JsonSchema>()
  for (const option of options) {
    const key = JSON.stringify({ ...option, enum: option.enum && true })
    const earlier = distinct.get(key)?.enum ?? []
    distinct.set(key, option.enum ? { ...option, enum: [...new Set([...earlier, ...option.enum])] } : option)
  }
  return [...distinct.values()]
}

function ofType(option: JsonSchema, type: JsonType, shallow: boolean, walk: Walk): JsonSchema {
  const written: JsonSchema = { type }
  for (const keyword of plainKeywords[type] ?? []) {
    if (isWorthSaying(keyword, option[keyword])) written[keyword] = option[keyword]
  }
  const choices = choicesOf(option)?.filter(
    (each) => typeOf(each) === type || (type === 'number' && typeof each === type),
  )
  if (choices && type !== 'null') written.enum = choices
  if (type !== 'array' && type !== 'object') return written

  walk.containersLeft--
  if (type === 'array') return { ...written, items: itemsOf(option, shallow, walk) }
  return shallow ? openObject : { ...written, ...membersOf(option, walk) }
}

/** Leaves out bounds that only restate what JSON can hold, and patterns that some clients cannot compile. */
function isWorthSaying(keyword: string, value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) < Number.MAX_SAFE_INTEGER
  return typeof value === 'string' && !(keyword === 'pattern' && /\(\?<?[=!]|\\[upP1-9]/.test(value))
}

function itemsOf({ items, prefixItems = [] }: JsonSchema, shallow: boolean, walk: Walk): JsonSchema {
  const all = typeof items === 'object' ? [...prefixItems, items] : prefixItems
  const element = all.length === 1 ? (all[0] as JsonSchema) : all.length > 0 ? { anyOf: all } : {}
  const endless = shallow && alternatives(element, walk.root).some((option) => typesOf(option)?.includes('array'))
  return endless ? { anyOf: anyValue } : writeOut(element, walk)
}

function membersOf({ properties, required, additionalProperties }: JsonSchema, walk: Walk): JsonSchema {
  const others = typeof additionalProperties === 'object' && Object.keys(additionalProperties).length > 0
  const listed = Object.entries(properties ?? {}).map(([key, property]) => [key, writeOut(property, walk)])
  return {
    ...(properties && { properties: Object.fromEntries(listed) }),
    ...(properties && required?.length && { required }),
    ...(others
      ? { additionalProperties: writeOut(additionalProperties, walk) }
      : (additionalProperties || !properties) && { additionalProperties: true }),
  }
}
