import { mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { defineApp, defineCommand } from 'waybill'
import * as z from 'zod'
import claims from '../../examples/claims/app.ts'
import house from '../../examples/house/app.ts'
import tasks, { tasks as collection } from '../../examples/tasks/app.ts'
import { withoutPassword } from '../../src/surfaces/cli/app/advice.ts'
import { stores } from '../support/stores.ts'
import awkward from './awkward.ts'
import { manyTasks, userOfApp } from './shell.ts'

describe('list', () => {
  const { data, json, text } = userOfApp(tasks)
  const records = [
    { id: 'a', title: 'Write docs', priority: 0, labels: ['x', 'y'], pinned: true },
    { id: 'b', title: 'null', priority: 2, labels: ['y'], parent: 'a' },
    { id: 'c', title: 'a=b', priority: 4, dependsOn: ['a'], status: 'done' },
  ]
  beforeAll(() => data('import tasks -', { stdin: JSON.stringify(records) }))

  test.each([
    ['--where status=open', 'ab'],
    ['--where priority>=2', 'bc'],
    ['--where priority>0 --where priority<4', 'b'],
    ['--where priority!=2', 'ac'],
    ['--where priority=0 --where priority=4', 'ac'],
    ['--where labels=y', 'ab'],
    ['--where depends-on=a', 'c'],
    ['--where title~docs', 'a'],
    ['--where title=a=b', 'c'],
    ['--where pinned=true', 'a'],
    ['--where parent=null', 'ac'],
    ['--where parent!=null', 'b'],
    ['--where {"title":"null"}', 'b'],
    ['--search DOCS', 'a'],
    ['--order -priority --limit 2', 'cb'],
  ])('%s gives %s', async (flags, ids) => {
    expect((await data(`task list -l ${flags}`)).join('')).toBe(ids)
  })

  test.each([
    '--where titel=x',
    '--where priority=x',
    '--where priority=',
    '--where title',
    '--where {',
    '--where labels=x --where labels=y',
    '--where __proto__=1',
    '--order nothing',
    '--fields nothing',
    '--cursor x',
    '--limit 0',
    '-l --count',
  ])('%s is a usage error', async (flags) => {
    expect(await json(`task list ${flags}`)).toMatchObject({ exit: 2, data: { code: 'usage' } })
  })

  test('--fields gives excerpts, --count a count, and a search with no match exits with 1', async () => {
    expect(await json('task list --fields title,depends-on --count --limit 1')).toMatchObject({
      format: 'task.excerpt_list',
      data: { items: [{ id: 'a', revision: 1, title: 'Write docs', dependsOn: [] }], count: 3 },
    })
    expect(await json('task list --search nothing')).toMatchObject({ exit: 1, ok: true })
  })

  test('ids are lines that can be pinned, and show takes any number of them', async () => {
    const { stdout } = await text('task list -l --format-version 1')
    expect(stdout).toBe('a\nb\nc\n')
    expect((await text('task list -l --format-version 2')).code).toBe(21)
    expect((await data('task show -', { stdin: stdout })).items).toMatchObject(records)
    expect(await json('task show -', { stdin: 'a\n' })).toMatchObject({ format: 'task.summary_list' })
    expect(await json('task show -')).toMatchObject({ exit: 0, data: { items: [] } })
    expect(await data('task show a z')).toMatchObject({ code: 'record-missing', entity_id: 'z' })
  })

  test.each(['--json', '-F json', '-F json-pretty'])(
    'with %s, --all is one result whatever the page size',
    async (flags) => {
      const [whole, paged] = [
        await text(`task list --all --count ${flags}`),
        await text(`task list --all --count --limit 1 ${flags}`),
      ]
      const timeless = (output: string) => output.replace(/"duration_ms":\d+/, '')
      expect(timeless(paged.stdout)).toBe(timeless(whole.stdout))
      expect(JSON.parse(paged.stdout).data).toMatchObject({ items: records, next: null, count: 3 })
    },
  )
})

describe('the store', () => {
  test.each(stores)('on $name, what one run writes the next reads, in its own workspace', async ({ location }) => {
    const { data } = userOfApp(tasks)
    const store = await location()
    await data('import tasks - --workspace one', { stdin: manyTasks(1001), env: { TASKS_STORE: store } })
    expect(await data(`task list -l --store ${store} --workspace one`, { env: { TASKS_STORE: 'other' } })).toHaveLength(
      1001,
    )
    expect(await data(`task list -l --store ${store}`)).toEqual([])
    expect((await data(`doctor --store ${store}`)).healthy).toBe(true)
  })

  test('the default is that of the nearest parent that has one', async () => {
    const { data, folder } = userOfApp(awkward)
    const cwd = join(folder, 'deep/down')
    mkdirSync(cwd, { recursive: true })
    await data('note create --id a')
    await data('note create --id b', { cwd, env: { ODD_NOTES_STORE: '' } })
    expect([await data('note list -l'), readdirSync(cwd), readdirSync(folder)]).toEqual([
      ['a', 'b'],
      [],
      ['.odd-notes', 'deep'],
    ])
  })

  test('doctor fails on a file that is no store, and an agent may run it', async () => {
    const { json, folder } = userOfApp(tasks)
    writeFileSync(join(folder, 'notes.txt'), 'These are not the bytes of a database. '.repeat(9))
    const { exit, data } = await json(`doctor --store ${join(folder, 'notes.txt')}`)
    expect([exit, data.checks.at(-1)]).toMatchObject([1, { name: 'store', status: 'fail' }])
    expect((await json('doctor --agent bot')).exit).toBe(0)
  })

  test.each([
    ['postgres://ada:secret@db/app?password=secret&schema=s', 'postgres://ada@db/app?schema=s'],
    ['https://secret@host/', 'https://host/'],
    ['postgress://ada:secret@db', undefined],
    ['host=db password=secret', undefined],
    ['passwords/store.db', 'passwords/store.db'],
  ])('%s is suggested as %s', (location, shown) => {
    expect(withoutPassword(location)).toBe(shown)
  })
})

describe.each([tasks, house, claims, awkward])('the built-ins of $name', (app) => {
  const { json, text } = userOfApp(app)

  test('every command has help, and none meets bad input with a fault', async () => {
    const names = Object.keys((await json('schema')).data.inputs).filter((name) => !/\.|^(serve|mcp|watch)$/.test(name))
    expect(names.length).toBeGreaterThan(25)
    for (const name of names) {
      expect((await text(`${name} --help`)).stdout).toContain(`Usage: ${app.name} ${name}`)
      for (const rest of ['', ' - -', ' __proto__', ' \u0000 \ud800', ' 1 --limit 1e999', ' x --set =']) {
        if (name === 'store copy') continue
        const { code, stderr } = await text(name + rest)
        expect([0, 1, 2], `${name}${rest}: ${stderr}`).toContain(code)
      }
    }
  })

  test('doctor passes, and prime briefs an agent on what it may use', async () => {
    expect((await json('doctor')).data.healthy).toBe(true)
    const { stdout } = await text('prime')
    expect(stdout).toMatch(/## Records[\s\S]*--operation-id[\s\S]*## Commands/)
    expect(stdout).not.toMatch(/token create|proposal accept/)
  })
})

test('schema gives a kind as an envelope holds it, and formats lists the ids', async () => {
  const { data } = userOfApp(tasks)
  expect((await data('schema task.update')).inputs['task.update'].required).toEqual(['id', 'patch', 'expectedRevision'])
  expect(await data('formats')).toContainEqual(
    expect.objectContaining({ address: 'task.id_list', encodings: ['json', 'lines'] }),
  )
})

test('a retired format warns whoever is given it, once', async () => {
  const { json, text, data } = userOfApp(awkward)
  const warnings = [{ rule_name: 'format-deprecated', message: 'note.echo is deprecated. It goes in 2.0.' }]
  expect((await json('note echo --set person=1')).warnings).toEqual(warnings)
  expect(JSON.parse((await text('note echo --set person=1 -F json --format-version 1')).stdout).warnings).toEqual(
    warnings,
  )
  expect(await data('formats')).toContainEqual(expect.objectContaining({ address: 'note.echo', deprecated: [1] }))
})

test('a mistake in the definition is a coded error, in the form that was asked for', async () => {
  const app = defineApp({
    name: 'bad',
    version: '1.0.0',
    collections: [collection],
    surfaces: { cli: { hide: ['task.nothing'] } },
  })
  expect(await userOfApp(app).json('task list')).toMatchObject({ exit: 3, stderr: '', data: { code: 'configuration' } })
})

test('only the command that is run builds its schema, and doctor builds them all', async () => {
  const input = z.object({ when: z.date() })
  const broken = defineCommand({ kind: 'task.plan', description: 'Plan.', on: collection, input, run() {} })
  const { json } = userOfApp(
    defineApp({ name: 'lazy', version: '1.0.0', collections: [collection], commands: [broken] }),
  )
  expect((await json('task create --title A')).exit).toBe(0)
  expect((await json('task plan a@1')).data.code).toBe('configuration')
  expect((await json('doctor')).data.checks).toContainEqual({
    name: 'definitions',
    status: 'fail',
    detail: expect.stringContaining('task.plan'),
  })
})
