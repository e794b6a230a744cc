import { parseJson } from '../../../json/parse.ts'
import type { JsonSchema } from '../../../json/schema.ts'
import { isObject, type Json, type JsonObject, member } from '../../../json/value.ts'
import { WaybillError } from '../../../protocol/failure.ts'
import { quoted } from '../../../protocol/refusal.ts'
import { fieldNamed } from './fields.ts'

const operators = { '=': 'eq', '!=': 'ne', '>': 'gt', '>=': 'gte', '<': 'lt', '<=': 'lte', '~': 'contains' } as const

/** The filter that some `--where` flags spell, its values still as text. `filters` has the schema for each field. */
export function whereOf(texts: readonly string[], filters: ReadonlyMap<string, JsonSchema>): JsonObject {
  const [first = ''] = texts
  if (texts.length === 1 && first.startsWith('{')) return parsedFilter(first)
  const where = new Map<string, JsonObject>()
  for (const text of texts) {
    const [, name, sign, value = ''] = /^([^=!<>~]+)(!=|>=|<=|=|>|<|~)(.*)$/s.exec(text) ?? []
    if (!name)
      throw new WaybillError('usage', `${quoted(text)} is not a condition. Write FIELD=VALUE, or use != > >= < <= ~.`)
    const field = fieldNamed(filters, name.trim())
    const isList = filters.get(field)?.required?.includes('contains')
    const operator = sign === '=' && isList ? 'contains' : operators[sign as keyof typeof operators]
    const absent = value === 'null' && (operator === 'eq' || operator === 'ne')
    where.set(field, withCondition(where.get(field) ?? {}, operator, absent ? null : value, field))
  }
  return Object.fromEntries([...where].map(([field, conditions]) => [field, simplest(conditions)]))
}

function withCondition(conditions: JsonObject, operator: string, value: Json, field: string): JsonObject {
  if (operator === 'eq') return { ...conditions, in: [...((conditions.in ?? []) as Json[]), value] }
  if (member(conditions, operator) === undefined) return { ...conditions, [operator]: value }
  throw new WaybillError('usage', `${quoted(field)} has two conditions of the kind "${operator}". Give one.`)
}

function simplest(conditions: JsonObject): Json {
  const values = conditions.in as Json[] | undefined
  return values?.length === 1 && Object.keys(conditions).length === 1 ? (values[0] as Json) : conditions
}

function parsedFilter(text: string): JsonObject {
  const parsed = parseJson(text)
  if (!parsed.flaw && isObject(parsed.value)) return parsed.value
  throw new WaybillError('usage', `--where is not a JSON object. ${parsed.flaw?.message ?? ''}`.trim())
}
