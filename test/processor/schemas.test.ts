import { toStandardJsonSchema } from '@valibot/to-json-schema'
import { type } from 'arktype'
import * as v from 'valibot'
import { describe, expect, test } from 'vitest'
import { applyInMemory, applyPatch, defineApp, defineCollection, refusalsOf } from 'waybill'
import * as z from 'zod'
import { envelope } from '../support/operations.ts'

function on(schema, more = {}) {
  const things = defineCollection({ name: 'things', subject: 'thing', schema, ...more })
  const app = defineApp({ name: 'shed', version: '1.0.0', collections: [things] })
  const send = async (command, things = []) => {
    const { answer, records } = await applyInMemory(app, { things }, envelope(command))
    return { refusals: refusalsOf(answer), record: records.things[0] }
  }
  return {
    create: (record) => send({ kind: 'thing.create', id: 'a', record }),
    update: (stored, patch) =>
      send({ kind: 'thing.update', id: 'a', expectedRevision: 1, patch }, [{ id: 'a', revision: 1, ...stored }]),
  }
}

describe.each([
  [
    'Zod',
    z.object({
      name: z.string().refine((name) => name !== 'bad'),
      size: z.number().default(2),
      colour: z.enum(['red', 'green']).optional(),
      parts: z.array(z.object({ label: z.string() })).optional(),
    }),
  ],
  [
    'Valibot',
    toStandardJsonSchema(
      v.object({
        name: v.pipe(
          v.string(),
          v.check((name) => name !== 'bad'),
        ),
        size: v.optional(v.number(), 2),
        colour: v.optional(v.picklist(['red', 'green'])),
        parts: v.optional(v.array(v.object({ label: v.string() }))),
      }),
    ),
  ],
  [
    'ArkType',
    type({
      name: type('string').narrow((name) => name !== 'bad'),
      size: 'number = 2',
      'colour?': "'red' | 'green'",
      'parts?': type({ label: 'string' }).array(),
    }),
  ],
])('%s', (_, schema) => {
  const { create, update } = on(schema, { indexes: ['size', 'parts.label'] })

  test('defaults fill a create and never a patch', async () => {
    expect((await create({ name: 'x' })).record).toEqual({ id: 'a', revision: 1, name: 'x', size: 2 })
    expect((await update({ name: 'x', size: 0 }, { name: 'y' })).record).toEqual({
      id: 'a',
      revision: 2,
      name: 'y',
      size: 0,
    })
  })

  test("the library's own refinements hold", async () => {
    expect((await create({ name: 'bad' })).refusals).toMatchObject([
      { code: 'schema-invalid', pointer: '/record/name' },
    ])
  })

  test.each([
    [{ name: 'x', parts: [{ lable: 'y' }] }, 'member-unknown', '/record/parts/0/lable'],
    [{ name: 'x', colour: 'gren' }, 'schema-invalid', '/record/colour'],
    [{ name: 'x', size: '3' }, 'schema-invalid', '/record/size'],
  ])('%j is refused at any depth, and mended by its fix', async (record, code, pointer) => {
    const { refusals } = await create(record)
    expect(refusals).toMatchObject([{ code, pointer }])
    expect((await create(applyPatch({ record }, refusals[0].fix.patch).record)).refusals).toEqual([])
  })
})

test('a member that a union would drop silently is refused', async () => {
  const { create } = on(z.object({ to: z.union([z.object({ a: z.string() }), z.object({ b: z.string() })]) }))
  expect((await create({ to: { a: 'x', b: 'y' } })).refusals).toMatchObject([
    { code: 'member-unknown', pointer: '/record/to/b' },
  ])
})

test('a recursive schema is strict all the way down', async () => {
  const node = z.object({
    name: z.string(),
    get children() {
      return z.array(node).optional()
    },
  })
  const { refusals } = await on(node).create({
    name: 'a',
    children: [{ name: 'b', children: [{ name: 'c', nmae: 1 }] }],
  })
  expect(refusals).toMatchObject([{ pointer: '/record/children/0/children/0/nmae' }])
})

test('__proto__ and constructor are ordinary field names', async () => {
  const { create, update } = on(
    z.object({ constructor: z.string().optional(), counts: z.record(z.string(), z.number()) }),
  )
  const counts = JSON.parse('{"__proto__":1,"constructor":2}')
  const entries = (result) => Object.entries(result.record.counts).sort()
  expect(entries(await create({ counts }))).toEqual([
    ['__proto__', 1],
    ['constructor', 2],
  ])
  expect(entries(await update({ counts }, { counts: { z: 3 } }))).toHaveLength(3)
  expect((await create({ counts: JSON.parse('{"__proto__":"x"}') })).refusals).toMatchObject([
    { pointer: '/record/counts/__proto__' },
  ])
  expect((await create(JSON.parse('{"counts":{},"__proto__":{}}'))).refusals).toMatchObject([
    { code: 'member-unknown' },
  ])
})

test('a patch does not run a transform again on the fields that it leaves alone', async () => {
  const { update } = on(z.object({ a: z.string().overwrite((text) => `${text}!`), b: z.string() }))
  expect((await update({ a: 'x!', b: '' }, { b: 'y' })).record).toMatchObject({ a: 'x!', b: 'y' })
})

test('a stored field that the schema no longer has is kept until a patch removes it', async () => {
  const { update } = on(z.strictObject({ a: z.string() }))
  expect((await update({ a: 'x', old: 1 }, { a: 'y' })).record).toMatchObject({ old: 1 })
  expect((await update({ a: 'x', old: 1 }, { old: null })).record).not.toHaveProperty('old')
})

test('null in a patch makes a nullable field null', async () => {
  const { update } = on(
    z.object({ a: z.string().nullable(), b: z.object({ c: z.number().nullable() }), d: z.string().nullish() }),
  )
  const stored = { a: 'x', b: { c: 1 }, d: 'y' }
  expect(await update(stored, { a: null, b: { c: null }, d: null })).toEqual({
    refusals: [],
    record: { id: 'a', revision: 2, a: null, b: { c: null } },
  })
})

test('an asynchronous refinement is awaited', async () => {
  const { create } = on(z.object({ a: z.string().refine(async (text) => text !== 'bad') }))
  expect((await create({ a: 'bad' })).refusals).toHaveLength(1)
  expect((await create({ a: 'good' })).refusals).toEqual([])
})

test("an open record cannot be given Waybill's own members", async () => {
  expect((await on(z.looseObject({})).create({ revision: 9 })).refusals).toMatchObject([
    { code: 'member-unknown', pointer: '/record/revision' },
  ])
})

test('of 10,000 records with one unique key, the first keeps it and every other is refused', async () => {
  const things = defineCollection({
    name: 'things',
    subject: 'thing',
    schema: z.object({ key: z.string() }),
    unique: ['key'],
  })
  const commands = Array.from({ length: 10_000 }, (_, n) => ({
    kind: 'thing.create',
    id: `t${9999 - n}`,
    record: { key: 'same' },
  }))
  const { answer } = await applyInMemory(
    defineApp({ name: 'shed', version: '1.0.0', collections: [things] }),
    {},
    envelope(commands),
  )
  expect(answer.results.filter(({ ok }) => ok)).toMatchObject([{ index: 0 }])
  expect(answer.results[1].refusals).toMatchObject([
    { code: 'unique-violation', pointer: '/record/key', data: { id: 't9999' } },
  ])
})
