import type { JsonSchema } from '../json/schema.ts'
import { shape } from '../json/shapes.ts'
import { modes } from './operation.ts'

const { any, anyObject, array, boolean, choice, integer, nullable, object, string } = shape

export const refusalSchema: JsonSchema = object({
  code: string(),
  rule: string(),
  pointer: string(),
  message: string(),
  'data?': anyObject,
  'fix?': object({
    'patch?': array(anyObject),
    'command?': anyObject,
    'read?': array(object({ list: string(), id: string() })),
  }),
  'record?': object({ list: string(), id: string(), pointer: string() }),
})

export const changeSchema: JsonSchema = object({
  list: string(),
  id: string(),
  before: nullable(anyObject),
  after: nullable(anyObject),
})

export const answerSchema: JsonSchema = object({
  ok: boolean(),
  mode: choice(modes),
  dryRun: boolean(),
  affected: array(string()),
  results: array(
    object({
      index: integer(),
      kind: string(),
      ok: boolean(),
      'result?': any,
      'error?': string(),
      'refusals?': array(refusalSchema),
    }),
  ),
  refusals: array(refusalSchema),
  'operation?': object({ id: string(), digest: string(), kept: boolean(), 'repeated?': boolean() }),
  'target?': object({
    ref: string(),
    base: nullable(string()),
    version: nullable(string()),
    moved: boolean(),
    compared: boolean(),
  }),
  'verify?': object({ filter: { type: 'object', additionalProperties: array(string()) } }),
  'existing?': array(refusalSchema),
  'proposal?': object({ id: string() }),
  'changes?': array(changeSchema),
  'events?': array(object({ name: string(), data: any })),
})
