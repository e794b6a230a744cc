import { setTimeout as pause } from 'node:timers/promises'
import { inspect } from 'node:util'
import fc from 'fast-check'
import pg from 'pg'
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { OutcomeUnknown, openPostgresStore, openStore, postgresDdl } from 'waybill/store'
import { appending, logged, nothing, numbers, record, save } from '../../src/testing/store-contract-rows.ts'
import { type Cluster, findPostgres, freePort, sql, startCluster } from '../support/postgres.ts'
import { postgresStores } from '../support/stores.ts'
import { relay } from './relay.ts'

const schemaOf = (url) => new URL(url).searchParams.get('schema')
const tx = (store) => store.read('main', async (snapshot) => (await snapshot.head()).tx)
const append = (store, more = {}) =>
  store.write('main', nothing, async (turn) => turn.save(appending(logged((await turn.head()).tx + 1, more))))

function open(source, options = {}) {
  const store = openPostgresStore(source, options)
  onTestFinished(() => store.close())
  return store
}

describe.each(postgresStores)('$name', ({ location }) => {
  test('reading a database with no tables creates nothing', async () => {
    const url = await location()
    expect(await tx(open(url))).toBe(0)
    expect(await sql(url, `SELECT FROM pg_namespace WHERE nspname = '${schemaOf(url)}'`)).toEqual([])
  })

  test('eight hosts that start at once all migrate and write', async () => {
    const url = await location()
    await Promise.all(numbers(1, 8).map((n) => save(open(url), appending(logged(1)), `w${n}`)))
    expect(await open(url).workspaces()).toHaveLength(8)
  })

  test('a group takes two round trips, and a read one before its answer', async () => {
    const line = await relay(await location())
    const store = open(line.location, { connections: 1 })
    await append(store)
    line.sent.length = 0
    const wanted = { operations: [{ person: 'ada', operationId: 'op-2' }], records: [record('a'), record('b')] }
    await store.write('main', wanted, async (turn) => {
      await turn.save({ records: wanted.records, ...appending(logged((await turn.head()).tx + 1)) })
    })
    expect(line.sent).toHaveLength(2)
    await store.read('main', async (snapshot) => {
      await snapshot.records([record('a')])
      await snapshot.head()
      expect(line.sent).toHaveLength(3)
    })
  })

  test.each([
    ['cut', 1],
    ['pass-then-cut', 2],
    ['swallow', 1],
  ] as const)(
    'a commit whose connection meets "%s" has an unknown outcome, which the next turn finds',
    async (verdict, found) => {
      const line = await relay(await location())
      await append(open(line.location))
      const store = open(line.location, verdict === 'swallow' ? { lockTimeoutMs: 500, answerTimeoutMs: 1 } : {})
      line.judge = (text) => (text.includes('COMMIT\0') ? verdict : 'pass')
      await expect(append(store)).rejects.toBeInstanceOf(OutcomeUnknown)
      line.judge = () => 'pass'
      expect(await store.write('main', nothing, (turn) => turn.head())).toMatchObject({ tx: found })
    },
  )

  test('a connection cut before the commit is sent is a plain failure', async () => {
    const line = await relay(await location())
    const store = open(line.location)
    await append(store)
    line.judge = () => 'cut'
    await expect(append(store)).rejects.toMatchObject({ code: 'store-unavailable' })
  })

  test('a host that falls silent loses the lock, and its write', async () => {
    const url = await location()
    const line = await relay(url)
    const silent = open(line.location, { idleTimeoutMs: 200 }).write('main', nothing, async (turn) => {
      line.judge = () => 'swallow'
      await append(open(url), { person: 'other' })
      await turn.save(appending(logged(1)))
    })
    await expect(silent).rejects.toMatchObject({ code: 'store-unavailable' })
    expect(await open(url).read('main', (snapshot) => snapshot.log({ limit: 9 }))).toMatchObject([{ person: 'other' }])
  })

  test('a slow turn on a live host keeps the lock past the idle time-out', async () => {
    const store = open(await location(), { idleTimeoutMs: 800 })
    await store.write('main', nothing, (turn) => pause(1100).then(() => turn.save(appending(logged(1)))))
    expect(await tx(store)).toBe(1)
  })

  test('a wait for the lock ends in store-busy, and other workspaces do not wait', async () => {
    const url = await location()
    const other = open(url, { lockTimeoutMs: 300 })
    await open(url).write('main', nothing, async () => {
      await save(other, {}, 'elsewhere')
      await expect(save(other, {})).rejects.toMatchObject({ code: 'store-busy' })
    })
    expect(await other.workspaces()).toEqual(['elsewhere'])
  })

  test('hosts get the lock in the order they asked', async () => {
    const url = await location()
    const store = open(url)
    const waiting = []
    await store.write('main', nothing, async () => {
      for (const n of numbers(1, 4)) {
        waiting.push(append(open(url), { person: `host-${n}` }))
        const queued = () =>
          sql(url, `SELECT FROM pg_stat_activity WHERE wait_event = 'advisory' AND query LIKE '%${schemaOf(url)}%'`)
        await vi.waitFor(async () => expect(await queued()).toHaveLength(n), { timeout: 10_000, interval: 10 })
      }
    })
    await Promise.all(waiting)
    const log = await store.read('main', (snapshot) => snapshot.log({ limit: 9 }))
    expect(log.map(({ person }) => person)).toEqual(['host-1', 'host-2', 'host-3', 'host-4'])
  })

  test('a head that was moved behind the lock stops the commit', async () => {
    const url = await location()
    const store = open(url)
    await append(store)
    const writing = store.write('main', nothing, async (turn) => {
      await sql(url, `UPDATE ${schemaOf(url)}.workspaces SET tx = 7`)
      await turn.save(appending(logged(2)))
    })
    await expect(writing).rejects.toMatchObject({ code: '23502' })
    expect(await store.read('main', (snapshot) => snapshot.log({ limit: 9 }))).toHaveLength(1)
  })

  test('a store of a later format is refused, even by a host that had it open', async () => {
    const url = await location()
    const store = open(url)
    await append(store)
    await sql(url, `UPDATE ${schemaOf(url)}.format SET version = 2`)
    for (const host of [store, open(url)]) {
      await expect(tx(host)).rejects.toMatchObject({ code: 'configuration' })
      await expect(append(host)).rejects.toMatchObject({ code: 'configuration' })
    }
  })

  test("an application's pool is used whatever its parsers, and is left open and unchanged", async () => {
    const url = await location()
    const pool = new pg.Pool({ connectionString: url, max: 1, types: { getTypeParser: () => (text) => `<${text}>` } })
    const settings = async () =>
      (await pool.query("SELECT name, setting FROM pg_settings WHERE source = 'session'")).rows
    const before = await settings()
    const store = openPostgresStore(pool, { schema: schemaOf(url) })
    await append(store)
    expect(await tx(store)).toBe(1)
    await store.close()
    expect(await settings()).toEqual(before)
    expect(pool.listenerCount('error')).toBe(0)
    await pool.end()
  })

  test('any text is kept as text', async () => {
    const store = open(await location())
    const text = fc.string({ unit: fc.constantFrom(...'\'\\\0\x01\x02";-$E{},é😀\n'), maxLength: 8 })
    await fc.assert(
      fc.asyncProperty(text, text, text, async (workspace, id, data) => {
        const row = record(id, { collection: data, data })
        await save(store, { records: [row] }, workspace)
        expect(await store.read(workspace, (snapshot) => snapshot.records([row]))).toEqual([row])
      }),
      { numRuns: 60 },
    )
  })
})

describe.skipIf(!findPostgres())('on a cluster of its own', () => {
  let cluster: Cluster
  beforeAll(async () => {
    cluster = await startCluster({ fsync: 'off', standard_conforming_strings: 'off', synchronous_commit: 'off' })
  })
  afterAll(() => cluster.destroy())

  test('a host outlives a crash of the database, loses nothing, and recovers by itself', async () => {
    const store = open(cluster.url, { schema: 'crash' })
    await Promise.all(numbers(1, 3).map(() => append(store, { person: "\\'" })))
    await cluster.stop('immediate')
    await expect(tx(store)).rejects.toMatchObject({ code: 'store-unavailable' })
    await expect(append(store)).rejects.toMatchObject({ code: 'store-unavailable' })
    await cluster.start()
    await append(store)
    expect(await store.read('main', (snapshot) => snapshot.log({ person: "\\'", limit: 9 }))).toHaveLength(3)
  })

  test('a role that cannot make tables is told so, and works once the printed DDL has been run', async () => {
    await sql(cluster.url, 'CREATE ROLE app LOGIN')
    const store = open(cluster.url.replace('waybill@', 'app@'))
    await expect(append(store)).rejects.toMatchObject({
      code: 'store-unavailable',
      message: expect.stringContaining('permission denied'),
    })
    const grants =
      'GRANT USAGE ON SCHEMA waybill TO app; GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA waybill TO app'
    await sql(cluster.url, postgresDdl() + grants)
    await append(store)
    expect(await tx(store)).toBe(1)
  })

  test('a database that cannot hold all text is refused', async () => {
    await sql(cluster.url, "CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
    const store = open(cluster.url.replace(/postgres$/, 'latin'))
    await expect(append(store)).rejects.toMatchObject({
      code: 'configuration',
      message: expect.stringContaining('UTF8'),
    })
  })
})

test.each([
  ['ada:hunter2@HOST/app', 'store-unavailable'],
  ['ada:p@hunter2@HOST/app', 'store-unavailable'],
  ['HOST/app?password=hunter2', 'store-unavailable'],
  ['ada:1/hunter2@HOST/app', 'configuration'],
  ['ada:1?hunter2@HOST/app', 'configuration'],
  ['ada:hunter2#@HOST/app', 'configuration'],
  ['ada:hunter2@HOST:x/app', 'configuration'],
  ['ada:hunter2@HOST/app?schema=a"b', 'configuration'],
])('postgres://%s fails with %s and no password', async (rest, code) => {
  const url = `postgres://${rest.replace('HOST', `127.0.0.1:${await freePort()}`)}`
  const error = await openStore(url)
    .then((store) => tx(store).finally(() => store.close()))
    .catch((thrown) => thrown)
  expect(error.code).toBe(code)
  expect(inspect(error, { depth: 9 })).not.toContain('hunter2')
})

test('a Client is refused where a Pool is needed', async () => {
  await expect(openStore(new pg.Client() as never)).rejects.toMatchObject({ code: 'configuration' })
})
