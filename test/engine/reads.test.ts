import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { defineApp, defineCollection } from 'waybill'
import { openStore } from 'waybill/store'
import * as z from 'zod'
import tasks from '../../examples/tasks/app.ts'
import { create, newFile, open, remove } from '../support/operations.ts'
import { stores } from '../support/stores.ts'

const schema = z.object({
  n: z.number().optional(),
  s: z.string().nullish(),
  e: z.enum(['x', 'y']),
  tags: z.array(z.string()),
})
const appWith = (indexes) =>
  defineApp({
    name: 'shed',
    version: '1.0.0',
    collections: [defineCollection({ name: 'things', subject: 'thing', schema, indexes })],
  })

const long = 'l'.repeat(400)
const text = fc.constantFrom(
  '',
  'a',
  'a\0',
  'a\x01',
  'a\x02b',
  'ab',
  'B',
  '\uffff',
  '😀',
  `${long}a`,
  `${long}b`,
  `${long}c`,
  `${long}d`,
  'l'.repeat(344),
  'm',
)
const number = fc.constantFrom(-1e300, -2, -0.5, 0, 1e-9, 1, 2, 10)
const tag = fc.constantFrom('p', 'q', 'r')
const thing = fc.record(
  { n: number, s: fc.option(text), e: fc.constantFrom('x', 'y'), tags: fc.array(tag, { maxLength: 3 }) },
  { requiredKeys: ['e', 'tags'] },
)
const records = fc
  .sample(thing, 80)
  .map((fields, n) => ({ id: `${['a', '\uffff', '😀'][n % 3]}${n}`, revision: 1, ...fields }))

const conditions = (value) =>
  fc.oneof(
    fc.option(value),
    fc.record({ in: fc.array(fc.option(value), { maxLength: 3 }) }),
    fc.record({ ne: value }),
    fc.record({ gt: value, lte: value }, { requiredKeys: [] }),
    fc.record({ gte: value, lt: value }, { requiredKeys: [] }),
  )
const filter = fc.oneof(
  fc.record({ id: conditions(fc.constantFrom(...records.map(({ id }) => id))) }),
  fc.record({ n: conditions(number) }),
  fc.record({ s: fc.oneof(conditions(text), fc.record({ contains: text })) }),
  fc.record({ e: fc.constantFrom('x', 'y', { in: ['x', 'y'] }) }),
  fc.record({ tags: fc.record({ contains: tag }) }),
)
const read = fc.record({
  where: fc.array(filter, { maxLength: 2 }).map((filters) => Object.assign({}, ...filters)),
  order: fc.constantFrom('id', '-id', 'n', '-n', 's', '-s', 'e'),
  limit: fc.integer({ min: 3, max: 30 }),
})

const compare = (a, b) =>
  a === null || b === null
    ? (a !== null) - (b !== null)
    : typeof a === 'string'
      ? Buffer.compare(Buffer.from(a), Buffer.from(b))
      : a - b
const meets = {
  in: (value, wanted) => wanted.includes(value),
  ne: (value, wanted) => value !== wanted,
  contains: (value, wanted) => value?.includes(wanted),
  gt: (value, wanted) => value !== null && compare(value, wanted) > 0,
  gte: (value, wanted) => value !== null && compare(value, wanted) >= 0,
  lt: (value, wanted) => value !== null && compare(value, wanted) < 0,
  lte: (value, wanted) => value !== null && compare(value, wanted) <= 0,
}

function expected({ where, order }) {
  const field = order.replace('-', '')
  const matches = records.filter((record) =>
    Object.entries(where).every(([key, wanted]) => {
      const value = record[key] ?? null
      return wanted && typeof wanted === 'object'
        ? Object.entries(wanted).every(([name, each]) => meets[name](value, each))
        : value === wanted
    }),
  )
  const ids = matches
    .sort((a, b) => compare(a[field] ?? null, b[field] ?? null) || compare(a.id, b.id))
    .map(({ id }) => id)
  return order.startsWith('-') ? ids.reverse() : ids
}

describe.each(stores)('$name', ({ location }) => {
  test.each([
    ['no index', [], 30],
    ['single indexes', ['n', 's', 'e', 'tags'], 150],
    [
      'compound indexes',
      [
        ['e', 'n'],
        ['e', 's'],
        ['tags', 's'],
        ['n', 'tags'],
      ],
      150,
    ],
  ])('with %s, pages and counts are those of a plain filter and sort', async (_, indexes, numRuns) => {
    const opened = await open(appWith(indexes), { store: await location() })
    await opened.import('things', JSON.stringify(records))
    await fc.assert(
      fc.asyncProperty(read, async (asked) => {
        let page = await opened.data('thing.list', { ...asked, count: true })
        const { count } = page
        const items = [...page.items]
        while (page.next) {
          page = await opened.data('thing.list', { ...asked, cursor: page.next })
          items.push(...page.items)
        }
        expect([items.map(({ id }) => id), count]).toEqual([expected(asked), expected(asked).length])
      }),
      { numRuns },
    )
  })
})

test('a page, a query and a write read a few rows of 5,000, and no more', async () => {
  const store = await openStore(newFile())
  let rows = 0
  for (const method of ['read', 'write']) {
    const original = store[method].bind(store)
    store[method] = (...args) =>
      original(...args.slice(0, -1), (snapshot) => {
        const scan = (asked) => snapshot.scan(asked).then((page) => page.filter(() => ++rows))
        return args.at(-1)(
          new Proxy(snapshot, {
            get: (target, key) => (key === 'scan' ? scan : (target[key]?.bind?.(target) ?? target[key])),
          }),
        )
      })
  }
  const { must, data } = await open(tasks, { store })
  await must(Array.from({ length: 5000 }, (_, n) => create(`t${n}`, { priority: n % 5, labels: [`l${n % 1000}`] })))
  const rowsFor = async (work: Promise<unknown>) => {
    rows = 0
    await work
    return rows
  }
  expect(await data('task.list')).toMatchObject({ items: { length: 50 }, next: expect.any(String) })
  expect(await rowsFor(data('task.list', { where: { status: 'open' }, order: '-priority' }))).toBe(51)
  expect(await rowsFor(data('task.list', { where: { status: 'open', labels: { contains: 'l7' } } }))).toBe(5)
  expect(await rowsFor(data('task.ready', { limit: 5 }))).toBeLessThan(100)
  expect(await rowsFor(must([{ kind: 'task.finish', id: 't1', expectedRevision: 1 }, remove('t2', 1)]))).toBe(0)
})

test.each([
  [{ where: { stauts: 'open' } }, 'usage', 'Did you mean "status"'],
  [{ where: { status: 'opne' } }, 'usage', 'Expected one of'],
  [{ where: { priority: { over: 1 } } }, 'usage', 'not a known member'],
  [{ order: 'priorty' }, 'usage', 'Did you mean "priority"'],
  [{ cursor: 'nonsense' }, 'usage', 'not a cursor'],
  [{ limit: 1001 }, 'too-large', 'at most 1000'],
])('a read that cannot be what was meant is refused: %j', async (input, code, cause) => {
  expect(await (await open(tasks)).error('task.list', input)).toMatchObject({
    code,
    message: expect.stringContaining(cause),
  })
})

test('a search ignores case, no match is a "no", and chosen fields have a format of their own', async () => {
  const { host, must } = await open(tasks)
  await must([create('a', { labels: ['Urgent'] }), create('b')])
  expect(await host.call('task.list', { search: 'URG', fields: ['title'] })).toMatchObject({
    format: 'task.excerpt_list',
    negative: false,
  })
  expect((await host.call('task.list', { search: 'URG', fields: ['title'] })).data.items).toEqual([
    { id: 'a', revision: 1, title: 'a' },
  ])
  expect(await host.call('task.list', { search: 'zzz' })).toMatchObject({ ok: true, negative: true })
})
