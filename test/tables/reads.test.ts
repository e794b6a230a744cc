import { existsSync } from 'node:fs'
import fc from 'fast-check'
import { beforeAll, describe, expect, test } from 'vitest'
import { applyInMemory, defineApp, defineTable } from 'waybill'
import { openStore } from 'waybill/store'
import * as z from 'zod'
import { rendered } from '../../src/engine/tables/port.ts'
import { Rows } from '../../src/engine/tables/rows.ts'
import { pagesOf } from '../../src/engine/tables/selects.ts'
import { filtersOf, passes } from '../../src/processor/selection.ts'
import { newFile, open } from '../support/operations.ts'
import { engines, type Plain } from './databases.ts'

const schema = z.object({ rank: z.int().optional(), word: z.string().optional() })
const appOn = (table: ReturnType<Plain['table']>, more: object = {}) =>
  defineApp({
    name: 'store',
    version: '1.0.0',
    collections: [defineTable({ name: 'items', subject: 'item', table, key: 'id', schema, ...more })],
  })

describe.each(engines)('$name', ({ create, engine }) => {
  let plain: Plain
  let items: Awaited<ReturnType<typeof open>>
  const words = ["it's", 'a\\b', '100%', 'É', 'a', 'A', '\x01\x01']
  const rows = Array.from({ length: 40 }, (_, at) => ({
    id: String(at + 1),
    ...(at % 5 > 0 && { rank: (at * 7) % 6 }),
    ...(at % 8 < 7 && { word: words[at % 8] }),
  }))
  beforeAll(async () => {
    plain = await create()
    const values = rows.map(
      ({ id, rank = null, word }) => `(${id}, ${rank}, ${word ? `'${word.replace("'", "''")}'` : null})`,
    )
    await plain.run(`CREATE TABLE @item (id integer PRIMARY KEY, rank integer, word text ${engine === 'sqlite' ? 'COLLATE NOCASE' : ''});
      INSERT INTO @item VALUES ${values}`)
    items = await open(appOn(plain.table('item')), { store: plain.location })
  })

  test('any filter and order, paged at any size, gives what a hosted collection would', async () => {
    const value = { rank: fc.option(fc.integer({ min: 0, max: 6 })), word: fc.option(fc.constantFrom(...words)) }
    const conditions = (one: fc.Arbitrary<unknown>, more: object) =>
      fc.record({ eq: one, ne: one, in: fc.array(one), ...more }, { requiredKeys: [] })
    const single = (all: fc.Arbitrary<object>) =>
      all
        .chain((each) => fc.subarray(Object.entries(each), { maxLength: Math.min(1, Object.keys(each).length) }))
        .map(Object.fromEntries)
    const where = fc.record({
      rank: single(conditions(value.rank, { gt: fc.constantFrom(1, 2.5, -1), lte: fc.constantFrom(3, 1e12) })),
      word: single(conditions(value.word, { contains: fc.constantFrom('%', '\\', 'a', "'") })),
    })
    const order = fc.constantFrom('id', '-id', 'rank', '-rank')
    await fc.assert(
      fc.asyncProperty(where, order, fc.integer({ min: 3, max: 12 }), async (where, order, limit) => {
        const expected = rows.filter((row) => passes(row, filtersOf(where)))
        if (order.endsWith('rank')) expected.sort((a, b) => (a.rank ?? -1) - (b.rank ?? -1))
        if (order[0] === '-') expected.reverse()
        const found = []
        for (let cursor: string | undefined, more = true; more; more = cursor !== undefined) {
          const page = await items.data('item.list', { where, order, limit, count: true, ...(cursor && { cursor }) })
          expect(page.count).toBe(expected.length)
          found.push(...page.items)
          cursor = page.next ?? undefined
        }
        expect(found.map(({ hash: _, ...row }) => row)).toEqual(expected)
      }),
      { numRuns: 60 },
    )
  })

  test('a search looks in the fields and not in the hash', async () => {
    expect(await items.data('item.list', { search: 'é', count: true, limit: 2 })).toMatchObject({
      items: [{ id: '4' }, { id: '12' }],
      count: 5,
    })
    expect((await items.data('item.list', { search: 'c' })).items).toEqual([])
  })

  test.each(['01', '1.0', ' 1', 'abc', '1 OR 1=1', '99999999999', '9'.repeat(30), ''])(
    'the id "%s" names no row',
    async (id) => {
      expect(await items.error('item.show', { id })).toMatchObject({ code: 'record-missing' })
    },
  )

  test('a page far into a table is found through its indexes', async () => {
    await plain.run(`CREATE TABLE @big (id integer PRIMARY KEY, rank integer, word text); CREATE INDEX by_rank ON @big (rank, id);
      INSERT INTO @big (id, rank) WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
      SELECT i, nullif(i % 1000, 0) FROM n; ANALYZE @big`)
    const model = appOn(plain.table('big'))['~model']
    const store = await openStore(plain.location)
    const table = await store.withTables?.('default', 'read', async (_, access) =>
      new Rows(model, access, undefined).table(model.definition.collections[0]),
    )
    await store.close()
    const selections = ['id', 'rank'].flatMap((field) =>
      [false, true].map((descending) => ({
        filters: [],
        order: { field, descending },
        after: { value: 500, id: '10500' },
        limit: 51,
      })),
    )
    for (const page of selections.flatMap((selection) => pagesOf(table, selection, []))) {
      const plan = JSON.stringify(
        await plain.rows(`EXPLAIN ${engine === 'sqlite' ? 'QUERY PLAN ' : ''}${rendered(page(51), String)}`),
      )
      expect(plan).toMatch(/SEARCH|Index Cond/)
      if (!/IS NULL/.test(plan)) expect(plan).not.toMatch(/SCAN|TEMP B-TREE|Seq Scan|Sort/)
    }
  })

  test.each([
    ['a table that is not there', { table: 'nowhere' }, /no table "nowhere"/],
    ['a column that is not there', { schema: z.object({ wort: z.string() }) }, /no column "wort". Name "word"/],
    ['a key that is not unique', { key: 'rank' }, /no primary or unique key on "rank"/],
  ])('%s is a fault of configuration that says so', async (_, more, message) => {
    const { error } = await open(appOn(plain.table('item'), more), { store: plain.location })
    expect(await error('item.list')).toMatchObject({ code: 'configuration', message: expect.stringMatching(message) })
  })

  test('a table has no write kind unless it names one', async () => {
    expect(await items.error('item.update', { commands: [{ id: '1', patch: {} }] })).toMatchObject({ code: 'usage' })
    expect((await items.send({ kind: 'item.delete', id: '1', expectedHash: '' })).results).toMatchObject([
      { refusals: [{ code: 'kind-unknown' }] },
    ])
  })

  test('a value that the schema would refuse does not freeze the rest of its row', async () => {
    const strict = z.object({ rank: z.int().max(0).optional(), word: z.string().max(3).optional() })
    const { send, data } = await open(appOn(plain.table('item'), { schema: strict, kinds: { update: true } }), {
      store: plain.location,
    })
    const { hash } = await data('item.show', { id: '2' })
    const passed = async (patch: object) =>
      (await send({ kind: 'item.update', id: '2', expectedHash: hash, patch }, { mode: 'dryRun' })).ok
    expect([await passed({ word: 'ok' }), await passed({ word: 'too long' }), await passed({ rank: 5 })]).toEqual([
      true,
      false,
      false,
    ])
  })
})

test('a mistyped path does not become a new database', async () => {
  const store = newFile()
  const { error } = await open(appOn('item', { kinds: { create: true } }), { store })
  expect(await error('item.create', { commands: [{ record: {} }] })).toMatchObject({ code: 'store-unavailable' })
  expect(existsSync(store)).toBe(false)
})

test('in memory, a row is guarded by its hash too', async () => {
  const app = appOn('item', { kinds: { update: true } })
  const apply = (expectedHash: string) =>
    applyInMemory(
      app,
      { items: [{ id: '1', hash: 'h', rank: 1 }] },
      { kind: 'item.update', id: '1', expectedHash, patch: { rank: 2 } },
    )
  expect((await apply('other')).answer.ok).toBe(false)
  expect((await apply('h')).records.items).toMatchObject([{ id: '1', rank: 2 }])
})
