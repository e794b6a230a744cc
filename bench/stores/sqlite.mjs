// Hand-written on better-sqlite3: prepared statements, and one durable transaction an operation.
import { join } from 'node:path'
import Database from 'better-sqlite3'
import { answerRepeat, decide, digestOf } from './decide.mjs'

const recordOf = ({ id, revision, data }) => ({ id, revision, ...JSON.parse(data) })

export function open({ folder }) {
  const db = new Database(join(folder, 'store.db'))
  db.pragma('journal_mode = WAL')
  db.pragma('synchronous = FULL')
  db.exec(`
    CREATE TABLE IF NOT EXISTS notes (id TEXT PRIMARY KEY, revision INTEGER NOT NULL, data TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS log (
      tx INTEGER PRIMARY KEY, operation TEXT NOT NULL UNIQUE, person TEXT NOT NULL, digest TEXT NOT NULL,
      answer TEXT NOT NULL)`)
  const findOperation = db.prepare('SELECT digest, answer FROM log WHERE operation = ?')
  const find = db.prepare('SELECT id, revision, data FROM notes WHERE id = ?')
  const page = db.prepare('SELECT id, revision, data FROM notes WHERE id > ? ORDER BY id LIMIT ?')
  const insert = db.prepare('INSERT INTO notes (revision, data, id) VALUES (?, ?, ?)')
  const update = db.prepare('UPDATE notes SET revision = ?, data = ? WHERE id = ?')
  const log = db.prepare('INSERT INTO log (operation, person, digest, answer) VALUES (?, ?, ?, ?)')

  const apply = db.transaction((envelope) => {
    const digest = digestOf(envelope)
    const earlier = findOperation.get(envelope.operationId)
    if (earlier) return answerRepeat(earlier, digest)

    const [command] = envelope.commands
    const row = find.get(command.id)
    const { fields, ...answer } = decide(command, row?.revision, row && JSON.parse(row.data))
    if (!answer.ok) return answer
    const write = row ? update : insert
    write.run(answer.revision, JSON.stringify(fields), command.id)
    log.run(envelope.operationId, envelope.by.person, digest, JSON.stringify(answer))
    return answer
  }).immediate

  return {
    apply,
    seed: db.transaction((records) => {
      for (const { id, ...fields } of records) insert.run(1, JSON.stringify(fields), id)
    }),
    /** The transaction stays open while `fill` reads its input. */
    async load(fill) {
      db.exec('BEGIN IMMEDIATE')
      await fill((id, fields) => insert.run(1, JSON.stringify(fields), id))
      db.exec('COMMIT')
    },
    show(id) {
      const row = find.get(id)
      return row && recordOf(row)
    },
    page: (after, limit) => page.all(after, limit).map(recordOf),
    *records() {
      for (const row of page.iterate('', -1)) yield recordOf(row)
    },
    operations: () => db.prepare('SELECT count(*) FROM log').pluck().get(),
    close: () => db.close(),
  }
}
