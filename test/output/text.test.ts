import fc from 'fast-check'
import stringWidth from 'string-width'
import { expect, test } from 'vitest'
import { defineCli, defineCliCommand, defineFormat } from 'waybill/output'
import * as z from 'zod'
import { runInProcess } from './in-process.ts'

const anything = defineFormat({ address: 'any.thing', schema: z.unknown() })

async function shown(data: unknown, setting?: Parameters<typeof runInProcess>[2], more = {}) {
  const show = defineCliCommand({
    name: 'show',
    description: '',
    formats: [anything],
    run: ({ result }) => result(anything, data),
  })
  const cli = defineCli({ name: 'tool', version: '1.0.0', commands: [{ ...show, ...more }] })
  return (await runInProcess(cli, ['show'], setting)).stdout
}

const plain = { NO_COLOR: '1' }

test('a list of objects is a table, aligned by what each character takes', async () => {
  expect(
    await shown([
      { id: 'a', dueAt: '東京', size: 5 },
      { id: 'bb', size: 100, tags: ['x', 'y'] },
    ]),
  ).toBe('ID  DUE AT  SIZE  TAGS\na   東京       5  -\nbb  -        100  x, y\n')
})

test('an object is its details, with nested data below its name', async () => {
  expect(await shown({ id: 'a', notes: 'one\ntwo', owner: { name: 'b' }, items: [{ n: 1 }] })).toBe(
    'id     a\nnotes  one\n       two\nowner\n  name  b\nitems\n  N\n  1\n',
  )
})

test('an empty list says so, and plain values are one a line', async () => {
  expect([await shown([]), await shown([1, 'a']), await shown(3)]).toEqual(['None.\n', '1\na\n', '3\n'])
})

test('a table fits its terminal, whatever it holds', async () => {
  const cell = fc.string({ unit: fc.constantFrom('a', ' ', '東', '👩‍👩‍👧', 'é', '\n'), maxLength: 60, size: 'max' })
  const rows = fc.array(fc.record({ title: cell, notes: cell, more: cell }), { minLength: 1, maxLength: 3 })
  await fc.assert(
    fc.asyncProperty(rows, fc.integer({ min: 20, max: 100 }), async (table, columns) => {
      const lines = (await shown(table, { columns })).split('\n')
      expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThanOrEqual(columns)
    }),
    { numRuns: 50 },
  )
})

test('an id is never cut, a column that is left out is named, and a pipe gets everything', async () => {
  const row = { id: 'task:01JQ8ZK3V5X7Y9A1B3C5D7E9F1', title: 'x'.repeat(200), notes: 'y'.repeat(30) }
  expect((await shown([row], { columns: 50, env: plain })).split('\n').slice(2)).toEqual([
    `${row.id}  ${'x'.repeat(16)}…`,
    'Not shown: notes',
    '',
  ])
  expect(await shown([row])).toContain(`${row.title}  ${row.notes}`)
})

test('there is colour only on a terminal, and never with NO_COLOR', async () => {
  const settings = [{ columns: 80 }, { columns: 80, env: plain }, { columns: 80, env: { TERM: 'dumb' } }, {}]
  const texts = await Promise.all(settings.map((setting) => shown({ a: 1 }, setting)))
  expect(texts.map((text) => text.includes('\u001b['))).toEqual([true, false, false, false])
})

test('control characters never reach the terminal, in any view', async () => {
  const evil = 'a\u001b[2J\u009b\r\u202eb'
  const escaped = String.raw`a\u001b[2J\u009b\r\u202eb`
  expect(await shown({ [evil]: evil })).toBe(`${escaped}  ${escaped}\n`)
  expect(await shown([{ a: evil }])).toBe(`A\n${escaped}\n`)
  expect(await shown(1, {}, { text: () => [evil, { line: [evil] }] })).toBe(`${escaped}\n${escaped}\n`)
})

test('a line encoding keeps one record on one line', async () => {
  const ids = defineFormat({ address: 'a.id_list', schema: z.array(z.string()), lines: (all) => all })
  const run = () => ({ ok: true, format: ids.address, data: ['a\nb', 'c\td'] })
  expect(await shown(0, {}, { formats: [ids], run })).toBe('a\\nb\nc\td\n')
})
