import { decodeStrings, meaningOfNull } from '../../json/decode.ts'
import { parseJson } from '../../json/parse.ts'
import { admits, alternatives, childSchemas, type JsonSchema } from '../../json/schema.ts'
import { isObject, type Json, type JsonObject, member, setMember } from '../../json/value.ts'
import { WaybillError } from '../../protocol/failure.ts'
import { quoted } from '../../protocol/refusal.ts'

const deepest = 8

/**
 * A query string as the input that a schema describes. An object is JSON, `name[key]=value` or `name=key=value`. An array
 * is JSON or a repeated name. What does not fit is left as it is, for the action to refuse.
 */
export function inputOfQuery(query: string, fromPath: Readonly<JsonObject>, root: JsonSchema): JsonObject {
  const input: JsonObject = { ...fromPath }
  if (query)
    for (const [name, text] of new URLSearchParams(query)) place(input, stepsOf(name), text, [root], root, name)
  return decodeStrings(input, root).value as JsonObject
}

function stepsOf(name: string): string[] {
  const [, first, rest] = /^([^[\]]+)((?:\[[^[\]]+\])*)(?:\[\])?$/.exec(name) ?? []
  const steps = first === undefined ? [name] : [first, ...(rest ? rest.slice(1, -1).split('][') : [])]
  if (steps.length > deepest) throw new WaybillError('usage', `${quoted(name)} is nested too deeply. Send it as JSON.`)
  return steps
}

function place(
  into: JsonObject,
  [key = '', ...deeper]: string[],
  text: string,
  parents: readonly JsonSchema[],
  root: JsonSchema,
  name: string,
): void {
  const objects = parents.flatMap((parent) => alternatives(parent, root)).filter((each) => admits(each, 'object'))
  const options = childSchemas(objects, key).flatMap((schema) => alternatives(schema, root))
  const takes = (type: 'string' | 'object' | 'array'): boolean => options.some((option) => admits(option, type))
  const present = member(into, key)
  const equals = text.indexOf('=')

  if (key === 'where' && deeper.length === 0 && parents[0] === root && !takes('string')) assertNoComparison(text)
  if (deeper.length === 0 && !takes('string') && takes('object') && equals > 0 && !/^\s*\{/.test(text)) {
    place(into, [key, ...stepsOf(text.slice(0, equals))], text.slice(equals + 1), parents, root, name)
  } else if (deeper.length > 0) {
    if (present !== undefined && !isObject(present)) throw givenTwice(name)
    const inner = present ?? {}
    setMember(into, key, inner)
    place(inner, deeper, text, options, root, name)
  } else if (takes('array') && !takes('string') && !takes('object')) {
    const items = Array.isArray(present) ? present : []
    const element = childSchemas(
      options.filter((option) => admits(option, 'array')),
      0,
    ).flatMap((schema) => alternatives(schema, root))
    setMember(into, key, items.concat(isNull(text, element) ? [null] : listIn(text)))
  } else if (present === undefined) setMember(into, key, isNull(text, options) ? null : text)
  else throw givenTwice(name)
}

function isNull(text: string, options: readonly JsonSchema[]): boolean {
  return text === 'null' && meaningOfNull(options) === 'null'
}

const comparisons = { '!=': 'ne', '>=': 'gte', '<=': 'lte', '>': 'gt', '<': 'lt', '~': 'contains' }

/** The CLI's `--where` takes these signs, so people try them here. */
function assertNoComparison(text: string): void {
  const [, field, sign, value] = /^([^=!<>~{]+)(!=|>=|<=|>|<|~)(.*)$/s.exec(text) ?? []
  if (!field) return
  const meant = `where[${field.trim()}][${comparisons[sign as keyof typeof comparisons]}]=${value}`
  throw new WaybillError('usage', `A query string takes no "${sign}" in a condition. Write ${quoted(meant)}.`)
}

function listIn(text: string): Json[] {
  const parsed = text.startsWith('[') ? parseJson(text) : undefined
  return parsed && !parsed.flaw ? (parsed.value as Json[]) : [text]
}

function givenTwice(name: string): WaybillError {
  return new WaybillError('usage', `${quoted(name)} is given twice, or in two forms. Give it once.`)
}
