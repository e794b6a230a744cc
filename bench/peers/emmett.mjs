// Emmett's PostgreSQL event store: one append with an expected version. It reads nothing first, and keeps no record
// of operations, so it validates only the patch.
import { isExpectedVersionConflictError } from '@event-driven-io/emmett'
import { getPostgreSQLEventStore } from '@event-driven-io/emmett-postgresql'
import pg from 'pg'
import { noteSchema } from '../work/notes.mjs'

const patchSchema = noteSchema.partial()

export async function open({ url }) {
  const pool = new pg.Pool({ connectionString: url, max: 16, idleTimeoutMillis: 0 })
  const store = getPostgreSQLEventStore(url, { schema: { autoMigration: 'None' }, connectionOptions: { pool } })
  await store.schema.migrate()

  return {
    async seed(records) {
      const fill = async () => {
        for (const { id, ...data } of records) await store.appendToStream(id, [{ type: 'NoteCreated', data }])
      }
      await Promise.all(Array.from({ length: 16 }, fill))
    },
    async apply({ commands: [{ id, expectedRevision, patch }] }) {
      const { success, data } = patchSchema.safeParse(patch)
      if (!success) return { ok: false }
      try {
        const options = { expectedStreamVersion: BigInt(expectedRevision) }
        await store.appendToStream(id, [{ type: 'NoteUpdated', data }], options)
        return { ok: true }
      } catch (error) {
        if (isExpectedVersionConflictError(error)) return { ok: false }
        throw error
      }
    },
    async records() {
      const { rows } = await pool.query(`SELECT stream_id, json_agg(message_data ORDER BY stream_position) AS events
        FROM emt_messages GROUP BY stream_id ORDER BY stream_id`)
      return rows.map(({ stream_id: id, events }) => Object.assign({ id, revision: events.length }, ...events))
    },
    close: () => store.close().then(() => pool.end()),
  }
}
