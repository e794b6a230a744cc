import { WaybillError } from '../../protocol/failure.ts'
import { type Migrations, script, stepsFrom } from '../format.ts'
import { literal } from './literal.ts'
import { createLookUp, createSave } from './routines.ts'
import type { Session } from './session.ts'

export const defaultSchema = 'waybill'

const name = 'text COLLATE "C" NOT NULL'

/**
 * The workspace, as the log's secondary indexes hold it. "POSIX" sorts as "C" does, but the planner cannot match it to
 * the primary key, by which it would otherwise walk the whole log of a workspace that its statistics do not know yet.
 */
export const workspaceApart = 'workspace COLLATE "POSIX"'

/** Columns come in the order of the cells of a row, after the workspace. */
function migrations(prefix: string): Migrations {
  return [
    [
      `CREATE TABLE ${prefix}format (version integer NOT NULL)`,
      `INSERT INTO ${prefix}format VALUES (0)`,
      `CREATE TABLE ${prefix}workspaces (
  workspace ${name} PRIMARY KEY, tx bigint NOT NULL, version text NOT NULL, layout text
) WITH (fillfactor = 30)`,
      `CREATE TABLE ${prefix}records (
  workspace ${name}, collection ${name}, id ${name},
  revision bigint NOT NULL, schema_version integer NOT NULL, tx bigint NOT NULL, position integer NOT NULL, data text,
  PRIMARY KEY (workspace, collection, id)
) WITH (fillfactor = 85)`,
      `CREATE TABLE ${prefix}entries (
  workspace ${name}, collection ${name}, index_name ${name},
  key ${name}, id ${name},
  PRIMARY KEY (workspace, collection, index_name, key, id)
)`,
      `CREATE TABLE ${prefix}changes (
  workspace ${name}, collection ${name}, id ${name},
  revision bigint NOT NULL, schema_version integer NOT NULL, tx bigint NOT NULL, position integer NOT NULL, data text,
  previous_tx bigint, previous_position integer,
  PRIMARY KEY (workspace, tx, position)
)`,
      `CREATE TABLE ${prefix}log (
  workspace ${name}, tx bigint NOT NULL, version ${name},
  is_commit smallint NOT NULL, time bigint NOT NULL, person ${name}, agent text COLLATE "C",
  session text COLLATE "C", operation_id text COLLATE "C", detail text NOT NULL, answer text,
  PRIMARY KEY (workspace, tx)
)`,
      `CREATE UNIQUE INDEX log_operation ON ${prefix}log (${workspaceApart}, person, operation_id) WHERE operation_id IS NOT NULL`,
      `CREATE INDEX log_agent ON ${prefix}log (${workspaceApart}, agent, tx) WHERE agent IS NOT NULL`,
      `CREATE INDEX log_session ON ${prefix}log (${workspaceApart}, session, tx) WHERE session IS NOT NULL`,
      `CREATE INDEX log_version ON ${prefix}log (version) WHERE is_commit = 1`,
      createLookUp(prefix, workspaceApart),
      createSave(prefix),
    ],
  ]
}

export const formatVersion = migrations('').length

/** What comes before the name of each table. */
export function prefixOf(schema: string): string {
  if (/^(?!pg_)[\w-]{1,63}$/.test(schema)) return `"${schema}".`
  throw new WaybillError(
    'configuration',
    'The name of a PostgreSQL schema must be 1 to 63 letters, digits, _ or -, and cannot start with pg_.',
  )
}

const createSchema = (schema: string): string => `CREATE SCHEMA IF NOT EXISTS ${prefixOf(schema).slice(0, -1)}`

function steps(schema: string, from: number): string[] {
  const prefix = prefixOf(schema)
  return stepsFrom(from, migrations(prefix), `${prefix}format`)
}

/** The SQL that takes a PostgreSQL store from a format version (0 is no tables) to the present one. */
export function postgresDdl({ schema = defaultSchema, from = 0 }: { schema?: string; from?: number } = {}): string {
  return script([...(from === 0 ? [createSchema(schema)] : []), ...steps(schema, from)])
}

interface Found {
  /** 0 when there are no tables. */
  format: number
  hasSchema: boolean
  encoding: string
}

/** Asks the catalogue first, so that a missing table raises no error and leaves nothing in the server's log. */
export async function inspect(session: Session, schema: string): Promise<Found> {
  const [cells] = await session.query(`SELECT count(space.oid), count(relation.oid), current_setting('server_encoding')
    FROM pg_catalog.pg_namespace AS space
    LEFT JOIN pg_catalog.pg_class AS relation ON relnamespace = space.oid AND relname = 'format'
    WHERE nspname = ${literal(schema)}`)
  const [stored] = Number(cells?.[1]) ? await session.query(`SELECT version FROM ${prefixOf(schema)}format`) : []
  return { format: Number(stored?.[0] ?? 0), hasSchema: Number(cells?.[0]) > 0, encoding: String(cells?.[2]) }
}

function checkEncoding(encoding: string): void {
  if (encoding === 'UTF8' || encoding === 'SQL_ASCII') return
  throw new WaybillError('configuration', `The store needs a database whose encoding is UTF8, not ${encoding}.`)
}

/** Why the next write would fail, if the catalogue can tell. */
export async function obstacleToWriting(session: Session, schema: string): Promise<string | undefined> {
  const { format, hasSchema, encoding } = await inspect(session, schema)
  if (format === 0) checkEncoding(encoding)
  const [privilege, lack] =
    format > 0
      ? [`has_table_privilege(${literal(`${prefixOf(schema)}log`)}, 'INSERT')`, 'write to the tables of']
      : hasSchema
        ? [
            `has_schema_privilege(${literal(schema)}, 'CREATE') AND has_schema_privilege(${literal(schema)}, 'USAGE')`,
            'create tables in',
          ]
        : ["has_database_privilege(current_database(), 'CREATE')", 'create']
  const [cells] = await session.query(`SELECT current_user, ${privilege},
    pg_is_in_recovery() OR current_setting('default_transaction_read_only')::boolean`)
  const [role, isAllowed, isReadOnly] = cells ?? []
  if (isReadOnly === 't') return 'the database is read-only'
  return isAllowed === 't' ? undefined : `the role "${role}" may not ${lack} the schema "${schema}"`
}

/** Runs under a lock, and looks again: another host may have migrated meanwhile. */
export async function migrate(session: Session, schema: string): Promise<void> {
  const { format, hasSchema, encoding } = await inspect(session, schema)
  checkEncoding(encoding)
  // Even with IF NOT EXISTS this takes a privilege that the owner of a ready-made schema may lack.
  if (!hasSchema) session.hold(createSchema(schema))
  for (const step of steps(schema, format)) session.hold(step)
}
