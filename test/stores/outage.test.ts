import { spawnSync } from 'node:child_process'
import { chmodSync, cpSync, readdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { setTimeout as pause } from 'node:timers/promises'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { openApp } from 'waybill'
import { openStore } from 'waybill/store'
import tasks from '../../examples/tasks/app.ts'
import { busy, unavailable } from '../../src/stores/faults.ts'
import { checkFormat } from '../../src/stores/format.ts'
import { userOfApp, userOfProgram } from '../cli/shell.ts'
import { frames, hosted } from '../http/hosted.ts'
import { type Cluster, findPostgres, sql, startCluster } from '../support/postgres.ts'
import { bundle, temporaryFolder } from '../support/process.ts'

const program = await bundle('examples/tasks/main.ts')
const place = '/srv/secret/store.db'

/** A host whose store throws `state.fault` from every read while that is set. */
async function breakable() {
  const store = await openStore(join(temporaryFolder(), 'store.db'))
  const read = store.read.bind(store)
  const state = { fault: undefined, now: Date.now(), tick: 0 }
  store.read = (workspace, work) => {
    state.now += state.tick
    return state.fault ? Promise.reject(state.fault()) : read(workspace, work)
  }
  return { state, ...(await hosted(tasks, { store, now: () => state.now })) }
}

describe('where the store is', () => {
  test.each([
    ['store-unavailable', () => unavailable(place, 'the disk is full')],
    ['store-busy', () => busy(place)],
    ['configuration', () => Promise.resolve().then(() => checkFormat(place, 9, 1))],
  ])('%s tells it to the log once a minute and to local callers, and never over HTTP or MCP', async (code, make) => {
    const { state, host, request, faults } = await breakable()
    const fault = await Promise.resolve(make()).catch((thrown) => thrown)
    const list = (surface) => host.call('task.list', {}, { person: 'ada', workspace: 'main', trusted: true, surface })
    state.fault = () => fault
    for (const path of ['/collections/tasks', '/changes', '/whoami', '/mcp']) {
      const text = await (await request(path, { method: path === '/mcp' ? 'POST' : 'GET' })).text()
      expect(text).toContain(code)
      expect(text).not.toContain('secret')
    }
    for (const surface of ['http', 'mcp'])
      expect((await list(surface)).error).toMatchObject({ code, message: expect.not.stringContaining('secret') })
    for (const surface of ['cli', undefined]) expect((await list(surface)).error.message).toContain(place)
    expect(faults).toEqual([fault])
    state.now += 60_000
    await list('http')
    expect(faults).toEqual([fault, fault])
  })

  test('a feed that gives up on a long outage does not tell it', async () => {
    const { state, request, faults } = await breakable()
    const response = await request('/changes')
    Object.assign(state, { fault: () => unavailable(place, 'the disk is full'), tick: 60_000 })
    let last = ''
    for await (const frame of frames(response)) last = frame
    expect(last).toMatch(/^event: error.*store-unavailable/s)
    expect(last).not.toContain('secret')
    expect(faults[0].message).toContain(place)
  })
})

describe('doctor on SQLite', () => {
  test('fails without the driver, and creates nothing', async () => {
    const apart = temporaryFolder()
    cpSync(dirname(program), apart, { recursive: true })
    const { text, folder } = userOfProgram(join(apart, 'main.mjs'))
    expect(await text('doctor')).toMatchObject({ code: 1, stdout: expect.stringContaining('better-sqlite3') })
    expect(readdirSync(folder)).toEqual([])
  })

  test('fails for a folder or a file that cannot be written', () => {
    const folder = temporaryFolder()
    const file = join(folder, 'deep/down/store.db')
    // Root may write anywhere.
    const user = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : {}
    const cli = (...args: string[]) =>
      spawnSync(process.execPath, [program, ...args, '--store', file, '--person', 'ada'], { ...user, encoding: 'utf8' })
    const failed = { status: 1, stdout: expect.stringContaining('read-only') }
    chmodSync(dirname(program), 0o755)
    chmodSync(folder, 0o555)
    expect(cli('doctor')).toMatchObject(failed)
    chmodSync(folder, 0o777)
    expect(cli('doctor')).toMatchObject({ status: 0 })
    expect(readdirSync(folder)).toEqual([])
    expect(cli('task', 'create', '--title', 'A')).toMatchObject({ status: 0 })
    chmodSync(file, 0o400)
    expect(cli('doctor')).toMatchObject(failed)
  })
})

describe.skipIf(!findPostgres())('a PostgreSQL server', () => {
  const methods = ['scram-sha-256', 'md5', 'password']
  let cluster: Cluster
  const as = (role: string) => cluster.url.replace('waybill@', `${role}@`)
  beforeAll(async () => {
    cluster = await startCluster({ authentication_timeout: '600' })
    const [{ hba_file }] = await sql(cluster.url, 'SHOW hba_file')
    const rules = methods.map((method) => `host all ${method}-user 127.0.0.1/32 ${method}\n`)
    writeFileSync(hba_file, `${rules.join('')}host all all 127.0.0.1/32 trust\n`)
    const roles = methods.map(
      (method) =>
        `SET password_encryption = '${method === 'md5' ? method : methods[0]}';
        CREATE ROLE "${method}-user" LOGIN PASSWORD 'right';`,
    )
    await sql(cluster.url, `${roles.join('')} CREATE ROLE plain LOGIN`)
    await cluster.restart()
  })
  afterAll(() => cluster?.destroy())

  test.each(methods)('that asks for a password by %s and gets none ends the CLI, naming PGPASSWORD', async (method) => {
    const env = { TASKS_STORE: as(`${method}-user`), PGPASSWORD: undefined }
    expect(await userOfProgram(program).text('task list', { env })).toMatchObject({
      code: 3,
      stderr: expect.stringMatching(/none was given\. Set PGPASSWORD/),
    })
  })

  test('tells a wrong password from a missing one, and takes the right one', async () => {
    const list = (password: string) => userOfApp(tasks).text(`task list --store ${as(`md5-user:${password}`)}`)
    expect(await list('wrong')).toMatchObject({ code: 3, stderr: expect.stringContaining('authentication failed') })
    expect(await list('right')).toMatchObject({ code: 0 })
  })

  test('fails doctor until the role may write, and doctor creates nothing', async () => {
    const { text } = userOfApp(tasks)
    const store = `--store ${as('plain')}?schema=own`
    const fails = async (why: string) =>
      expect(await text(`doctor ${store}`)).toMatchObject({ code: 1, stdout: expect.stringContaining(why) })
    await fails('may not create the schema')
    await sql(cluster.url, 'CREATE SCHEMA own')
    await fails('may not create tables')
    await sql(cluster.url, 'GRANT ALL ON SCHEMA own TO plain')
    expect(await text(`doctor ${store}`)).toMatchObject({ code: 0 })
    expect(await sql(cluster.url, "SELECT FROM pg_tables WHERE schemaname = 'own'")).toEqual([])
    expect(await text(`task create --title A ${store}`)).toMatchObject({ code: 0 })
    expect(await text(`doctor ${store}`)).toMatchObject({ code: 0 })
    await sql(cluster.url, 'REVOKE INSERT ON own.log FROM plain')
    await fails('may not write')
    await sql(cluster.url, 'ALTER ROLE plain SET default_transaction_read_only = on')
    await fails('read-only')
  })

  test('that restarts leaves no gap in a feed', async () => {
    const host = await openApp(tasks, { store: cluster.url })
    onTestFinished(() => host.close())
    const create = () => userOfApp(tasks).text(`task create --title A --store ${cluster.url}`)
    const entries = (await host.call('watch')).stream[Symbol.asyncIterator]()
    await create()
    expect((await entries.next()).value.tx).toBe(1)
    await cluster.stop()
    const next = entries.next()
    await pause(300)
    await cluster.start()
    await create()
    await create()
    expect([(await next).value.tx, (await entries.next()).value.tx]).toEqual([2, 3])
  })
})
