import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec'
import type { JsonSchema } from '../json/schema.ts'
import { issuesOf } from '../json/schema-check.ts'
import type { Json } from '../json/value.ts'
import { DefinitionError } from './failure.ts'

/** Any Standard Schema that also yields JSON Schema: Zod 4, ArkType, or Valibot through `toStandardJsonSchema`. */
export type Schema<Input = unknown, Output = Input> = StandardSchemaV1<Input, Output> &
  StandardJSONSchemaV1<Input, Output>

export type InputOf<S extends Schema> = StandardSchemaV1.InferInput<S>
export type OutputOf<S extends Schema> = StandardSchemaV1.InferOutput<S>

/** A schema of Waybill's own, from JSON Schema that is built on first use. */
export function plainSchema<T>(build: () => JsonSchema): Schema<T> {
  let built: JsonSchema | undefined
  const get = (): JsonSchema => {
    built ??= build()
    return built
  }
  const validate = (value: unknown): StandardSchemaV1.Result<T> => {
    const issues = issuesOf(value as Json, get())
    return issues.length > 0 ? { issues } : { value: value as T }
  }
  return { '~standard': { version: 1, vendor: 'waybill', validate, jsonSchema: { input: get, output: get } } }
}

export function isPlain(schema: Schema): boolean {
  return schema['~standard'].vendor === 'waybill'
}

const converted = { input: new WeakMap<Schema, JsonSchema>(), output: new WeakMap<Schema, JsonSchema>() }

/** The JSON Schema of what a schema takes or gives. `owner` names the definition in the error. Do not change it. */
export function jsonSchemaOf(schema: Schema, side: 'input' | 'output', owner = 'A schema'): JsonSchema {
  let found = converted[side].get(schema)
  if (found) return found
  assertSchema(schema, owner)
  try {
    // Refinements that JSON Schema cannot say are still enforced by the library, so they may be left out here.
    const libraryOptions = libraryOptionsFor[schema['~standard'].vendor]
    found = schema['~standard'].jsonSchema[side]({ target: 'draft-2020-12', libraryOptions }) as JsonSchema
  } catch (cause) {
    const advice = 'Use only types that JSON has: a date is an ISO string.'
    throw new DefinitionError(`${owner} cannot be written as JSON Schema (${(cause as Error).message}). ${advice}`, {
      cause,
    })
  }
  converted[side].set(schema, found)
  return found
}

const keepBase = ({ base }: { base: JsonSchema }): JsonSchema => base
const libraryOptionsFor: Record<string, Record<string, unknown> | undefined> = {
  arktype: { fallback: { predicate: keepBase } },
  valibot: { ignoreActions: ['check', 'check_items', 'partial_check', 'raw_check', 'trim'] },
}

export function assertSchema(schema: Schema | undefined, owner: string): void {
  if (schema?.['~standard']?.jsonSchema) return
  throw new DefinitionError(
    `${owner} needs a Standard Schema that yields JSON Schema: Zod 4.2 or later, ArkType, or Valibot wrapped in toStandardJsonSchema().`,
  )
}
