import { usedTooLate } from '../faults.ts'
import type { Cells } from '../rows.ts'
import { type Connection, faultOf } from './connection.ts'

/** The use of a connection for one transaction. An array among the parameters stands for its members. */
export class Session {
  readonly connection: Connection
  #ended = false
  #lost: unknown

  constructor(connection: Connection) {
    this.connection = connection
  }

  get(sql: string, ...parameters: unknown[]): Cells | undefined {
    return this.#execute('get', sql, parameters) as Cells | undefined
  }

  all(sql: string, ...parameters: unknown[]): Cells[] {
    return this.#execute('all', sql, parameters) as Cells[]
  }

  run(sql: string, ...parameters: unknown[]): void {
    this.#execute('run', sql, parameters)
  }

  /** Makes every later statement fail, the commit too. */
  spoil(fault: unknown): void {
    this.#lost ??= fault
  }

  /** Throws if the transaction cannot be committed. */
  check(): void {
    if (this.#ended) throw usedTooLate()
    if (this.#lost) throw this.#lost
  }

  /** Rolls back whatever was not committed. */
  end(): void {
    this.#ended = true
    if (this.connection.driver.inTransaction) this.connection.prepared('ROLLBACK').run()
  }

  #execute(method: 'get' | 'all' | 'run', sql: string, parameters: unknown[]): unknown {
    this.check()
    try {
      return this.connection.prepared(sql)[method](...parameters)
    } catch (error) {
      const fault = faultOf(this.connection.file, error)
      // SQLite rolls back by itself on some errors, and would then commit each later statement alone.
      if (!this.connection.driver.inTransaction) this.spoil(fault)
      throw fault
    }
  }
}
