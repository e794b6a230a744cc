import { accessSync, closeSync, constants, mkdirSync, openSync, realpathSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import type Driver from 'better-sqlite3'
import { WaybillError } from '../../protocol/failure.ts'
import { busy, codeOf, unavailable } from '../faults.ts'

/** One connection to a file, with its prepared statements. It never blocks on a lock. */
export class Connection {
  readonly file: string
  readonly driver: Driver.Database
  /** Set once Waybill's tables have been seen, since they never go away. */
  hasTables = false
  readonly #statements = new Map<string, Driver.Statement>()

  constructor(file: string, driver: Driver.Database) {
    this.file = file
    this.driver = driver
  }

  /** Rows come as arrays. */
  prepared(sql: string): Driver.Statement {
    let statement = this.#statements.get(sql)
    if (!statement) {
      statement = this.driver.prepare(sql)
      if (statement.reader) statement.raw()
      this.#statements.set(sql, statement)
    }
    return statement
  }
}

export async function connect(file: string): Promise<Connection> {
  try {
    const { default: Database } = await import('better-sqlite3')
    return new Connection(file, new Database(file, { fileMustExist: true, timeout: 0 }))
  } catch (error) {
    if (codeOf(error).startsWith('SQLITE_')) throw faultOf(file, error)
    throw new WaybillError(
      'configuration',
      'A SQLite store needs the package better-sqlite3, which is missing or was built for another version of Node. ' +
        'Run "npm install better-sqlite3@12" or "npm rebuild better-sqlite3".',
      {},
      { cause: error },
    )
  }
}

export function fileExists(file: string): boolean {
  try {
    statSync(file)
    return true
  } catch (error) {
    // Node 24's `throwIfNoEntry: false` would also pass over a path that goes through a file.
    if (codeOf(error) === 'ENOENT') return false
    throw faultOf(file, error)
  }
}

/** Tries the driver, the file, and the folder that gets the file, its journal or its missing folders. */
export async function checkWritable(file: string): Promise<void> {
  const { driver } = await connect(':memory:')
  driver.close()
  const exists = fileExists(file)
  let folder = dirname(exists ? realpathSync(file) : file)
  while (!fileExists(folder) && folder !== dirname(folder)) folder = dirname(folder)
  try {
    if (exists) accessSync(file, constants.W_OK)
    accessSync(folder, constants.W_OK | constants.X_OK)
  } catch (error) {
    throw faultOf(file, error)
  }
}

/** Never opens a file that is there: closing any descriptor of it would drop this process's SQLite locks. */
export function createFile(file: string): void {
  if (fileExists(file)) return
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
    closeSync(openSync(file, 'wx', 0o600))
  } catch (error) {
    if (!fileExists(file)) throw faultOf(file, error)
  }
}

const reasons: [RegExp, string][] = [
  [/^SQLITE_NOTADB/, 'the file is not a SQLite database'],
  [/^SQLITE_CORRUPT/, 'the file is damaged. Restore it from a backup'],
  [/^(SQLITE_FULL|ENOSPC|EDQUOT)/, 'the disk is full'],
  [/^(SQLITE_READONLY|SQLITE_PERM|EACCES|EPERM|EROFS)/, 'the file or its folder is read-only, or closed to this user'],
  [/^SQLITE_(CANTOPEN|IOERR_READ$)/, 'it is not a file that this user can read and write, in a writable folder'],
  [/^(SQLITE_IOERR|EIO)/, 'the disk failed to read or write, and may be full'],
  [/^SQLITE_NOMEM/, 'there is not enough memory'],
  [/^(ENOTDIR|EEXIST)/, 'a part of its path is a file, not a folder'],
  [/^(ENOENT|ELOOP|ENAMETOOLONG|EMFILE|ERR_INVALID_ARG_VALUE)/, 'its path cannot be opened'],
]

/** Gives a coded error for what an operator can mend. Anything else, such as a broken constraint, stays as it is. */
export function faultOf(file: string, error: unknown): unknown {
  const code = codeOf(error)
  if (/^SQLITE_(BUSY|PROTOCOL)/.test(code)) return busy(file)
  const reason = reasons.find(([pattern]) => pattern.test(code))
  return reason ? unavailable(file, `${reason[1]} (${code})`, error) : error
}
