import type { JsonSchema } from '../json/schema.ts'
import { shape } from '../json/shapes.ts'
import { hintShape } from './built-in-formats.ts'
import { errorVersion } from './envelope.ts'

const { object, array, string, integer, nullable, any, anyObject } = shape

/** JSON Schemas of the lean record, the full envelope and an error's data. Each admits members that it does not list. */
export function envelopeSchemas(): Record<'record' | 'envelope' | 'error', JsonSchema> {
  const $schema = 'https://json-schema.org/draft/2020-12/schema'
  return {
    record: { $schema, title: 'Output record', ...object({ ...recordMembers(), 'warnings?': warnings() }) },
    envelope: { $schema, title: 'Output envelope', type: 'object', oneOf: [successEnvelope(), errorEnvelope()] },
    error: { $schema, title: 'Error data', ...errorData() },
  }
}

function recordMembers(): Record<string, JsonSchema> {
  return {
    format: string('The address of the data.'),
    version: integer('The version of the data. 0 promises nothing.', { minimum: 0 }),
    data: any,
  }
}

function warnings(): JsonSchema {
  return array(
    object({ rule_name: string(), 'entity_id?': string(), message: string(), 'suggested_remediation?': string() }),
  )
}

function envelopeMembers(ok: boolean): Record<string, JsonSchema> {
  return {
    ok: { const: ok },
    ...recordMembers(),
    envelope_version: { const: '0.2' },
    cli_version: string("The program's version."),
    envelope_kind: string('Names the shape of the data. Have a default branch for it.'),
    warnings: warnings(),
    meta: object({
      duration_ms: integer(undefined, { minimum: 0 }),
      tx: nullable(integer('The transaction that this run wrote.', { minimum: 1, maximum: Number.MAX_SAFE_INTEGER })),
      request_id: nullable(string('The pending request that this run resolved.')),
    }),
  }
}

function successEnvelope(): JsonSchema {
  return object({ ...envelopeMembers(true), hints: array(hintShape()) })
}

function errorEnvelope(): JsonSchema {
  const error = { const: 'error' }
  const members = { format: error, version: { const: errorVersion }, envelope_kind: error, data: errorData() }
  return {
    ...object({ ...envelopeMembers(false), ...members }),
    not: { properties: { hints: any }, required: ['hints'] },
  }
}

function errorData(): JsonSchema {
  return object({
    code: string(),
    message: string(),
    rule_name: string(),
    spec_ref: nullable(string()),
    entity_id: nullable(string()),
    unmet_clauses: array(object({ clause: string(), fix: string() })),
    remediation: array(hintShape(), 'The first is harmless.', { minItems: 1 }),
    exit_code: integer(),
    metadata: anyObject,
    'answer?': { ...anyObject, description: 'The answer to a refused operation.' },
  })
}
