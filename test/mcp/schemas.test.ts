import { Ajv } from 'ajv'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { defineApp, defineCommand } from 'waybill'
import * as z from 'zod'
import house from '../../examples/house/app.ts'
import type { JsonSchema } from '../../src/json/schema.ts'
import { portable } from '../../src/surfaces/mcp/portable.ts'
import app from './app.ts'
import { ann, connect, serviceOf } from './in-process.ts'

const service = await serviceOf(app)
const { client } = await connect(service)
const { tools } = await client.listTools()
const schemaOf = (name: string) => tools.find((tool) => tool.name === name)?.inputSchema as Required<JsonSchema>
const ajv = new Ajv({ strict: true })

function nodesOf(schema: JsonSchema): JsonSchema[] {
  const { properties = {}, anyOf = [], items, additionalProperties } = schema
  const children = [...Object.values(properties), ...anyOf, items, additionalProperties]
  return [schema, ...children.flatMap((child) => (typeof child === 'object' ? nodesOf(child) : []))]
}

function expectPortable(schema: JsonSchema) {
  expect(schema.type).toBe('object')
  expect(schema).not.toHaveProperty('anyOf')
  for (const node of nodesOf(schema)) {
    expect(Object.keys(node).filter((key) => /^(\$|oneOf|allOf|not|const|prefixItems)/.test(key))).toEqual([])
    expect(typeof node.type).toBe(node.anyOf ? 'undefined' : 'string')
    if (node.type === 'array') expect(node.items).toBeTypeOf('object')
  }
  ajv.compile(schema)
}

describe('the list of tools', () => {
  test('has one for each action that names one, within the letters that every client takes', () => {
    expect(tools.map(({ name }) => name)).toEqual([...service.actions.values()].flatMap(({ tool }) => tool ?? []))
    for (const { name } of tools) expect(name).toMatch(/^[a-z0-9_]{1,40}$/)
  })

  test('cannot hold two actions under one name', () => {
    const command = (kind: string) =>
      defineCommand({ kind, description: 'x', precondition: 'inherent', run: () => null })
    const commands = [command('job.close'), command('job_close')]
    expect(() => defineApp({ name: 'x', version: '1.0.0', collections: [], commands })).toThrow(/MCP tool "job_close"/)
  })

  test('has only what the credential allows, and so has the briefing', async () => {
    const reader = (await connect(service, { ...ann, grants: ['task.show', 'log'] })).client
    expect((await reader.listTools()).tools.map(({ name }) => name)).toEqual(['task_show', 'log'])
    expect(reader.getInstructions()).not.toContain('operationId')
    expect(client.getInstructions()).toContain('operationId')
  })

  test('leaves out what the author hides, which `apply` cannot reach either', async () => {
    const hiding = defineApp({ ...app['~definition'], surfaces: { mcp: { hide: ['task.create'] } } })
    const hidden = await connect(await serviceOf(hiding))
    expect(JSON.stringify(await hidden.client.listTools())).not.toMatch(/task.create/)
    await expect(hidden.write('task_create', { record: { title: 'x' } })).rejects.toThrow(/no tool "task_create"/)
    const applied = await hidden.write('apply', { commands: [{ kind: 'task.create', record: { title: 'x' } }] })
    expect(applied.data.code).toBe('kind-unknown')
  })

  test('says of each tool whether it reads, destroys, repeats safely and reaches outside', () => {
    const hints = (readOnlyHint: boolean, destructiveHint: boolean) => ({
      readOnlyHint,
      destructiveHint,
      idempotentHint: true,
      openWorldHint: false,
    })
    expect(Object.fromEntries(tools.map(({ name, annotations }) => [name, annotations]))).toMatchObject({
      task_list: hints(true, false),
      task_create: hints(false, false),
      task_delete: hints(false, true),
      apply: hints(false, true),
    })
  })

  test('asks for an operation id on every write', () => {
    for (const { annotations, inputSchema } of tools) {
      expect(inputSchema.required?.includes('operationId') ?? false).toBe(!annotations?.readOnlyHint)
    }
  })
})

describe('a schema', () => {
  test('is portable, for unions, reuse, recursion and tuples too', async () => {
    const more = await (await connect(await serviceOf(house))).client.listTools()
    for (const { inputSchema, outputSchema } of [...tools, ...more.tools]) {
      expectPortable(inputSchema as JsonSchema)
      expectPortable(outputSchema as JsonSchema)
    }
  })

  test('of a union has every member, and its description has the forms', () => {
    const { properties, required } = schemaOf('echo_union')
    expect(properties.shape).toEqual({ type: 'string', enum: ['circle', 'line'] })
    expect(properties.to?.required).toEqual(['x', 'y'])
    expect(required).toEqual(['shape', 'operationId'])
    expect(tools.find(({ name }) => name === 'echo_union')?.description).toContain(
      '{shape="circle", centre, radius}; {shape="line", from, to}',
    )
  })

  test('of a patch does not offer null', () => {
    expect(JSON.stringify(schemaOf('place_update').properties.patch)).not.toMatch(/"floor":{"anyOf|"address":{"anyOf/)
    expect(ajv.validate(schemaOf('task_update').properties.patch ?? {}, { assignee: null })).toBe(false)
  })

  test('takes what the original takes, with untyped arrays two deep', () => {
    const tree = z.object({
      value: z.json(),
      pair: z.tuple([z.string(), z.int().nullable()]),
      get children() {
        return z.array(tree)
      },
    })
    const fits = ajv.compile(portable(z.toJSONSchema(tree) as JsonSchema))
    const { node } = fc.letrec((tie) => ({
      node: fc.record({
        value: fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.dictionary(fc.string(), fc.jsonValue())),
        pair: fc.tuple(fc.string(), fc.option(fc.integer())),
        children: fc.oneof({ maxDepth: 4 }, fc.constant([]), fc.array(tie('node'), { maxLength: 2 })),
      }),
    }))
    fc.assert(
      fc.property(node, (value) => fits(value)),
      { examples: [[{ value: [[null]], pair: ['', 1], children: [] }]] },
    )
  })

  test('stays small when its parts are reused at every level', () => {
    const $defs: Record<string, JsonSchema> = { 30: { type: 'string' } }
    for (let level = 0; level < 30; level++) {
      const members = [...'abcdefgh'].map((key) => [key, { $ref: `#/$defs/${level + 1}` }])
      $defs[level] = { type: 'object', properties: Object.fromEntries(members) }
    }
    const written = portable({ $ref: '#/$defs/0', $defs })
    expectPortable(written)
    expect(JSON.stringify(written).length).toBeLessThan(50_000)
  })
})
