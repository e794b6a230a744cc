import { randomBytes, randomUUID } from 'node:crypto'
import pg from 'pg'
import { describe, expect, onTestFinished, test } from 'vitest'
import { defineApp, defineTable, refusalsOf } from 'waybill'
import { openPostgresStore } from 'waybill/store'
import * as z from 'zod'
import { callerOf, codesOf, envelope, open } from '../support/operations.ts'
import { type Plain, placesOf, postgresOnly, resultOf } from './databases.ts'
import { openLibrary } from './library.ts'

const all = { create: true, update: true, upsert: true, delete: true } as const

/** A store on the application's own pool, whose sessions have settings of their own. */
function onPool({ location }: Plain, options?: string) {
  const pool = new pg.Pool({ connectionString: location, options, max: 1 })
  onTestFinished(() => pool.end())
  return { pool, store: openPostgresStore(pool, { schema: new URL(location).searchParams.get('schema') as string }) }
}

describe.each(postgresOnly)('$name', (database) => {
  const sample = {
    big: '9007199254740993',
    exact: '12345678901234567890.000000000000000001',
    real: 0.1 + 0.2,
    instant: '2026-03-29T01:30:00.000001Z',
    day: '2026-02-28',
    mood: 'so so',
    document: { nested: [1, 'two', null, { "it's": '\\' }] },
    words: ['a,b', '"q"', 'back\\slash', 'NULL', ''],
    grid: [
      [1, 2],
      [3, 4],
    ],
    bytes: '00ff10',
    yes: false,
    oddName: "\x01\x01 ' \\ 🙂",
  }

  async function openTyped() {
    const plain = await database.create()
    await plain.run(`CREATE TYPE @mood AS ENUM ('good', 'so so');
      CREATE TABLE @"MixedCase" (
        "Id" uuid PRIMARY KEY DEFAULT gen_random_uuid(), big bigint, exact numeric, real float8, instant timestamptz, day date,
        mood @mood, document jsonb, words text[], grid int[], bytes bytea, yes boolean, "Odd ""name""" varchar(12),
        place integer UNIQUE DEFERRABLE INITIALLY DEFERRED, made timestamptz NOT NULL DEFAULT clock_timestamp())`)
    const text = z.string()
    const things = defineTable({
      name: 'things',
      subject: 'thing',
      table: plain.table('MixedCase'),
      key: 'Id',
      schema: z
        .object({
          ...{ big: text, exact: text, real: z.number(), instant: text, day: text, mood: text, document: z.unknown() },
          ...{ words: z.array(text), grid: z.array(z.array(z.int())), bytes: text, yes: z.boolean(), oddName: text },
          ...{ place: z.int(), made: text },
        })
        .partial(),
      columns: { oddName: 'Odd "name"' },
      kinds: all,
    })
    const app = defineApp({ name: 'typed', version: '1.0.0', collections: [things] })
    const opened = await open(app, { store: plain.location })
    const created = resultOf(await opened.must({ kind: 'thing.create', record: sample }))
    const update = (patch: object, { id, hash } = created) => ({ kind: 'thing.update', id, expectedHash: hash, patch })
    return { ...opened, app, plain, created, update }
  }

  test('every type round-trips exactly, under quoted names, whatever the session is set to', async () => {
    const { app, plain, created, must, data } = await openTyped()
    expect(created).toMatchObject({ ...sample, id: expect.stringMatching(/^[\da-f-]{36}$/) })
    expect(await plain.rows('SELECT big, exact, words, "Odd ""name""" AS odd FROM @"MixedCase"')).toEqual([
      { big: sample.big, exact: sample.exact, words: sample.words, odd: sample.oddName },
    ])
    const { store } = onPool(
      plain,
      '-c TimeZone=Asia/Kathmandu -c DateStyle=German -c extra_float_digits=-3 -c bytea_output=escape',
    )
    expect(await (await open(app, { store })).data('thing.show', { id: created.id })).toEqual(created)

    const { operation } = await must({ kind: 'thing.delete', id: created.id, expectedHash: created.hash })
    await data('undo', { operation: operation?.id, operationId: randomUUID() }, callerOf('ann'))
    expect(await data('thing.show', { id: created.id })).toEqual(created)
  })

  test('each type can be filtered, and a value that cannot be one is told apart from a fault', async () => {
    const { data, error, faults } = await openTyped()
    const count = async (where: object) => (await data('thing.list', { where })).items.length
    const { big, instant, mood, bytes } = sample
    expect(await count({ big, instant, mood, bytes, yes: false, words: { contains: 'a,b' }, exact: { gt: '9' } })).toBe(
      1,
    )
    for (const where of [{ big: '9007199254740992' }, { mood: 'bad' }, { id: 'x' }, { words: { contains: 'a' } }])
      expect(await count(where)).toBe(0)
    expect(await error('thing.list', { where: { day: { gt: 'soon' } } })).toMatchObject({ code: 'usage' })
    expect(await error('thing.list', { order: 'document' })).toMatchObject({ code: 'usage' })
    expect(faults).toEqual([])
  })

  test('a value that its column cannot take is refused with its pointer', async () => {
    const { send, update } = await openTyped()
    for (const [field, value] of Object.entries({
      day: '2026-02-30',
      mood: 'bad',
      big: '1'.repeat(20),
      oddName: 'x'.repeat(13),
      bytes: 'xyz',
    })) {
      expect(placesOf(await send(update({ yes: true, [field]: value })))).toEqual([`schema-invalid /patch/${field}`])
    }
  })

  test('a deferred unique key lets two rows swap, and is the same refusal from a dry run and an apply', async () => {
    const { send, must, update } = await openTyped()
    const [one, two] = (await must([update({ place: 1 }), { kind: 'thing.create', record: { place: 2 } }])).results.map(
      ({ result }) => result,
    )
    const [dry, real] = [
      await send(update({ place: 2 }, one), { mode: 'dryRun' }),
      await send(update({ place: 2 }, one)),
    ]
    expect(placesOf(real)).toEqual(['unique-violation /patch/place'])
    expect(refusalsOf(dry)).toEqual(refusalsOf(real))
    await must([update({ place: 2 }, one), update({ place: 1 }, two)])
  })

  test('a long number in JSON is read as text, and never written back rounded', async () => {
    const { plain, created, data, send, must, update } = await openTyped()
    await plain.run(`UPDATE @"MixedCase" SET document = '{"n": 12345678901234567890123}'`)
    const row = await data('thing.show', { id: created.id })
    expect(row.document).toEqual({ n: '12345678901234567890123' })
    expect(placesOf(await send(update({ document: { m: 1 } }, row)))).toEqual(['schema-invalid /patch/document'])
    await must(update({ yes: true }, row))
    expect(await plain.rows('SELECT document::text FROM @"MixedCase"')).toEqual([
      { document: '{"n": 12345678901234567890123}' },
    ])
  })

  test('a proposal is accepted though its random key and its default time come out differently', async () => {
    const { must, data } = await openTyped()
    const { proposal, changes = [] } = await must({ kind: 'thing.create', record: { yes: true } }, { mode: 'propose' })
    const made = resultOf((await data('proposal.accept', proposal, callerOf('ann'))) as never)
    expect([made.yes, made.id === changes[0].id, made.made === changes[0].after?.made]).toEqual([true, false, false])
  })

  test('a partitioned table with a date in its key and a domain refuses with pointers too', async () => {
    const plain = await database.create()
    await plain.run(`CREATE DOMAIN @small AS integer CHECK (VALUE < 10);
      CREATE TABLE @sale (day date, till integer, units @small NOT NULL, PRIMARY KEY (day, till)) PARTITION BY RANGE (day);
      CREATE TABLE @sale_2026 PARTITION OF @sale FOR VALUES FROM ('2026-01-01') TO ('2027-01-01')`)
    const schema = z.object({ day: z.string(), till: z.int(), units: z.int().optional() })
    const sales = defineTable({
      name: 'sales',
      subject: 'sale',
      table: plain.table('sale'),
      key: ['day', 'till'],
      schema,
      kinds: all,
    })
    const { send, error } = await open(defineApp({ name: 'tills', version: '1.0.0', collections: [sales] }), {
      store: plain.location,
    })
    const create = (more: object) => send({ kind: 'sale.create', record: { day: '2026-05-01', till: 1, ...more } })
    expect(resultOf(await create({ units: 1 }))).toMatchObject({ id: '2026-05-01,1' })
    expect(placesOf(await create({ units: 1 }))).toEqual(['id-duplicate /record/day'])
    for (const more of [{}, { units: 10 }])
      expect(placesOf(await create({ till: 2, ...more }))).toEqual(['schema-invalid /record/units'])
    expect(codesOf(await create({ day: '2030-01-01', units: 1 }))).toEqual(['schema-invalid'])
    for (const id of ['soon,1', '2026-5-1,1'])
      expect(await error('sale.show', { id })).toMatchObject({ code: 'record-missing' })
    expect(codesOf(await send({ kind: 'sale.delete', id: 'soon,1', expectedHash: 'h' }))).toEqual(['record-missing'])
  })

  test('a row that changes between a handler reading and writing it is not overwritten', async () => {
    const { send, hooks, plain, show } = await openLibrary(database)
    hooks.between = () => plain.run('UPDATE @book SET pages = 500 WHERE id = 1')
    expect(codesOf(await send({ kind: 'lengthen' }))).toEqual(['hash-conflict'])
    expect((await show('book', '1')).pages).toBe(500)
  })

  test("a key that a sequence hands out cannot be given, since the application's insert would later meet it", async () => {
    const { send } = await openLibrary(database)
    expect(placesOf(await send({ kind: 'author.create', id: '3', record: { name: 'Cy' } }))).toEqual([
      'schema-invalid /id',
    ])
  })

  test("an update takes three round trips on the application's own pool", async () => {
    const { app, plain } = await openLibrary(database)
    const { pool, store } = onPool(plain)
    let trips = 0
    pool.on('connect', (client) => {
      const query = client.query.bind(client)
      client.query = (...args) => {
        trips++
        return query(...args)
      }
    })
    const { must, data } = await open(app, { store })
    const update = async (pages: number, { hash }) =>
      resultOf(await must({ kind: 'book.update', id: '1', expectedHash: hash, patch: { pages } }))
    const warm = await update(1, await data('book.show', { id: '1' }))
    trips = 0
    await update(2, warm)
    expect(trips).toBe(3)
  })

  test('row-level security governs reads, writes, history and proposals, and leaves nothing in the pool', async () => {
    const role = `tenant_${randomBytes(6).toString('hex')}`
    const { app, plain, guarded } = await openLibrary(database, {
      more: () => ({ rowSecurity: ({ trusted, person }) => (trusted ? undefined : { role, 'app.team': person }) }),
    })
    const { schema } = plain.table('author') as { schema: string }
    await plain.run(`CREATE ROLE ${role}; GRANT USAGE ON SCHEMA ${schema} TO ${role}; GRANT ALL ON @author TO ${role};
      ALTER TABLE @author ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON @author USING (team = current_setting('app.team'))`)
    onTestFinished(() => plain.run(`DROP OWNED BY ${role}; DROP ROLE ${role}`))
    const { pool, store } = onPool(plain)
    const { host, data, error } = await open(app, { store })
    const [red, blue] = [callerOf('red'), callerOf('blue')]
    const send = async (id: string, patch: object, mode = 'apply') =>
      host.apply(envelope(await guarded('author.update', id, { patch }), { by: { person: 'red' }, mode }), red)

    expect((await data('author.list', {}, red)).items).toMatchObject([{ name: 'Ada' }])
    expect(await error('author.show', { id: '1' }, blue)).toMatchObject({ code: 'record-missing' })
    expect(await error('book.list', {}, red)).toMatchObject({ code: 'not-permitted' })
    expect(codesOf(await send('2', { name: 'x' }))).toEqual(['record-missing'])
    for (const mode of ['dryRun', 'apply'])
      expect(codesOf(await send('1', { team: 'blue' }, mode))).toEqual(['not-permitted'])
    expect((await send('1', { name: 'Eve' })).ok).toBe(true)
    expect([(await data('log', {}, red)).items.length, (await data('log', {}, blue)).items.length]).toEqual([1, 0])
    expect((await data('diff', { tx: 1 }, blue)).items).toEqual([])

    const { proposal } = await send('1', { name: 'Fay' }, 'propose')
    await plain.run(`REVOKE UPDATE ON @author FROM ${role}`)
    expect((await host.call('proposal.accept', proposal)).ok).toBe(false)
    await plain.run(`GRANT UPDATE ON @author TO ${role}`)
    await data('proposal.accept', proposal)
    expect(
      (await pool.query("SELECT current_setting('role') AS role, current_setting('app.team') AS team")).rows,
    ).toEqual([{ role: 'none', team: '' }])
  })
})
