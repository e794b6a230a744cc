import { parsePointer, valueAt } from '../../json/pointer.ts'
import type { JsonSchema } from '../../json/schema.ts'
import { isObject, type Json } from '../../json/value.ts'
import { anything, branchesOf, type Kind, type Node, node, nothing, type Range, type Scalar } from './node.ts'

type Link = (schema: unknown) => Node
type Fields = Omit<Node, 'id'>

const unsupportedKeywords = [
  'unevaluatedProperties',
  'unevaluatedItems',
  'additionalItems',
  'dependencies',
  '$dynamicRef',
  '$recursiveRef',
]

/** The graph of a JSON Schema 2020-12. There `format` is a mere annotation, unless it is said to assert. */
export function link(root: JsonSchema | boolean, { assertFormat = false } = {}): Node {
  const linked = new Map<unknown, Node>()
  const visit: Link = (given) => {
    if (typeof given === 'boolean') return given ? anything : nothing
    if (!isObject(given)) return node({ unsupported: 'a reference or subschema that cannot be read' })
    const schema = given as JsonSchema
    const known = linked.get(schema)
    if (known) return known
    const made = node()
    linked.set(schema, made)
    const keyword = unsupportedKeywords.find((each) => each in schema)
    // A nested `$id` changes what the references below it mean.
    const rebased = schema !== root && '$id' in schema
    if (rebased) return Object.assign(made, { unsupported: 'a nested $id' })
    return Object.assign(made, logic(schema, root, visit), scalars(schema), arrays(schema, visit), {
      ...objects(schema, visit),
      format: assertFormat ? schema.format : undefined,
      default: schema.default,
      unsupported: keyword,
    })
  }
  const top = visit(root)
  cutLoops(linked.values())
  return top
}

function logic(schema: JsonSchema, root: JsonSchema | boolean, visit: Link): Fields {
  const all = (schema.allOf ?? []).map(visit)
  if (schema.$ref !== undefined) all.push(visit(resolve(schema.$ref, root)))
  if (schema.oneOf) all.push(node({ any: schema.oneOf.map(visit), exclusive: true }))
  if (schema.enum) all.push(oneOfValues(schema.enum))
  if (schema.const !== undefined) all.push(oneOfValues([schema.const]))
  const types = schema.type === undefined ? undefined : [schema.type].flat()
  return {
    kinds: types?.flatMap((type): Kind[] => (type === 'number' ? ['integer', 'fraction'] : [type])),
    all,
    any: schema.anyOf?.map(visit),
    conditions: conditions(schema, visit),
  }
}

function resolve(ref: string, root: JsonSchema | boolean): unknown {
  const path = ref.startsWith('#') ? parsePointer(decodeURIComponent(ref.slice(1))) : undefined
  return path && valueAt(root as Json, path)
}

function conditions(schema: JsonSchema, visit: Link): Node[] {
  const found = 'not' in schema ? [node({ not: visit(schema.not) })] : []
  if ('if' in schema) {
    const test = visit(schema.if)
    const met = node({ all: [test, visit(schema.then ?? true)] })
    found.push(node({ any: [met, node({ not: test, all: [visit(schema.else ?? true)] })] }))
  }
  const whenPresent = (key: string, then: Node): void => {
    const present = node({ kinds: ['object'], required: [key], all: [then] })
    found.push(node({ any: [node({ properties: new Map([[key, nothing]]) }), present] }))
  }
  for (const [key, required] of Object.entries(schema.dependentRequired ?? {})) whenPresent(key, node({ required }))
  for (const [key, then] of Object.entries(schema.dependentSchemas ?? {})) whenPresent(key, visit(then))
  return found
}

/** An array or object is spelt out as the schema that only it fits, so that only scalars are ever compared. */
function oneOfValues(values: readonly Json[]): Node {
  const isScalar = (value: Json): value is Scalar => typeof value !== 'object' || value === null
  const listed = node({ values: new Set(values.filter(isScalar)) })
  const spelt = values.flatMap((value) => {
    if (isScalar(value)) return []
    if (Array.isArray(value)) {
      const itemCount = { min: value.length, max: value.length }
      return node({ kinds: ['array'], prefix: value.map((item) => oneOfValues([item])), itemCount })
    }
    const properties = new Map(Object.entries(value).map(([key, item]) => [key, oneOfValues([item])]))
    return node({ kinds: ['object'], properties, required: Object.keys(value), others: nothing })
  })
  return spelt.length === 0 ? listed : node({ any: [listed, ...spelt] })
}

function range(min: unknown, max: unknown, floor = 0): Range {
  return { min: (min as number | undefined) ?? floor, max: (max as number | undefined) ?? Number.POSITIVE_INFINITY }
}

function scalars(schema: JsonSchema): Fields {
  return {
    range: range(schema.minimum, schema.maximum, Number.NEGATIVE_INFINITY),
    above: schema.exclusiveMinimum as number | undefined,
    below: schema.exclusiveMaximum as number | undefined,
    multipleOf: schema.multipleOf as number | undefined,
    length: range(schema.minLength, schema.maxLength),
    pattern: schema.pattern === undefined ? undefined : compile(schema.pattern),
  }
}

/** Schema libraries copy an author's expression without its flags, and not every one is valid with `u`. */
function compile(source: string): RegExp {
  try {
    return new RegExp(source, 'u')
  } catch {
    return new RegExp(source)
  }
}

function arrays(schema: JsonSchema, visit: Link): Fields {
  const contains = 'contains' in schema ? visit(schema.contains) : undefined
  return {
    prefix: schema.prefixItems?.map(visit),
    items: schema.items === undefined ? undefined : visit(schema.items),
    itemCount: range(schema.minItems, schema.maxItems),
    unique: schema.uniqueItems === true,
    contains: contains && { node: contains, ...range(schema.minContains, schema.maxContains, 1) },
  }
}

function objects(schema: JsonSchema, visit: Link): Fields {
  const { properties, patternProperties = {}, additionalProperties, propertyNames } = schema
  return {
    properties: properties && new Map(Object.entries(properties).map(([key, each]) => [key, visit(each)])),
    patterns: Object.entries(patternProperties).map(([key, each]) => ({ pattern: compile(key), node: visit(each) })),
    others: additionalProperties === undefined ? undefined : visit(additionalProperties),
    names: propertyNames === undefined ? undefined : visit(propertyNames),
    required: schema.required,
    memberCount: range(schema.minProperties, schema.maxProperties),
  }
}

/** A schema that applies itself to the same value has no defined meaning, and no walk over it would end. */
function cutLoops(nodes: Iterable<Node>): void {
  const state = new Map<Node, 'open' | 'done'>()
  const visit = (current: Node): void => {
    state.set(current, 'open')
    const next = [...branchesOf(current), ...(current.conditions ?? []), ...(current.not ? [current.not] : [])]
    if (next.some((each) => state.get(each) === 'open')) {
      const unsupported = 'a schema that refers to itself for the same value'
      Object.assign(current, { all: undefined, any: undefined, conditions: undefined, not: undefined, unsupported })
    } else {
      for (const each of next) if (!state.has(each)) visit(each)
    }
    state.set(current, 'done')
  }
  for (const each of nodes) if (!state.has(each)) visit(each)
}
