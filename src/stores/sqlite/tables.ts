import { checkFormat, type Migrations, script, stepsFrom } from '../format.ts'
import type { Session } from './session.ts'

/**
 * Rows that may be large live in rowid tables, where a look-up never reads a neighbour's JSON, an update dirties one
 * page and an insert is an append. A row of the log needs no index at all: its rowid is `workspace << 40 | tx`.
 * Nor does an entry's first change, which is most often its only one.
 */
const migrations: Migrations = [
  [
    'CREATE TABLE waybill_format (version INTEGER NOT NULL, scrubs_asked INTEGER NOT NULL, scrubs_done INTEGER NOT NULL)',
    'INSERT INTO waybill_format VALUES (0, 0, 0)',
    `CREATE TABLE waybill_workspaces (
  workspace INTEGER PRIMARY KEY CHECK (workspace < 1 << 23), name TEXT NOT NULL UNIQUE,
  tx INTEGER NOT NULL, version TEXT NOT NULL, layout TEXT
)`,
    `CREATE TABLE waybill_records (
  workspace INTEGER NOT NULL, collection TEXT NOT NULL, id TEXT NOT NULL, revision INTEGER NOT NULL,
  schema_version INTEGER NOT NULL, tx INTEGER NOT NULL, position INTEGER NOT NULL, data TEXT,
  UNIQUE (workspace, collection, id)
)`,
    `CREATE TABLE waybill_entries (
  workspace INTEGER NOT NULL, collection TEXT NOT NULL, index_name TEXT NOT NULL, key TEXT NOT NULL, id TEXT NOT NULL,
  PRIMARY KEY (workspace, collection, index_name, key, id)
) WITHOUT ROWID`,
    `CREATE TABLE waybill_first_changes (
  place INTEGER PRIMARY KEY, tx INTEGER NOT NULL, position INTEGER NOT NULL,
  collection TEXT NOT NULL, id TEXT NOT NULL, revision INTEGER NOT NULL, schema_version INTEGER NOT NULL,
  previous_tx INTEGER, previous_position INTEGER, data TEXT
)`,
    `CREATE TABLE waybill_further_changes (
  workspace INTEGER NOT NULL, tx INTEGER NOT NULL, position INTEGER NOT NULL,
  collection TEXT NOT NULL, id TEXT NOT NULL, revision INTEGER NOT NULL, schema_version INTEGER NOT NULL,
  previous_tx INTEGER, previous_position INTEGER, data TEXT,
  UNIQUE (workspace, tx, position)
)`,
    `CREATE TABLE waybill_log (
  place INTEGER PRIMARY KEY, workspace INTEGER NOT NULL, tx INTEGER NOT NULL, version TEXT NOT NULL,
  is_commit INTEGER NOT NULL, time INTEGER NOT NULL, person TEXT NOT NULL, agent TEXT, session TEXT, operation_id TEXT,
  detail TEXT NOT NULL, answer TEXT
)`,
    'CREATE UNIQUE INDEX waybill_log_operation ON waybill_log (workspace, person, operation_id) WHERE operation_id IS NOT NULL',
    'CREATE INDEX waybill_log_agent ON waybill_log (agent) WHERE agent IS NOT NULL',
    'CREATE INDEX waybill_log_session ON waybill_log (session) WHERE session IS NOT NULL',
    `CREATE TABLE waybill_versions (
  workspace INTEGER NOT NULL, era INTEGER NOT NULL, prefix TEXT NOT NULL, tx INTEGER NOT NULL,
  PRIMARY KEY (workspace, era, prefix, tx)
) WITHOUT ROWID`,
  ],
]

export const formatVersion = migrations.length

/** The rowid of an entry of the log, from the parameters workspace and tx. */
export const place = '(? << 40 | ?)'
export const greatestTx = 2 ** 40 - 1

/** The SQL that takes a SQLite store from a format version (0 is no tables) to the present one. */
export function sqliteDdl({ from = 0 }: { from?: number } = {}): string {
  return script(stepsFrom(from, migrations, 'waybill_format'))
}

/** The format version of the file, or 0 when it has none of Waybill's tables. */
export function storedFormat(session: Session): number {
  const { connection } = session
  connection.hasTables ||= session.get("SELECT 1 FROM sqlite_schema WHERE name = 'waybill_format'") !== undefined
  return connection.hasTables ? Number(session.get('SELECT version FROM waybill_format')?.[0]) : 0
}

/** Like `storedFormat`, for a caller that is about to use the tables. */
export function usableFormat(session: Session): number {
  const found = storedFormat(session)
  checkFormat(session.connection.file, found, formatVersion)
  return found
}

export function migrate(session: Session): void {
  for (const step of stepsFrom(usableFormat(session), migrations, 'waybill_format')) session.run(step)
}
