// Hand-written on pg: a pool of 16, prepared statements, and one transaction an operation.
import pg from 'pg'
import { answerRepeat, decide, digestOf } from './decide.mjs'

export const notesTable = 'CREATE TABLE notes (id text PRIMARY KEY, revision integer NOT NULL, data text NOT NULL)'
export const logTable = `CREATE TABLE log (
  tx bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, operation text NOT NULL UNIQUE, person text NOT NULL,
  digest text NOT NULL, answer text NOT NULL)`

export const openPool = (url) => new pg.Pool({ connectionString: url, max: 16, idleTimeoutMillis: 0 })

export function prepared(name, text) {
  return async (client, ...values) => (await client.query({ name, text, values })).rows[0]
}

const findOperation = prepared('findOperation', 'SELECT digest, answer FROM log WHERE operation = $1')
const log = prepared('log', 'INSERT INTO log (operation, person, digest, answer) VALUES ($1, $2, $3, $4)')
const lock = prepared('lock', 'SELECT revision, data FROM notes WHERE id = $1 FOR UPDATE')
const update = prepared('update', 'UPDATE notes SET revision = $2, data = $3 WHERE id = $1')

/** Runs `change` once for an envelope, in the transaction that records it. */
export async function applyOnce(pool, envelope, change) {
  const digest = digestOf(envelope)
  const client = await pool.connect()
  try {
    await client.query('BEGIN')
    const earlier = await findOperation(client, envelope.operationId)
    const answer = earlier ? answerRepeat(earlier, digest) : await change(client, envelope.commands[0])
    if (answer.ok && !earlier) {
      await log(client, envelope.operationId, envelope.by.person, digest, JSON.stringify(answer))
    }
    await client.query('COMMIT')
    return answer
  } catch (error) {
    await client.query('ROLLBACK')
    throw error
  } finally {
    client.release()
  }
}

async function updateNote(client, command) {
  const row = await lock(client, command.id)
  const { fields, ...answer } = decide(command, row?.revision, row && JSON.parse(row.data))
  if (answer.ok) await update(client, command.id, answer.revision, JSON.stringify(fields))
  return answer
}

export async function open({ url }) {
  const pool = openPool(url)
  await pool.query(`${notesTable}; ${logTable}`)
  return {
    async seed(records) {
      const rows = [...records].map(({ id, ...fields }) => ({ id, data: JSON.stringify(fields) }))
      const insert = 'INSERT INTO notes SELECT id, 1, data FROM json_to_recordset($1) AS given (id text, data text)'
      await pool.query(insert, [JSON.stringify(rows)])
    },
    apply: (envelope) => applyOnce(pool, envelope, updateNote),
    async records() {
      const { rows } = await pool.query('SELECT id, revision, data FROM notes ORDER BY id')
      return rows.map(({ id, revision, data }) => ({ id, revision, ...JSON.parse(data) }))
    },
    operations: async () => Number((await pool.query('SELECT count(*) FROM log')).rows[0].count),
    close: () => pool.end(),
  }
}
