import type { Path } from './pointer.ts'
import { admits, alternatives, childSchema, choicesOf, expressionOf, type JsonSchema, typeOf } from './schema.ts'
import { equal, isObject, type Json, member } from './value.ts'

export interface SchemaIssue {
  path: Path
  message: string
}

/**
 * Checks a value against the plain schemas that Waybill writes itself; an author's schemas are checked by their own
 * library. Unknown members are not its concern.
 */
export function issuesOf(value: Json, schema: JsonSchema): SchemaIssue[] {
  const issues: SchemaIssue[] = []
  check(value, schema, schema, [], issues)
  return issues
}

function check(
  value: Json,
  schema: JsonSchema,
  root: JsonSchema,
  path: (string | number)[],
  issues: SchemaIssue[],
): void {
  const options = alternatives(schema, root)
  const type = typeOf(value)
  const before = issues.length
  let admitted = false
  for (const option of options) {
    if (!admits(option, type)) continue
    admitted = true
    issues.length = before
    checkPlain(value, option, root, path, issues)
    if (issues.length === before) return
  }
  if (admitted) return
  const expected = [...new Set(options.flatMap((option) => option.type ?? 'one of its choices'))].join(' or ')
  issues.push({ path: [...path], message: `Expected ${expected}, received ${type}` })
}

function checkPlain(
  value: Json,
  schema: JsonSchema,
  root: JsonSchema,
  path: (string | number)[],
  issues: SchemaIssue[],
): void {
  const message = brokenBound(value, schema)
  if (message) issues.push({ path: [...path], message })
  if (typeof value !== 'object' || value === null) return
  if (isObject(value)) {
    for (const key of schema.required ?? []) {
      if (member(value, key) === undefined) issues.push({ path: [...path, key], message: 'Required' })
    }
    if (!schema.properties && typeof schema.additionalProperties !== 'object') return
  }
  const keys = Array.isArray(value) ? undefined : Object.keys(value)
  for (let at = 0; at < (keys ?? (value as Json[])).length; at++) {
    const step = keys?.[at] ?? at
    const child = childSchema(schema, step)
    const item = (value as Record<string | number, Json | undefined>)[step]
    if (!child || item === undefined) continue
    path.push(step)
    check(item, child, root, path, issues)
    path.pop()
  }
}

function brokenBound(value: Json, schema: JsonSchema): string | undefined {
  const choices = choicesOf(schema)
  if (choices && !choices.some((choice) => equal(choice, value))) {
    return `Expected one of ${choices.map((choice) => JSON.stringify(choice)).join(', ')}`
  }
  if (typeof value === 'number') return outside(value, schema.minimum, schema.maximum, '')
  if (Array.isArray(value)) return outside(value.length, schema.minItems, schema.maxItems, ' item(s)')
  if (typeof value !== 'string') return undefined
  const { minLength = 0, maxLength = Number.POSITIVE_INFINITY, pattern } = schema
  // A code point takes one or two units, so most strings need no counting.
  const surelyFits = value.length <= maxLength && value.length >= 2 * minLength
  const length = surelyFits ? undefined : outside([...value].length, minLength, maxLength, ' character(s)')
  if (length || pattern === undefined) return length
  if (expressionOf(pattern).test(value)) return undefined
  return schema.description ? `Not valid. ${schema.description.replace(/\.$/, '')}` : `Expected to match ${pattern}`
}

function outside(size: number, least: number | undefined, most: number | undefined, unit: string): string | undefined {
  if (least !== undefined && size < least) return `Expected at least ${least}${unit}`
  return most !== undefined && size > most ? `Expected at most ${most}${unit}` : undefined
}
