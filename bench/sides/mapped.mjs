import assert from 'node:assert/strict'
import { hash } from 'node:crypto'
import { defineTable, openApp } from 'waybill'
import { keepBusy, repeat } from '../harness/timing.mjs'
import { applyOnce, logTable, openPool, prepared } from '../stores/postgres.mjs'
import { notesApp } from '../work/app.mjs'
import { envelopeOf, noteOf, noteSchema, pickFor, randomBelow } from '../work/notes.mjs'

const schema = noteSchema.omit({ labels: true })

async function createTable(pool, rows) {
  await pool.query(`CREATE TABLE notes (
    id integer NOT NULL, title text NOT NULL, body text NOT NULL, status text NOT NULL, priority integer NOT NULL,
    edits integer NOT NULL)`)
  const fill = `INSERT INTO notes SELECT n, 'Consignment ' || n, $1, 'open', n % 5, 0 FROM generate_series(0, $2) n`
  await pool.query(fill, [noteOf(0).body, rows - 1])
  await pool.query('ALTER TABLE notes ADD PRIMARY KEY (id)')
  await pool.query('VACUUM ANALYZE notes')
}

const lock = prepared('lockRow', 'SELECT * FROM notes WHERE id = $1 FOR UPDATE')
const update = prepared(
  'updateRow',
  'UPDATE notes SET title = $2, body = $3, status = $4, priority = $5, edits = $6 WHERE id = $1 RETURNING *',
)
const hashOf = (row) => hash('sha256', JSON.stringify(row))

async function updateRow(client, { id, expectedHash, patch }) {
  const row = await lock(client, id)
  if (!row || hashOf(row) !== expectedHash) return { ok: false, error: 'hash-conflict' }
  const { id: _, ...fields } = row
  const { success, data } = schema.safeParse({ ...fields, ...patch })
  if (!success) return { ok: false, error: 'invalid' }
  const after = await update(client, id, data.title, data.body, data.status, data.priority, data.edits)
  return { ok: true, results: [{ result: { hash: hashOf(after) } }] }
}

async function byHand(pool) {
  await pool.query(logTable)
  return {
    apply: (envelope) => applyOnce(pool, envelope, updateRow),
    hashes: async () => (await pool.query('SELECT * FROM notes ORDER BY id')).rows.map(hashOf),
  }
}

async function throughWaybill(pool) {
  const table = { name: 'notes', subject: 'note', table: 'notes', key: 'id', schema, kinds: { update: true } }
  const host = await openApp(notesApp(defineTable(table)), { store: pool })
  async function list(input) {
    const outcome = await host.call('note.list', input)
    if (!outcome.ok) assert.fail(outcome.error.message)
    return outcome.data
  }
  async function hashes() {
    const all = []
    for (let cursor; cursor !== null; ) {
      const { items, next } = await list({ limit: 1000, ...(cursor && { cursor }) })
      for (const item of items) all[Number(item.id)] = item.hash
      cursor = next
    }
    return all
  }
  return { apply: (envelope) => host.apply(envelope), list, hashes, close: () => host.close() }
}

async function writes(pool, table, { writers, size }) {
  const hashes = await table.hashes()
  const edits = hashes.map(() => 0)
  const envelopeFor = (index, expectedHash) =>
    envelopeOf([{ kind: 'note.update', id: String(index), expectedHash, patch: { edits: edits[index] + 1 } }])

  async function write(index) {
    const envelope = envelopeFor(index, hashes[index])
    const answer = await table.apply(envelope)
    if (!answer.ok) assert.fail(`An update was refused: ${JSON.stringify(answer)}`)
    hashes[index] = answer.results[0].result.hash
    edits[index]++
    return envelope
  }

  async function check() {
    const stale = hashes[0]
    assert.ok((await table.apply(await write(0))).ok, 'an operation sent again is answered again')
    assert.equal((await table.apply(envelopeFor(0, stale))).ok, false)
    const { rows } = await pool.query('SELECT array_agg(edits ORDER BY id) AS edits FROM notes')
    assert.deepEqual(rows[0].edits, edits)
  }

  const measure = () => keepBusy(size.ms, writers, (writer) => write(pickFor(writer, writers, hashes.length)))
  return { measures: { update: measure }, check }
}

function pages(table, rows, size) {
  const steps = {
    prepare: () => randomBelow(rows - 50),
    operate: (first) => table.list({ where: { id: { gte: String(first) } } }),
    verify: ({ items }, first) => assert.deepEqual([items[0].id, items[49].id].map(Number), [first, first + 49]),
  }
  return { measures: { page: () => repeat(size.ms / 2, steps) } }
}

/** A PostgreSQL table that was there already, on the application's own pool: updates guarded by hash, or pages. */
export async function open({ handWritten, holds = 'small', url, ...options }) {
  const pool = openPool(url)
  const rows = options.size[holds]
  await createTable(pool, rows)
  const table = await (handWritten ? byHand(pool) : throughWaybill(pool))
  const work = options.writers ? await writes(pool, table, options) : pages(table, rows, options.size)
  return { ...work, close: () => Promise.resolve(table.close?.()).then(() => pool.end()) }
}
