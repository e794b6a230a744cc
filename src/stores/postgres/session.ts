import { OutcomeUnknown } from '../../engine/store.ts'
import { unavailable, usedTooLate } from '../faults.ts'
import type { Cells } from '../rows.ts'
import { faultOf, sqlState } from './faults.ts'
import { textOf } from './literal.ts'
import type { PostgresClient } from './pool.ts'

interface Result {
  command: string
  rows: Cells[]
}

/** Every cell comes as text, whatever parsers the application has given its pool. */
const types = { getTypeParser: () => textOf }
const idleTimeout = '25P03'

/**
 * The use of a connection for one transaction. Statements that are given together, or while a round trip is under
 * way, share the next one. After any failure every later statement fails in the same way, the commit too,
 * unless it is recovered from.
 */
export class Session {
  readonly #client: PostgresClient
  readonly #location: string
  readonly #answerTimeoutMs: number
  #held: string[] = []
  #heldLength = 0
  #nextTrip: Promise<Result[]> | undefined
  #lastTrip: Promise<unknown> = Promise.resolve()
  #failure: { error: unknown; whileCommitting: boolean } | undefined
  #inTransaction = false
  #ended = false
  readonly #onError = (error: unknown): void => {
    this.#failure ??= { error, whileCommitting: false }
  }

  constructor(client: PostgresClient, location: string, answerTimeoutMs: number) {
    this.#client = client
    this.#location = location
    this.#answerTimeoutMs = answerTimeoutMs
    client.on('error', this.#onError)
  }

  /** How much SQL is waiting for the next round trip. */
  get heldLength(): number {
    return this.#heldLength
  }

  /** Keeps one statement for the next round trip, and gives its place there. */
  hold(statement: string): number {
    if (this.#ended) throw usedTooLate()
    this.#heldLength += statement.length
    return this.#held.push(statement) - 1
  }

  /** Runs one statement, after those that are held. */
  async query(statement: string): Promise<Cells[]> {
    const at = this.hold(statement)
    return ((await this.#flush())[at] as Result).rows
  }

  /** Goes on after a statement that the server rejected. `rollBack` must return to a savepoint made before it. */
  async recover(rollBack: string): Promise<void> {
    await this.#lastTrip
    if (sqlState(this.#failure?.error) !== undefined) this.#failure = undefined
    this.hold(rollBack)
  }

  /** Tells the server that this host is alive. A failure shows at the next statement. */
  beat(): void {
    this.query('SELECT').catch(() => {})
  }

  async commit(): Promise<void> {
    const at = this.hold('COMMIT')
    this.#ended = true
    let results: Result[]
    try {
      results = await this.#flush()
    } catch (fault) {
      if (!this.#failure?.whileCommitting || (await this.#failedForCertain(this.#failure.error))) throw fault
      throw new OutcomeUnknown(`The connection to ${this.#location} was lost during a commit.`, { cause: fault })
    }
    this.#inTransaction = false
    if (results[at]?.command !== 'COMMIT') throw unavailable(this.#location, 'it rolled the transaction back')
  }

  /** Rolls back whatever was not committed, and returns the connection, or closes it if its state is in doubt. */
  async end(): Promise<void> {
    this.#ended = true
    await this.#lastTrip
    const answers = !this.#failure || sqlState(this.#failure.error) !== undefined
    const isSound = answers && (await this.#rollBack())
    this.#client.release(!isSound)
    this.#client.removeListener('error', this.#onError)
  }

  #flush(): Promise<Result[]> {
    if (!this.#nextTrip) {
      this.#nextTrip = this.#lastTrip.then(() => this.#trip())
      this.#lastTrip = this.#nextTrip.catch(() => {})
    }
    return this.#nextTrip
  }

  async #trip(): Promise<Result[]> {
    const statements = this.#held
    this.#held = []
    this.#heldLength = 0
    this.#nextTrip = undefined
    if (!this.#failure) {
      try {
        this.#inTransaction = true
        return await this.#send(statements.join(';\n'))
      } catch (error) {
        this.#failure = { error, whileCommitting: statements.at(-1) === 'COMMIT' }
      }
    }
    throw faultOf(this.#location, this.#failure.error)
  }

  async #send(text: string): Promise<Result[]> {
    const config = { text, types, rowMode: 'array', query_timeout: this.#answerTimeoutMs }
    const answer = await this.#client.query(config)
    return Array.isArray(answer) ? answer : [answer as Result]
  }

  /** A server that reports an error and then goes on answering did not commit. One that is going down may have. */
  async #failedForCertain(error: unknown): Promise<boolean> {
    const state = sqlState(error)
    return state === idleTimeout || (state !== undefined && (await this.#rollBack()))
  }

  async #rollBack(): Promise<boolean> {
    try {
      if (this.#inTransaction) await this.#send('ROLLBACK')
      this.#inTransaction = false
      return true
    } catch {
      return false
    }
  }
}
