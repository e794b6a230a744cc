import { toPointer } from '../../json/pointer.ts'
import type { JsonSchema } from '../../json/schema.ts'
import { issuesOf } from '../../json/schema-check.ts'
import { shape } from '../../json/shapes.ts'
import { isObject, type Json, type JsonObject } from '../../json/value.ts'
import { quoted } from '../../protocol/refusal.ts'
import { isFull } from './envelope.ts'

/** Every rule that one run can show to be broken, with the specification that has it. */
export const rules = {
  'output-missing': 'both',
  'output-stray': 'both',
  'envelope-missing': 'both',
  'error-missing': 'both',
  'error-exit-code': 'both',
  'record-keys': 'jp',
  'address-name': 'jp',
  'version-unsteady': 'jp',
  'version-unpinned': 'jp',
  'error-channel': 'jp',
  'error-data': 'dont',
  'pin-rejection-output': 'jp',
  'envelope-keys': 'dont',
  'envelope-alone': 'dont',
  'envelope-version': 'dont',
  'ok-kind': 'dont',
  'hints-missing': 'dont',
  'hints-on-error': 'dont',
  'version-data': 'dont',
  'name-case': 'dont',
  'entity-id': 'dont',
  timestamp: 'dont',
} as const

export type Rule = keyof typeof rules

export interface Flaw {
  rule: Rule
  /** Into the envelope. */
  pointer: string
  message: string
}

const flaw = (rule: Rule, pointer: string, message: string): Flaw => ({ rule, pointer, message })

const hint = shape.object({ command: shape.string(), description: shape.string() })
const whole = shape.integer(undefined, { minimum: 0 })
const recordShape = shape.object({ format: shape.string(), version: whole, data: shape.any })
const fullShape = shape.object({
  ok: shape.boolean(),
  envelope_version: shape.string(),
  cli_version: shape.string(),
  envelope_kind: shape.string(),
  data: shape.any,
  warnings: shape.array(
    shape.object({
      rule_name: shape.string(),
      message: shape.string(),
      'entity_id?': shape.string(),
      'suggested_remediation?': shape.string(),
    }),
  ),
  'hints?': shape.array(hint),
  meta: shape.object({
    duration_ms: whole,
    tx: shape.nullable(shape.integer(undefined, { minimum: 1, maximum: Number.MAX_SAFE_INTEGER })),
    request_id: shape.nullable(shape.string()),
  }),
})
const fullErrorShape = shape.object({
  'data?': shape.object({
    code: shape.string(),
    rule_name: shape.nullable(shape.string()),
    remediation: shape.array(hint),
  }),
})
const semantic = shape.string('It must be a semantic version', { pattern: '^\\d+\\.\\d+\\.\\d+([-+].+)?$' })
const versionShape = shape.object({ 'data?': shape.object({ version: semantic }) })

function against(value: Json, schema: JsonSchema, rule: Rule): Flaw[] {
  return issuesOf(value, schema).map(({ path, message }) => flaw(rule, toPointer(path), `${message}.`))
}

export function isError(value: JsonObject): boolean {
  return value.format === 'error' || (isFull(value) && value.ok === false)
}

/** How one JSON object departs from the specification, or the two, whose keys it has. */
export function flawsOf(value: JsonObject): Flaw[] {
  if (isFull(value)) return [...fullFlaws(value), ...('format' in value ? recordFlaws(value) : [])]
  if ('format' in value || ('version' in value && 'data' in value)) return recordFlaws(value)
  return [flaw('envelope-missing', '', 'This JSON has no envelope: nothing says what it is.')]
}

function recordFlaws(value: JsonObject): Flaw[] {
  const found = against(value, recordShape, 'record-keys')
  const why = typeof value.format === 'string' ? addressFlaw(value.format, value.data) : undefined
  return why ? [...found, flaw('address-name', '/format', `${quoted(String(value.format))} ${why}`)] : found
}

function addressFlaw(address: string, data: Json | undefined): string | undefined {
  if (address === 'error' || address === 'message') return undefined
  if (!/^[a-z][a-z0-9_]*(\.[a-z][a-z0-9_]*)+$/.test(address)) return 'is not <subject>.<shape> in lower snake_case.'
  if (/\.(nd)?jsonl?$/.test(address)) return 'names an encoding, not a shape.'
  const isList = Array.isArray(data) && !address.endsWith('.result')
  return isList && !address.endsWith('_list') ? 'is a collection, and does not end in _list.' : undefined
}

function fullFlaws(value: JsonObject): Flaw[] {
  const { ok, envelope_kind: kind, envelope_version: version, hints } = value
  const found = against(value, fullShape, 'envelope-keys')
  if (typeof version === 'string' && version !== '0.2') {
    found.push(flaw('envelope-version', '/envelope_version', `It is ${quoted(version)}, not "0.2".`))
  }
  if (typeof ok === 'boolean' && ok === (kind === 'error')) {
    found.push(flaw('ok-kind', '/envelope_kind', 'The kind must be "error" exactly when "ok" is false.'))
  }
  if (ok === true && hints === undefined) found.push(flaw('hints-missing', '/hints', 'A success must have "hints".'))
  if (ok === false && hints !== undefined)
    found.push(flaw('hints-on-error', '/hints', 'An error must have no "hints".'))
  if (ok === false) found.push(...against(value, fullErrorShape, 'error-data'))
  if (kind === 'version') found.push(...against(value, versionShape, 'version-data'))
  return [...found, ...conventionFlaws(value)]
}

const conventionalKeys = new Set(['rule_name', 'event_kind', 'status'])
const isTimeKey = (key: string): boolean => /(^|_)(at|time|timestamp)$|[a-z]At$/.test(key)
const wholeSecond = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/

/** The rules for names, ids and times. They are told by their keys, so that a writer's own text is left alone. */
function conventionFlaws(envelope: JsonObject): Flaw[] {
  const found: Flaw[] = []
  const queue: [value: Json, key: string, pointer: string][] = [[envelope, '', '']]
  for (const [value, key, pointer] of queue) {
    if (key === 'validity' && value !== null && !isValidity(value)) {
      found.push(flaw('timestamp', pointer, 'A validity must be [timestamp, boolean].'))
    } else if (typeof value === 'string') {
      const broken = textFlaw(key, value)
      if (broken) found.push(flaw(broken[0], pointer, `${quoted(value)} ${broken[1]}`))
    } else if (Array.isArray(value) && key !== 'validity') {
      for (const item of value) queue.push([item, key, `${pointer}/*`])
    } else if (isObject(value)) {
      for (const [name, item] of Object.entries(value)) queue.push([item, name, pointer + toPointer([name])])
    }
  }
  return found
}

function isValidity(value: Json): boolean {
  return (
    Array.isArray(value) && value.length === 2 && wholeSecond.test(String(value[0])) && typeof value[1] === 'boolean'
  )
}

function textFlaw(key: string, text: string): [Rule, string] | undefined {
  if (conventionalKeys.has(key) && !/^[a-z0-9]+(-[a-z0-9]+)*$/.test(text))
    return ['name-case', 'is not lower-kebab-case.']
  if (isTimeKey(key) && /^\d{4}-\d\d-\d\d[T ]/.test(text) && !wholeSecond.test(text)) {
    return ['timestamp', 'is not RFC 3339 in UTC, to the whole second.']
  }
  const isEntity = /(^|_)ids?$/.test(key) && /^(claim|term|spawn):/.test(text)
  return isEntity && !/^\w+:[0-7][0-9A-HJKMNP-TV-Z]{25}$/.test(text)
    ? ['entity-id', 'is not <kind>:<ULID>.']
    : undefined
}
