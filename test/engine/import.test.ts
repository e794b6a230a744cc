import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { defineApp, defineCollection, digestOf } from 'waybill'
import * as z from 'zod'
import house from '../../examples/house/app.ts'
import tasks from '../../examples/tasks/app.ts'
import { create, open, remove } from '../support/operations.ts'
import { stores } from '../support/stores.ts'

const lines = (...records: object[]) => records.map((record) => JSON.stringify(record)).join('\n')
const records = [
  { id: 'a', title: 'One {"\\} 😀', parent: 'b', status: 'done' },
  { id: 'b', title: 'Two]', revision: 7 },
]

describe.each(stores)('$name', ({ location }) => {
  const fresh = async () => open(tasks, { store: await location() })

  test('it keeps ids, revisions and managed fields, allows forward references, and is safe to run again', async () => {
    const opened = await fresh()
    const file = lines(...records, { title: 'no id' }, { title: 'no id' })
    expect(await opened.import('tasks', file)).toMatchObject({ tx: 1, data: { imported: 4, unchanged: 0 } })
    const all = await opened.all('tasks')
    expect(all.slice(0, 2)).toMatchObject(records)
    expect(await opened.import('tasks', file)).toMatchObject({ tx: undefined, data: { imported: 0, unchanged: 4 } })
    expect(await opened.all('tasks')).toEqual(all)
  })

  test('a bad record in a later chunk leaves nothing of the earlier ones', async () => {
    const opened = await fresh()
    const good = Array.from({ length: 2500 }, (_, n) => ({ id: `t${n}`, title: 'x', parent: `t${2499 - n}` }))
    expect(await opened.import('tasks', lines(...good, { id: 'z', title: 'x', parent: 'nobody' }))).toMatchObject({
      error: { code: 'ref-missing', metadata: { line: 2501 } },
    })
    expect([await opened.all('tasks'), (await opened.data('log')).items]).toEqual([[], []])
    expect(await opened.import('tasks', lines(...good))).toMatchObject({ data: { imported: 2500 } })
    expect((await opened.data('task.list', { where: { parent: 't7' } })).items).toMatchObject([{ id: 't2492' }])
  })
})

test('every way of saving the same records gives the same store, however the bytes arrive', async () => {
  const clean = await open(tasks)
  await clean.import('tasks', lines(...records))
  const wanted = await clean.all('tasks')
  const exported = wanted.map((data) => ({ format: 'task.summary', version: 1, data }))
  const files = [lines(...records), lines(...exported), JSON.stringify(records), JSON.stringify(exported, null, 2)]
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...files),
      fc.constantFrom('', '\uFEFF'),
      fc.constantFrom('\n', '\r\n', '\n\n \t\n', '\r'),
      fc.integer({ min: 1, max: 40 }),
      async (file, mark, ending, chunk) => {
        const opened = await open(tasks)
        await opened.import('tasks', mark + `${file}\n`.replaceAll('\n', ending), { chunk })
        expect(await opened.all('tasks')).toEqual(wanted)
      },
    ),
    { numRuns: 30 },
  )
})

test.each([
  ['{"id":"x","titel":"x"}', 'member-unknown', 'Did you mean "title"'],
  ['{"id":7,"title":"x"}', 'schema-invalid', '"id"'],
  ['{"id":"x","title":"x","title":"y"}', 'json-invalid', 'given twice'],
  ['{"id":"x","title":"x"', 'json-invalid', 'not closed'],
  ['{"id":"x","title":"x\n"}', 'json-invalid', 'not closed'],
  ['title,priority', 'json-invalid', 'one JSON object a line'],
  ['{"id":"first","title":"x"}', 'id-duplicate', 'on line 1 too'],
  ['{"id":"kept","title":"changed"}', 'id-duplicate', 'with other content'],
  ['{"id":"x","title":"x","dependsOn":["x"]}', 'tasks:dependency-cycle', 'cannot depend on itself'],
  ['{"format":"note.summary","version":1,"data":{}}', 'schema-invalid', 'and not task.summary'],
])('%s is refused as %s, with its line, and nothing is imported', async (bad, code, cause) => {
  const opened = await open(tasks)
  await opened.must(create('kept'))
  const { error } = await opened.import('tasks', `{"id":"first","title":"x"}\n\n${bad}\n`)
  expect(error).toMatchObject({ code, message: expect.stringMatching(/^Line 3: /) })
  expect(error.message).toContain(cause)
  expect(await opened.all('tasks')).toHaveLength(1)
})

test('UTF-16 is named, a cut-off array is refused, and an endless record is refused at the limit', async () => {
  const opened = await open(tasks)
  expect((await opened.import('tasks', Buffer.from('\uFEFF{}', 'utf16le'))).error.message).toContain('UTF-16')
  expect((await opened.import('tasks', '[{"title":"x"},')).error.message).toContain('array is not closed')
  async function* source() {
    yield Buffer.from('{"title":"')
    for (;;) yield Buffer.alloc(65_536, 'x')
  }
  expect((await opened.error('import', { collection: 'tasks' }, undefined, { source: source() })).code).toBe(
    'too-large',
  )
})

test('it keeps timestamps, and checks unique keys', async () => {
  const notes = defineCollection({
    name: 'notes',
    subject: 'note',
    schema: z.object({ slug: z.string() }),
    timestamps: true,
    unique: ['slug'],
  })
  const opened = await open(defineApp({ name: 'notes', version: '1.0.0', collections: [notes] }))
  const note = { id: 'a', slug: 'a', createdAt: '2020-01-01T00:00:00Z', updatedAt: '2021-01-01T00:00:00Z' }
  await opened.import('notes', lines(note))
  expect(await opened.all('notes')).toEqual([{ ...note, revision: 1 }])
  expect((await opened.import('notes', lines({ id: 'b', slug: 'a' }))).error.code).toBe('unique-violation')
})

test('it runs the rules, and its version is the hash of its commit', async () => {
  const opened = await open(house)
  const wall = {
    id: 'w',
    category: 'wall',
    name: 'w',
    profile: [
      [0, 0],
      [100, 0],
    ],
  }
  const window = { id: 'o', category: 'window', name: 'o', host: 'w', along: 500, width: 10 }
  expect((await opened.import('elements', lines(window, wall))).error).toMatchObject({
    code: 'opening-fit',
    metadata: { line: 1 },
  })
  await opened.import('elements', lines({ ...window, along: 50 }, wall))
  const [{ parent, tx, time, person, version }] = (await opened.data('log')).items
  expect(version).toBe(
    digestOf({
      parent,
      tx,
      time,
      author: person,
      changes: [
        ['elements', 'o', 1],
        ['elements', 'w', 1],
      ],
    }),
  )
})

test('a revision never goes back for an id that was deleted, and a dry run keeps nothing', async () => {
  const opened = await open(tasks)
  await opened.must(create('a'))
  await opened.must(remove('a', 1))
  const file = lines({ id: 'a', revision: 1, title: 'x' })
  expect(await opened.import('tasks', file, { dryRun: true })).toMatchObject({ data: { imported: 1, dryRun: true } })
  expect(await opened.all('tasks')).toEqual([])
  await opened.import('tasks', file)
  expect(await opened.all('tasks')).toMatchObject([{ revision: 3 }])
})

test('in an array on one line, a bad record is named by its number', async () => {
  const { error } = await (await open(tasks)).import('tasks', '[{"title":"a"},{"title":"b"},{"title":3}]')
  expect(error.message).toMatch(/^Line 1, record 3: /)
})
