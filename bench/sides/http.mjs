import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { randomInt } from 'node:crypto'
import { openSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as pause } from 'node:timers/promises'
import { promisify } from 'node:util'
import { Programs, pathOf } from '../harness/programs.mjs'
import { envelopeOf, idOf, noteOf, notes } from '../work/notes.mjs'

const connections = 64
const servers = {
  waybill: [pathOf('bench/programs/notes.mjs'), 'serve', '--port', '0', '--store', 'store.db'],
  sqlite: [pathOf('bench/peers/fastify.mjs')],
}
const create = { ...envelopeOf([{ kind: 'note.create', id: 'note-UUID', record: noteOf(0) }]), operationId: 'UUID' }

/** The server's log goes to a file, as it would in production. */
async function listen(programs, args) {
  const log = join(programs.folder, 'server.log')
  const server = programs.start(args, { stdio: ['ignore', 'ignore', openSync(log, 'w')] })
  for (const deadline = Date.now() + 30_000; server.child.exitCode === null && Date.now() < deadline; await pause(20)) {
    const [address] = /http:\/\/127\.0\.0\.1:\d+/.exec(readFileSync(log, 'utf8')) ?? []
    if (address) return { ...server, address }
  }
  throw new Error(`The server did not start. ${readFileSync(log, 'utf8')}`)
}

/** A server on SQLite, under load from wrk on loopback. */
export async function open({ store: name, size, ...place }) {
  const store = await (await import(`../stores/${name}.mjs`)).open(place)
  await store.seed(notes(size.small))
  const { token } = (await store.call?.('token.create', { person: 'ada' })) ?? { token: 'unchecked' }
  const programs = new Programs(place)
  const { address, child, ended } = await listen(programs, servers[name])
  const writes = { answered: 0, cutOff: 0 }

  async function load(method, path, ...body) {
    const headers = ['-H', `Authorization: Bearer ${token}`, '-H', 'Content-Type: application/json']
    const options = ['-t1', `-c${connections}`, '-d1s', '--timeout', '10s', '-s', pathOf('bench/programs/load.lua')]
    const script = [method, path, String(randomInt(2 ** 31)), String(size.small), ...body]
    const { stdout } = await promisify(execFile)('wrk', [...options, ...headers, address, '--', ...script])
    const sample = JSON.parse(stdout.trim().split('\n').at(-1))
    assert.equal(sample.errors, 0, 'requests that failed')
    return sample
  }

  /** wrk does not read answers, so one is compared here, and the rest must be as long on average. */
  async function read(path, expected, pick) {
    const sample = await load('GET', path)
    const headers = { authorization: `Bearer ${token}` }
    const body = await (await fetch(address + path.replace('RECORD', idOf(7)), { headers })).json()
    assert.deepEqual(pick(body.data ?? body), expected)
    assert.ok(sample.bytes / sample.count > JSON.stringify(expected).length, 'the answers hold the records')
    return sample
  }

  async function write() {
    const sample = await load('POST', '/operations', JSON.stringify(create))
    writes.answered += sample.count
    writes.cutOff += connections
    return sample
  }

  async function check() {
    child.kill()
    await ended
    let created = 0
    for await (const record of await store.records()) {
      if (record.id.length === idOf(0).length) continue
      assert.deepEqual(record, { id: record.id, revision: 1, ...noteOf(0) })
      created++
    }
    assert.ok(created >= writes.answered && created <= writes.answered + writes.cutOff, 'each answer made a record')
    assert.equal(await store.operations(), created, 'the number of operations in the log')
  }

  const firstPage = [...notes(50)].map((note) => ({ ...note, revision: 1 }))
  const record = () => read('/collections/notes/RECORD', firstPage[7], (data) => data)
  const page = () => read('/collections/notes', firstPage, ({ items }) => items)
  return { measures: { write, record, page }, check, close: () => store.close(), programs }
}
