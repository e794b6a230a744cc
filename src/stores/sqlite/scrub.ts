import { busy } from '../faults.ts'
import type { Connection } from './connection.ts'
import type { SqliteDatabase } from './database.ts'
import type { Session } from './session.ts'

const retryMs = 10_000

/** The request commits with the writes, so a crash or a long reader delays the scrub and cannot cancel it. */
export function requestScrub(session: Session): void {
  session.run('UPDATE waybill_format SET scrubs_asked = scrubs_asked + 1')
}

/**
 * Clears replaced content out of the files. `secure_delete` would not do, because a page that was rebalanced
 * keeps copies of the rows that moved away. So the file is rebuilt, and then the write-ahead log is emptied.
 */
export class Scrubber {
  readonly #database: SqliteDatabase
  #rebuiltFor = 0
  #unfinished = { request: 0, at: 0 }

  constructor(database: SqliteDatabase) {
    this.#database = database
  }

  /** The number of the latest request if it is still waiting, or 0. */
  waiting(session: Session): number {
    return Number(session.get('SELECT iif(scrubs_asked > scrubs_done, scrubs_asked, 0) FROM waybill_format')?.[0])
  }

  /** It follows a commit, so it never fails: what it cannot finish is left for a later write. */
  async run(connection: Connection, request: number): Promise<void> {
    const isRetry = request === this.#unfinished.request
    if (isRetry && performance.now() - this.#unfinished.at < retryMs) return
    const step = (attempt: () => unknown): Promise<void> => this.#database.whenFree(attempt, isRetry ? 0 : undefined)
    try {
      if (this.#rebuiltFor !== request) await step(() => connection.driver.exec('VACUUM'))
      this.#rebuiltFor = request
      await step(() => {
        if (connection.driver.pragma('wal_checkpoint(TRUNCATE)', { simple: true })) throw busy(connection.file)
      })
      await step(() => connection.prepared('UPDATE waybill_format SET scrubs_done = max(scrubs_done, ?)').run(request))
    } catch {
      this.#unfinished = { request, at: performance.now() }
    }
  }
}
