import { createHash } from 'node:crypto'
import { busy, unavailable } from '../faults.ts'
import { Lifetime } from '../lifetime.ts'
import { faultOf } from './faults.ts'
import { createPool, type PostgresClient, type PostgresPool } from './pool.ts'
import { Session } from './session.ts'

export interface Settings {
  location: string
  connections: number
  lockTimeoutMs: number
  idleTimeoutMs: number
  answerTimeoutMs: number
}

/** The pool drops an idle connection that fails. Without a listener it would also end the process. */
const ignore = (): void => {}

function takeLock(names: readonly string[]): string {
  return `pg_advisory_xact_lock('${createHash('sha256').update(JSON.stringify(names)).digest().readBigInt64BE()}')`
}

/** The transactions on one pool. They leave no state in a connection, so a pooler may stand in between. */
export class PostgresDatabase {
  readonly location: string
  readonly #source: string | PostgresPool
  readonly #settings: Settings
  readonly #lifetime: Lifetime
  #pool: Promise<PostgresPool> | undefined
  #endPool: (() => unknown) | undefined

  constructor(source: string | PostgresPool, settings: Settings) {
    this.location = settings.location
    this.#source = source
    this.#settings = settings
    this.#lifetime = new Lifetime(settings.location)
  }

  /** Closing waits for `work`, which makes its transactions with `read` and `write`. */
  use<T>(work: () => Promise<T>): Promise<T> {
    return this.#lifetime.during(work)
  }

  /** Runs `work` on one snapshot, taken with its first statement. The answer does not wait for the snapshot's end. */
  async read<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const session = await this.#session()
    try {
      session.hold('BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY')
      return await work(session)
    } finally {
      this.#lifetime.waitFor(session.end())
    }
  }

  /**
   * Runs `work` in a transaction whose statements see every commit made before the lock was granted. An advisory lock
   * is granted in the order it was asked for, which a lock on a row that keeps changing is not.
   */
  write<T>(lock: readonly string[], work: (session: Session) => Promise<T>): Promise<T> {
    return this.#transaction(lock, work)
  }

  /** Runs `work` in a transaction that may write, waits for no turn, and is rolled back. */
  rehearse<T>(work: (session: Session) => Promise<T>): Promise<T> {
    return this.#transaction(undefined, work)
  }

  async #transaction<T>(lock: readonly string[] | undefined, work: (session: Session) => Promise<T>): Promise<T> {
    const session = await this.#session()
    // A host that is paused stops beating and loses the lock. One that is only slow keeps it.
    const heartbeat = setInterval(() => session.beat(), this.#settings.idleTimeoutMs / 4)
    try {
      session.hold('BEGIN ISOLATION LEVEL READ COMMITTED')
      session.hold(lock ? `${this.#limitWaits()}, ${takeLock(lock)}` : this.#limitWaits())
      const result = await work(session)
      if (lock) await session.commit()
      return result
    } finally {
      clearInterval(heartbeat)
      await session.end()
    }
  }

  close(): Promise<void> {
    return this.#lifetime.end(async () => {
      await this.#endPool?.()
    })
  }

  /** `tcp_user_timeout` covers a host that pauses while the server is sending to it, and so is not idle. */
  #limitWaits(): string {
    const { lockTimeoutMs, idleTimeoutMs } = this.#settings
    return `SELECT set_config('lock_timeout', '${lockTimeoutMs}', true),
      set_config('idle_in_transaction_session_timeout', '${idleTimeoutMs}', true),
      set_config('tcp_user_timeout', '${idleTimeoutMs}', true),
      CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`
  }

  async #session(): Promise<Session> {
    const { location, lockTimeoutMs, answerTimeoutMs } = this.#settings
    try {
      this.#pool ??= this.#openPool()
      return new Session(await this.#connect(await this.#pool), location, lockTimeoutMs + answerTimeoutMs)
    } catch (error) {
      throw faultOf(location, error)
    }
  }

  /** Bounds the wait itself, because an application's pool may have no time-out. */
  #connect(pool: PostgresPool): Promise<PostgresClient> {
    return new Promise((resolve, reject) => {
      const connecting = pool.connect()
      const timer = setTimeout(() => {
        connecting.then((client) => client.release(), ignore)
        const isQueued = 'waitingCount' in pool && Number(pool.waitingCount) > 0
        reject(isQueued ? busy(this.location) : unavailable(this.location, 'it gave no connection in time'))
      }, this.#settings.lockTimeoutMs)
      connecting.then(resolve, reject).then(() => clearTimeout(timer))
    })
  }

  async #openPool(): Promise<PostgresPool> {
    const source = this.#source
    if (typeof source !== 'string') {
      source.on('error', ignore)
      this.#endPool = () => source.removeListener('error', ignore)
      return source
    }
    const pool = await createPool(source, this.#settings.connections, this.#settings.lockTimeoutMs + 500)
    pool.on('error', ignore)
    this.#endPool = () => pool.end()
    return pool
  }
}
