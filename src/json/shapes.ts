import type { JsonSchema } from './schema.ts'

/** Shorthand for the JSON Schemas of Waybill's own inputs and outputs, which cost nothing to load. */
export const shape = {
  any: {} as JsonSchema,
  anyObject: { type: 'object', additionalProperties: true } as JsonSchema,
  boolean: (description?: string): JsonSchema => described({ type: 'boolean' }, description),
  string: (description?: string, more?: JsonSchema): JsonSchema => described({ type: 'string', ...more }, description),
  integer: (description?: string, more?: JsonSchema): JsonSchema =>
    described({ type: 'integer', ...more }, description),
  choice: (values: readonly string[], description?: string): JsonSchema =>
    described({ type: 'string', enum: [...values] }, description),
  array: (items: JsonSchema, description?: string, more?: JsonSchema): JsonSchema =>
    described({ type: 'array', items, ...more }, description),
  nullable: ({ description, ...schema }: JsonSchema): JsonSchema =>
    described({ anyOf: [schema, { type: 'null' }] }, description),
  /** A member whose name ends in `?` is optional. */
  object(members: Record<string, JsonSchema>, description?: string): JsonSchema {
    const properties = Object.fromEntries(
      Object.entries(members).map(([key, value]) => [key.replace(/\?$/, ''), value]),
    )
    const required = Object.keys(members).filter((key) => !key.endsWith('?'))
    return described({ type: 'object', properties, required }, description)
  },
}

function described(schema: JsonSchema, description: string | undefined): JsonSchema {
  return description === undefined ? schema : { ...schema, description }
}
