import { spawnSync } from 'node:child_process'
import { chmodSync, copyFileSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import Database from 'better-sqlite3'
import { buildSync } from 'esbuild'
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import { openSqliteStore, openStore, sqliteDdl } from 'waybill/store'
import { faultOf } from '../../src/stores/sqlite/connection.ts'
import { SqliteDatabase } from '../../src/stores/sqlite/database.ts'
import { appending, entry, logged, nothing, numbers, record, save } from '../../src/testing/store-contract-rows.ts'
import { bundle, run, temporaryFolder } from '../support/process.ts'

const newFile = () => join(temporaryFolder(), 'store.db')
const tx = (store) => store.read('main', async (snapshot) => (await snapshot.head()).tx)
const failure = (code, message) => ({ code, message: expect.stringContaining(message) })
const filesHolding = (file, text) =>
  readdirSync(dirname(file)).filter((name) => readFileSync(join(dirname(file), name)).includes(text))

function open(file, options = {}) {
  const store = openSqliteStore(file, options)
  onTestFinished(() => store.close())
  return store
}

function direct(file) {
  const database = new Database(file)
  onTestFinished(() => void database.close())
  return database
}

let writer: string
beforeAll(async () => {
  writer = await bundle('test/stores/sqlite-writer.ts')
})

test('reading makes no file or folder, and the first write makes private ones', async () => {
  const file = join(temporaryFolder(), 'new', 'store.db')
  const store = open(file)
  expect(await tx(store)).toBe(0)
  expect(await store.describe()).toEqual({ engine: 'sqlite', location: file, formatVersion: null })
  expect(existsSync(dirname(file))).toBe(false)
  await save(store, appending(logged(1)))
  expect([dirname(file), file, `${file}-wal`].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600, 0o600])
})

test('the writer uses WAL with synchronous=FULL', async () => {
  const database = new SqliteDatabase(newFile(), 1000)
  const settings = await database.write(async (session) =>
    session.get('SELECT * FROM pragma_journal_mode, pragma_synchronous'),
  )
  await database.close()
  expect(settings).toEqual(['wal', 2])
})

test('twelve processes that make the first write at once all succeed', async () => {
  const file = join(temporaryFolder(), 'new', 'store.db')
  const results = await Promise.all(numbers(1, 12).map(() => run(writer, [file, '5'])))
  expect(results).toEqual(numbers(1, 12).map(() => ({ code: 0, stdout: '', stderr: '' })))
  expect(await tx(open(file))).toBe(60)
})

test('a process that never rests still lets another write', async () => {
  const file = newFile()
  const store = open(file)
  const restless = run(writer, [file, 'until-another'])
  await vi.waitFor(async () => expect(await tx(store)).toBeGreaterThan(0), 20_000)
  await store.write('main', nothing, async (turn) => turn.save(appending(logged((await turn.head()).tx + 1))))
  expect((await restless).code).toBe(0)
})

test('a wait for the lock ends in store-busy, behind another connection or its own', async () => {
  const file = newFile()
  const [holder, other] = [open(file, { lockTimeoutMs: 50 }), open(file, { lockTimeoutMs: 50 })]
  await holder.write('main', nothing, async () => {
    await expect(save(other, {})).rejects.toMatchObject({ code: 'store-busy' })
    await expect(save(holder, {})).rejects.toMatchObject({ code: 'store-busy' })
  })
  await save(other, appending(logged(1)))
  expect(await tx(holder)).toBe(1)
})

test('a file that is not a database is refused and left as it was', async () => {
  const file = newFile()
  writeFileSync(file, 'my notes\n'.repeat(100))
  const store = open(file)
  const expected = failure('store-unavailable', 'not a SQLite database')
  await expect(tx(store)).rejects.toMatchObject(expected)
  await expect(save(store, {})).rejects.toMatchObject(expected)
  expect(readFileSync(file, 'utf8')).toBe('my notes\n'.repeat(100))
})

test('a path that is a folder, or goes through a file, is refused', async () => {
  const file = newFile()
  writeFileSync(file, '')
  for (const path of [dirname(file), join(file, 'store.db')]) {
    await expect(tx(open(path))).rejects.toMatchObject(failure('store-unavailable', path))
    await expect(save(open(path), {})).rejects.toMatchObject(failure('store-unavailable', path))
  }
})

/** The writer as one file in a folder that anyone can read, with no packages in reach. */
function writerWithoutDriver() {
  const outfile = join(temporaryFolder(), 'writer.mjs')
  chmodSync(dirname(outfile), 0o755)
  buildSync({ entryPoints: [writer], outfile, bundle: true, format: 'esm', platform: 'node', packages: 'external' })
  return outfile
}

test('a read-only folder is named as the cause', () => {
  const file = newFile()
  chmodSync(dirname(file), 0o555)
  const user = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {}
  const cwd = dirname(writerWithoutDriver())
  // Node is copied only if that user cannot run it in place, since a copy may not find its shared libraries.
  const node = spawnSync(process.execPath, ['-v'], { cwd, ...user }).error ? join(cwd, 'node') : process.execPath
  if (node !== process.execPath) copyFileSync(process.execPath, node)
  const { stdout } = spawnSync(node, ['writer.mjs', file, '1'], { cwd, encoding: 'utf8', ...user })
  expect(stdout).toMatch(/^store-unavailable .*read-only/)
})

test('a missing driver says what to install', async () => {
  const { stdout } = await run(writerWithoutDriver(), [newFile(), '1'])
  expect(stdout).toMatch(/^configuration .*npm install better-sqlite3/)
})

test('a file that cannot grow fails the write, keeps the earlier ones, and works again later', async () => {
  const file = newFile()
  const limited = [
    '-c',
    'trap "" XFSZ; ulimit -f 2000; exec "$@"',
    'sh',
    process.execPath,
    writer,
    file,
    '100',
    '100000',
  ]
  expect(spawnSync('sh', limited, { encoding: 'utf8' }).stdout).toMatch(/^store-unavailable .*full/)
  const store = open(file)
  const kept = await tx(store)
  expect(kept).toBeGreaterThan(0)
  expect(await store.read('main', (snapshot) => snapshot.count({ collection: 'tasks' }))).toBe(kept)
  await save(store, appending(logged(kept + 1)))
  expect(faultOf(file, { code: 'SQLITE_FULL' })).toMatchObject(failure('store-unavailable', 'the disk is full'))
})

test('a store of a later format is refused, even by a process that had it open', async () => {
  const file = newFile()
  const store = open(file)
  await save(store, {})
  direct(file).exec('UPDATE waybill_format SET version = 2')
  await expect(tx(store)).rejects.toMatchObject(failure('configuration', 'format version 2'))
  await expect(save(store, {})).rejects.toMatchObject(failure('configuration', 'Upgrade Waybill'))
  expect((await store.describe()).formatVersion).toBe(2)
})

test("the printed DDL makes a current store beside an application's own tables, and no more DDL is run", async () => {
  const file = newFile()
  const database = direct(file)
  database.exec(`CREATE TABLE records (id); PRAGMA user_version = 7; PRAGMA journal_mode = WAL; ${sqliteDdl()}`)
  const pragmas = database.prepare('SELECT * FROM pragma_schema_version, pragma_user_version')
  const before = pragmas.get()
  await save(open(file), appending(logged(1)))
  expect(pragmas.get()).toEqual(before)
  expect(sqliteDdl({ from: 1 })).toBe('')
})

test('a scrub leaves nothing of what was replaced, then or earlier, in any file', async () => {
  const file = newFile()
  const store = open(file)
  const ids = numbers(1, 300).map((n) => String((n * 7919) % 1000))
  const entries = ids.map((id) => entry(`${id}-secret`, id))
  for (const length of [10, 2000, 50]) {
    await save(store, {
      records: ids.map((id) => record(id, { data: `"${'secret'.repeat(length)}"` })),
      addEntries: entries,
    })
  }
  await save(store, appending(logged(1, { answer: '"secret"' })))
  expect(await tx(store)).toBe(1)
  expect(filesHolding(file, 'secret')).not.toEqual([])
  const amendLog = [{ tx: 1, detail: '{}', answer: null }]
  await save(store, {
    records: ids.map((id) => record(id, { data: null })),
    removeEntries: entries,
    amendLog,
    scrub: true,
  })
  expect(filesHolding(file, 'secret')).toEqual([])
})

test('a scrub that a long read holds up is finished by a later write', async () => {
  const file = newFile()
  const store = open(file, { lockTimeoutMs: 50 })
  await save(store, { records: [record('a', { data: '"secret"' })] })
  await store.read('main', () => save(store, { records: [record('a', { data: null })], scrub: true }))
  expect(filesHolding(file, 'secret')).not.toEqual([])
  await save(open(file), {})
  expect(filesHolding(file, 'secret')).toEqual([])
})

test.each([':memory:', '', 'mysql://ada:hunter2@db/app', 'postgres:/ada:hunter2@db', 'host=db password=hunter2', 7])(
  'the location %j is refused, and not repeated',
  async (location) => {
    const expected = { code: 'configuration', message: expect.not.stringContaining('hunter2') }
    await expect(openStore(location as string)).rejects.toMatchObject(expected)
  },
)
