import { resolve } from 'node:path'
import type { Snapshot, Store, TableUse, Turn, Wanted } from '../../engine/store.ts'
import type { TableAccess } from '../../engine/tables/port.ts'
import { WaybillError } from '../../protocol/failure.ts'
import { emptySnapshot } from '../empty.ts'
import { defaultLockTimeoutMs, setting, unavailable } from '../faults.ts'
import { checkWritable, fileExists } from './connection.ts'
import { SqliteDatabase } from './database.ts'
import { Scrubber } from './scrub.ts'
import type { Session } from './session.ts'
import { SqliteSnapshot } from './snapshot.ts'
import { formatVersion, migrate, storedFormat, usableFormat } from './tables.ts'
import { SqliteTurn } from './turn.ts'

export interface SqliteOptions {
  /** How long a write waits for other writers before it fails with `store-busy`. 15 seconds unless set. */
  lockTimeoutMs?: number
}

/** Opens nothing until it is used. The first write makes the file and its folder, private to the user. */
export function openSqliteStore(file: string, options: SqliteOptions = {}): Store {
  if (file.trim() === '' || file === ':memory:') {
    throw new WaybillError('configuration', 'A SQLite store needs the path of a file: it cannot be kept in memory.')
  }
  // The driver trims the name that it is given.
  return new SqliteStore(
    new SqliteDatabase(resolve(file.trim()), setting(options, 'lockTimeoutMs', defaultLockTimeoutMs)),
  )
}

class SqliteStore implements Store {
  readonly #database: SqliteDatabase
  readonly #scrubber: Scrubber
  #Access: (new (session: Session) => TableAccess) | undefined

  constructor(database: SqliteDatabase) {
    this.#database = database
    this.#scrubber = new Scrubber(database)
  }

  read<T>(workspace: string, work: (snapshot: Snapshot) => Promise<T>): Promise<T> {
    return this.#readTables((session) => work(session ? new SqliteSnapshot(session, workspace) : emptySnapshot))
  }

  write<T>(workspace: string, wanted: Wanted, work: (turn: Turn) => Promise<T>): Promise<T> {
    if (wanted.tables && !this.#Access) return this.#tables().then(() => this.write(workspace, wanted, work))
    let scrub = 0
    return this.#database.write(
      async (session) => {
        migrate(session)
        if (wanted.tables && this.#Access) await wanted.tables(new this.#Access(session))
        const outcome = await work(new SqliteTurn(session, workspace, wanted))
        scrub = this.#scrubber.waiting(session)
        return outcome
      },
      (connection) => (scrub ? this.#scrubber.run(connection, scrub) : undefined),
    )
  }

  async withTables<T>(
    workspace: string,
    use: TableUse,
    work: (snapshot: Snapshot, tables: TableAccess) => Promise<T>,
  ): Promise<T> {
    const Access = await this.#tables()
    const run = (session: Session | undefined): Promise<T> => {
      if (!session) throw this.#noFile()
      // A rehearsal's migration is rolled back with the rest of it.
      if (use === 'rehearse' && usableFormat(session) > 0) migrate(session)
      return work(
        usableFormat(session) > 0 ? new SqliteSnapshot(session, workspace) : emptySnapshot,
        new Access(session),
      )
    }
    return use === 'read' ? this.#readCurrent(run) : this.#database.rehearse(run)
  }

  workspaces(): Promise<string[]> {
    return this.#readTables(async (session) => {
      const rows = session?.all('SELECT name FROM waybill_workspaces ORDER BY name') ?? []
      return rows.map(([name]) => name as string)
    })
  }

  describe(): ReturnType<Store['describe']> {
    return this.#database.read(async (session) => ({
      engine: 'sqlite',
      location: this.#database.file,
      formatVersion: (session && storedFormat(session)) || null,
    }))
  }

  checkWritable(): Promise<void> {
    return checkWritable(this.#database.file)
  }

  close(): Promise<void> {
    return this.#database.close()
  }

  /** A mistyped path must not become a new database. */
  async #tables(): Promise<new (session: Session) => TableAccess> {
    if (!this.#Access && !fileExists(this.#database.file)) throw this.#noFile()
    this.#Access ??= (await import('./mapped/access.ts')).SqliteAccess
    return this.#Access
  }

  #noFile(): Error {
    return unavailable(this.#database.file, 'there is no such file. The store must be the database that has the tables')
  }

  /** Gives `work` no session while there are none of Waybill's tables. */
  #readTables<T>(work: (session: Session | undefined) => Promise<T>): Promise<T> {
    return this.#readCurrent((session) => work(session?.connection.hasTables ? session : undefined))
  }

  /** Tables of an older format are migrated first. */
  async #readCurrent<T>(work: (session: Session | undefined) => Promise<T>): Promise<T> {
    const done = await this.#database.read(async (session) => {
      const found = session ? usableFormat(session) : 0
      if (found > 0 && found < formatVersion) return undefined
      return { result: await work(session) }
    })
    if (done) return done.result
    await this.#database.write(async (session) => migrate(session))
    return this.#readCurrent(work)
  }
}
