import type { Path } from '../json/pointer.ts'
import { alternativesFor, childSchema, childSchemas, type JsonSchema } from '../json/schema.ts'
import { isObject, type Json, type JsonObject, member } from '../json/value.ts'

export interface Stray {
  path: Path
  /** The members that are defined at that place. */
  known: string[]
  /** For a `__proto__` that the schema admits, but which schema libraries drop: what it must fit. */
  admitted?: JsonSchema
}

export interface Survey {
  strays: Stray[]
  /** The value could be meant for several alternatives, so the library might take one that drops a member. */
  ambiguous: boolean
}

/** `prefix:name` members are kept wherever they stand, and mean nothing to Waybill. */
export function isExtension(key: string | number | undefined): boolean {
  return typeof key === 'string' && /^[A-Za-z][\w.-]*:./.test(key)
}

/** Finds the members, at any depth, that a schema does not define. `whole` decides among a union's alternatives. */
export function survey(value: Json, root: JsonSchema, whole: Json = value): Survey {
  const found: Survey = { strays: [], ambiguous: false }
  if (typeof value === 'object' && value !== null) visit(value, whole, [root], [], root, found)
  return found
}

function visit(
  node: Json[] | JsonObject,
  context: Json,
  schemas: JsonSchema[],
  path: Path,
  root: JsonSchema,
  found: Survey,
): void {
  const options = alternativesFor(context, schemas, root)
  const only = options.length === 1 ? options[0] : undefined
  if (options.length > 1) found.ambiguous = true
  if (options.length === 0 || (only && isOpaque(only, node))) return
  if (Array.isArray(node)) {
    for (let index = 0; index < node.length; index++) {
      const item = node[index]
      if (typeof item === 'object' && item !== null)
        visit(item, item, childSchemas(options, index), [...path, index], root, found)
    }
    return
  }
  let known: string[] | undefined
  for (const key of Object.keys(node)) {
    const child = node[key] as Json
    const isLeaf = typeof child !== 'object' || child === null
    if (isLeaf && only && key !== '__proto__' && childSchema(only, key)) continue
    const below = childSchemas(options, key)
    if (below.length === 0 || key === '__proto__') {
      known ??= options.flatMap((option) => Object.keys(option.properties ?? {}))
      found.strays.push({ path: [...path, key], known, admitted: below[0] })
    } else if (!isLeaf)
      visit(child, (isObject(context) && member(context, key)) || child, below, [...path, key], root, found)
  }
}

/** Whether a schema says nothing about the inside of a value: it takes anything, or is for another type. */
function isOpaque(schema: JsonSchema, node: object): boolean {
  if (Array.isArray(node)) return !schema.items && !schema.prefixItems
  const open = schema.additionalProperties === undefined || schema.additionalProperties === true
  return open && !schema.properties && !schema.patternProperties && !(schema.type && Object.hasOwn(node, '__proto__'))
}

/** The members of `input` that `output` has lost. */
export function dropped(input: Json, output: unknown, path: Path = []): Path[] {
  if (typeof input !== 'object' || input === null || typeof output !== 'object' || output === null) return []
  return Object.entries(input).flatMap(([key, value]) => {
    const at = [...path, Array.isArray(input) ? Number(key) : key]
    if (Object.hasOwn(output, key)) return dropped(value, (output as Record<string, unknown>)[key], at)
    return Array.isArray(input) ? [] : [at]
  })
}
