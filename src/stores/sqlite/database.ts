import { OutcomeUnknown } from '../../engine/store.ts'
import { WaybillError } from '../../protocol/failure.ts'
import { busy, codeOf } from '../faults.ts'
import { Gate } from '../gate.ts'
import { Lifetime } from '../lifetime.ts'
import { type Connection, connect, createFile, faultOf, fileExists } from './connection.ts'
import { Session } from './session.ts'

const mostReaders = 16
const writerSettings = `
  PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
  PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 67108864`

/** SQLite keeps no queue for its lock, so a writer that is never idle leaves a gap longer than a waiter's pause. */
const gapMs = 3
const stintMs = { alone: 250, contended: 25 }

const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms))

/** The transactions on one file: one writer at a time, and a bounded pool of readers. It knows nothing of tables. */
export class SqliteDatabase {
  readonly file: string
  readonly lockTimeoutMs: number
  readonly #lifetime: Lifetime
  readonly #writing = new Gate(1)
  readonly #reading = new Gate(mostReaders)
  readonly #idleReaders: Connection[] = []
  readonly #late = (): Error => busy(this.file)
  #writer: Connection | undefined
  #stintStart = 0
  #lastRelease = Number.NEGATIVE_INFINITY
  #lastContention = Number.NEGATIVE_INFINITY

  constructor(file: string, lockTimeoutMs: number) {
    this.file = file
    this.lockTimeoutMs = lockTimeoutMs
    this.#lifetime = new Lifetime(file)
  }

  /** Runs `work` on one snapshot, or on nothing while there is no file. */
  read<T>(work: (session: Session | undefined) => Promise<T>): Promise<T> {
    return this.#through(this.#reading, async () => {
      const connection = this.#idleReaders.pop() ?? (fileExists(this.file) ? await connect(this.file) : undefined)
      if (!connection) return work(undefined)
      const session = new Session(connection)
      try {
        session.run('BEGIN')
        await this.whenFree(() => connection.prepared('PRAGMA schema_version').get())
        return await work(session)
      } finally {
        session.end()
        this.#idleReaders.push(connection)
      }
    })
  }

  /** Runs `work` in a write transaction, and then `afterwards` outside one, before this process's next writer. */
  write<T>(
    work: (session: Session) => Promise<T>,
    afterwards?: (connection: Connection) => Promise<void> | undefined,
  ): Promise<T> {
    return this.rehearse(async (session) => {
      const result = await work(session)
      this.#commit(session)
      await afterwards?.(session.connection)
      return result
    })
  }

  /** Runs `work` in a write transaction, and rolls back whatever it has not committed. */
  rehearse<T>(work: (session: Session) => Promise<T>): Promise<T> {
    return this.#through(this.#writing, async () => {
      this.#writer ??= await this.#openWriter()
      const connection = this.#writer
      if (this.#owesGap()) await pause(gapMs)
      await this.whenFree(() => connection.prepared('BEGIN IMMEDIATE').run())
      const session = new Session(connection)
      try {
        return await work(session)
      } finally {
        session.end()
        this.#lastRelease = performance.now()
      }
    })
  }

  /** Tries until no other process is in the way. The pauses are asynchronous, so this process goes on serving. */
  async whenFree(attempt: () => unknown, timeoutMs = this.lockTimeoutMs): Promise<void> {
    for (let deadline: number | undefined; ; await pause(1 + Math.random() * 2)) {
      try {
        attempt()
        return
      } catch (error) {
        const fault = faultOf(this.file, error)
        if (codeOf(fault) !== 'store-busy') throw fault
        this.#lastContention = performance.now()
        deadline ??= this.#lastContention + timeoutMs
        if (this.#lastContention >= deadline) throw fault
      }
    }
  }

  close(): Promise<void> {
    return this.#lifetime.end(() => {
      for (const connection of [...this.#idleReaders, this.#writer]) connection?.driver.close()
    })
  }

  #through<T>(gate: Gate, task: () => Promise<T>): Promise<T> {
    return this.#lifetime.during(() => gate.pass(task, this.lockTimeoutMs, this.#late))
  }

  async #openWriter(): Promise<Connection> {
    createFile(this.file)
    const connection = await connect(this.file)
    try {
      await this.whenFree(() => connection.driver.exec(writerSettings))
      return connection
    } catch (error) {
      connection.driver.close()
      throw error
    }
  }

  #owesGap(): boolean {
    const now = performance.now()
    const stint = now - this.#lastContention < 1000 ? stintMs.contended : stintMs.alone
    const rested = now - this.#lastRelease >= gapMs
    const owes = !rested && now - this.#stintStart > stint
    if (rested || owes) this.#stintStart = now
    return owes
  }

  #commit(session: Session): void {
    session.check()
    try {
      session.connection.prepared('COMMIT').run()
    } catch (error) {
      // The commit's last frame may be on the disk, where recovery would find it.
      const wasWritten = /^SQLITE_IOERR_(FSYNC|DIR_FSYNC|SHM)/.test(codeOf(error))
      if (wasWritten) throw new OutcomeUnknown(`The disk did not confirm a commit to ${this.file}.`, { cause: error })
      if (codeOf(error) === 'SQLITE_CONSTRAINT_FOREIGNKEY')
        throw new WaybillError('ref-missing', 'A deferred foreign key does not hold, so nothing was written.')
      throw faultOf(this.file, error)
    }
  }
}
