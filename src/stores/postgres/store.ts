import type { Snapshot, Store, TableUse, Turn, Wanted } from '../../engine/store.ts'
import { OutcomeUnknown } from '../../engine/store.ts'
import type { TableAccess } from '../../engine/tables/port.ts'
import { emptySnapshot } from '../empty.ts'
import { defaultLockTimeoutMs, setting, unavailable } from '../faults.ts'
import { checkFormat } from '../format.ts'
import { PostgresDatabase } from './database.ts'
import { sqlState } from './faults.ts'
import { locationOf, type PostgresPool, readUrl } from './pool.ts'
import type { Session } from './session.ts'
import { type Place, PostgresSnapshot } from './snapshot.ts'
import { defaultSchema, formatVersion, inspect, migrate, obstacleToWriting, prefixOf } from './tables.ts'
import { PostgresTurn } from './turn.ts'

export interface PostgresOptions {
  /** The schema that holds the tables. Unless set, it is the URL's `?schema=`, or else `waybill`. */
  schema?: string
  /** The size of the pool that is made for a URL. 10 unless set. */
  connections?: number
  /** How long to wait for a connection, and then for other writers. 15 seconds unless set. */
  lockTimeoutMs?: number
  /** How long the server lets a silent host keep a workspace's lock. 10 seconds unless set. */
  idleTimeoutMs?: number
  /** How much longer than `lockTimeoutMs` the server may take to answer. 60 seconds unless set. */
  answerTimeoutMs?: number
}

/** Connects when it is first used. The first write makes the tables. A pool that was given is left open. */
export function openPostgresStore(source: string | PostgresPool, options: PostgresOptions = {}): Store {
  const { location, schema } = typeof source === 'string' ? readUrl(source) : { location: locationOf(source) }
  const database = new PostgresDatabase(source, {
    location,
    connections: setting(options, 'connections', 10),
    lockTimeoutMs: setting(options, 'lockTimeoutMs', defaultLockTimeoutMs),
    idleTimeoutMs: setting(options, 'idleTimeoutMs', 10_000),
    answerTimeoutMs: setting(options, 'answerTimeoutMs', 60_000),
  })
  return new PostgresStore(database, options.schema ?? schema ?? defaultSchema)
}

const missingSchemaOrTable = /^(3F000|42P01)/

class PostgresStore implements Store {
  readonly #database: PostgresDatabase
  readonly #schema: string
  readonly #prefix: string
  #isCurrent = false
  #openTables: ((session: Session) => TableAccess) | undefined

  constructor(database: PostgresDatabase, schema: string) {
    this.#database = database
    this.#schema = schema
    this.#prefix = prefixOf(schema)
  }

  read<T>(workspace: string, work: (snapshot: Snapshot) => Promise<T>): Promise<T> {
    return this.#use(async () => {
      if (!this.#isCurrent && !(await this.#prepare({ create: false }))) return work(emptySnapshot)
      return this.#database.read((session) => work(new PostgresSnapshot(session, this.#place(workspace))))
    })
  }

  write<T>(workspace: string, wanted: Wanted, work: (turn: Turn) => Promise<T>): Promise<T> {
    return this.#use(async () => {
      if (!this.#isCurrent) await this.#prepare({ create: true })
      const openTables = wanted.tables && (await this.#tables())
      return this.#database.write([this.#schema, workspace], async (session) => {
        const turn = new PostgresTurn(session, this.#place(workspace))
        const begun = turn.begin(wanted)
        await (openTables ? Promise.all([begun, wanted.tables?.(openTables(session))]) : begun)
        return work(turn)
      })
    })
  }

  withTables<T>(
    workspace: string,
    use: TableUse,
    work: (snapshot: Snapshot, tables: TableAccess) => Promise<T>,
  ): Promise<T> {
    return this.#use(async () => {
      const exists = this.#isCurrent || (await this.#prepare({ create: false }))
      const openTables = await this.#tables()
      return this.#database[use]((session) =>
        work(exists ? new PostgresSnapshot(session, this.#place(workspace)) : emptySnapshot, openTables(session)),
      )
    })
  }

  workspaces(): Promise<string[]> {
    return this.#use(async () => {
      if (!(await this.#prepare({ create: false }))) return []
      const query = `SELECT workspace FROM ${this.#prefix}workspaces ORDER BY workspace`
      return (await this.#database.read((session) => session.query(query))).map(([name]) => name as string)
    })
  }

  describe(): ReturnType<Store['describe']> {
    return this.#use(async () => ({
      engine: 'postgres',
      location: `${this.#database.location} (schema ${this.#schema})`,
      formatVersion: (await this.#storedFormat()) || null,
    }))
  }

  checkWritable(): Promise<void> {
    return this.#use(async () => {
      const obstacle = await this.#database.read((session) => obstacleToWriting(session, this.#schema))
      if (obstacle) throw unavailable(this.#database.location, obstacle)
    })
  }

  close(): Promise<void> {
    return this.#database.close()
  }

  async #tables(): Promise<(session: Session) => TableAccess> {
    this.#openTables ??= (await import('./mapped/access.ts')).tablesAt(this.#database.location)
    return this.#openTables
  }

  #place(workspace: string): Place {
    return { location: this.#database.location, prefix: this.#prefix, workspace }
  }

  async #use<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await this.#database.use(work)
    } catch (error) {
      if (error instanceof Error && missingSchemaOrTable.test(sqlState(error.cause) ?? '')) this.#isCurrent = false
      throw error
    }
  }

  async #storedFormat(): Promise<number> {
    return (await this.#database.read((session) => inspect(session, this.#schema))).format
  }

  /** Says whether there are tables, after bringing them to the present format. Current ones take no DDL and no lock. */
  async #prepare({ create }: { create: boolean }): Promise<boolean> {
    const found = await this.#storedFormat()
    checkFormat(this.#database.location, found, formatVersion)
    if (found === 0 && !create) return false
    if (found < formatVersion) await this.#migrate()
    this.#isCurrent = true
    return true
  }

  async #migrate(): Promise<void> {
    try {
      await this.#database.write([this.#schema], (session) => migrate(session, this.#schema))
    } catch (error) {
      // Whatever became of the tables, the caller's own work has not begun.
      if (!(error instanceof OutcomeUnknown) && sqlState(error) === undefined) throw error
      throw unavailable(this.#database.location, `its tables could not be made (${(error as Error).message})`, error)
    }
  }
}
