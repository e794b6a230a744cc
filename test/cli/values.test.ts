import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'better-sqlite3'
import { describe, expect, test } from 'vitest'
import { defineApp, defineTable, openApp } from 'waybill'
import * as z from 'zod'
import vet from './pets.ts'
import { userOfApp } from './shell.ts'

async function created(flags: string) {
  const answer = await userOfApp(vet).data(`pet create ${flags}`)
  return answer.results?.[0].result ?? answer
}

describe('a field that takes any JSON', () => {
  test.each([
    ['--prefs {"x":"1"}', { prefs: { x: '1' } }],
    ['--prefs 1', { prefs: 1 }],
    ['--prefs "1"', { prefs: '1' }],
    ['--prefs null', { prefs: null }],
    ['--prefs plain', { prefs: 'plain' }],
    ['--set prefs.y=1 --set prefs.z.a="1"', { prefs: { y: 1, z: { a: '1' } } }],
    ['--visits ["1",2]', { visits: ['1', 2] }],
    ['--set visits={"x":1} --set visits=2', { visits: [{ x: 1 }, 2] }],
    ['--name {"x":1}', { name: '{"x":1}' }],
    ['--prefs {x:1}', { code: 'usage' }],
    ['--set prefs.y=[1,', { code: 'usage' }],
  ])('%s gives %j', async (flags, record) => {
    expect(await created(`--weight 1 ${flags}`)).toMatchObject(record)
  })

  test('keeps its other members through an update', async () => {
    const { data } = userOfApp(vet)
    await data('pet create --id rex --weight 1 --prefs {"a":true}')
    await data('pet update rex@1 --prefs {"x":1}')
    await data('pet update rex@2 --set prefs.y=1')
    expect((await data('pet show rex')).prefs).toEqual({ a: true, x: 1, y: 1 })
  })
})

describe('null', () => {
  test.each([
    ['--weight null', { weight: null }],
    ['--set weight=null --name null', { weight: null, name: 'null' }],
    ['--clear weight --clear chip --clear tags', { weight: null, chip: null, tags: null }],
    ['--weight 1 --chip "null" --set tags=["null"]', { chip: 'null', tags: ['null'] }],
    [
      '--weight 1 --chip null',
      { code: 'usage', message: expect.stringMatching(/--clear chip .* --set 'chip="null"'/) },
    ],
    ['--weight 1 --tags null', { code: 'usage', message: expect.stringContaining('--clear tags') }],
    ['--name Rex', { code: 'schema-invalid', message: expect.stringContaining('To give null, add --clear weight.') }],
  ])('on create, %s gives %j', async (flags, record) => {
    expect(await created(flags)).toMatchObject(record)
  })

  test('an upsert takes --clear', async () => {
    const { results } = await userOfApp(vet).data('pet upsert rex@null --clear weight')
    expect(results[0].result.weight).toBe(null)
  })
})

test.each(['127.0.0.1:37235', 'localhost:8787', 'api.example.com:443/api', '[::1]:80', 'localhost'])(
  'the store %s is refused, and makes no file',
  async (store) => {
    const { data, folder } = userOfApp(vet)
    expect((await data(`pet create --weight 1 --store ${store}`)).message).toContain(`Did you mean http://${store}?`)
    expect(readdirSync(folder)).toEqual([])
  },
)

describe('text', () => {
  test('says what was erased, in the answer, the history and a retry', async () => {
    const { text } = userOfApp(vet)
    const create = 'pet create --id rex --weight 1 --hash abc --operation-id operation-1'
    expect((await text(`${create} --dry-run`)).stdout).toContain('+ hash: "abc"')
    expect((await text(create)).stdout).toContain('rex at revision 1')
    expect((await text('erase pets rex')).stdout).toMatch(/^Erased pets\/rex from the store, 1 change, 1 answer/)
    expect((await text('history pets rex')).stdout).toMatch(/^(- pets\/rex {2}erased, tx \d+\n)+$/)
    expect((await text(create)).stdout).toContain('Already applied. Its answer is no longer kept.')
  })

  test('gives one line for a failed delivery', async () => {
    const { text } = userOfApp(vet)
    await text('pet call')
    expect((await text('effect work')).stderr).toBe('Not delivered: The mail server is away.\n')
  })
})

test('a field named hash is never taken for the guard', async () => {
  const { data, folder } = userOfApp(vet)
  await data('pet create --id rex --weight 1 --hash abc')
  const host = await openApp(vet, { store: join(folder, '.vet/store.db') })
  const changed = await host.client().change('pet', 'rex', 'pet.update', () => ({ patch: { prefs: { any: [1] } } }))
  await host.close()
  expect(changed).toMatchObject({ data: { revision: 2 } })
})

test("a table's own column named revision is never taken for the guard", async () => {
  const schema = z.object({ title: z.string(), revision: z.int() })
  const docs = defineTable({ name: 'docs', subject: 'doc', table: 'doc', key: 'id', schema, kinds: { update: true } })
  const app = defineApp({ name: 'docs', version: '1.0.0', collections: [docs] })
  const { text, data, folder } = userOfApp(app)
  const store = join(folder, 'docs.db')
  new Database(store)
    .exec(
      "CREATE TABLE doc (id integer PRIMARY KEY, title text NOT NULL, revision integer NOT NULL); INSERT INTO doc VALUES (1, 'A', 7)",
    )
    .close()
  const setting = { env: { DOCS_STORE: store } }
  const update = `doc update 1@${(await data('doc show 1', setting)).hash} --revision 8`
  expect((await text(`${update} --dry-run`, setting)).stdout).toContain('updated\n    - revision: 7\n    + revision: 8')
  expect((await text(update, setting)).stdout).toContain('Applied doc.update: 1.')
  expect((await data('doc update 1@8 --title B', setting)).message).toContain('Write ID@HASH')
  expect((await text('erase docs 1', setting)).stdout).toContain('The row in its table is left as it is.')

  const host = await openApp(app, { store })
  const changed = await host
    .client()
    .change('doc', '1', 'doc.update', ({ revision }) => ({ patch: { revision: revision + 1 } }))
  await host.close()
  expect(changed).toMatchObject({ data: { revision: 9 } })
})
