import { setImmediate as nextTurnOfLoop } from 'node:timers/promises'
import type { Model } from '../define/model.ts'
import type { JsonObject } from '../json/value.ts'
import type { Address } from '../processor/source.ts'
import { WaybillError } from '../protocol/failure.ts'
import { Ledger } from './ledger.ts'
import { standingOf } from './records/layout.ts'
import { storable } from './records/stored-source.ts'
import { type OperationKey, OutcomeUnknown, type Store, type Wanted } from './store.ts'
import type { TableAccess } from './tables/port.ts'

export interface Job<T> {
  /** The operation and the records that it will look up. */
  operation?: OperationKey
  records?: readonly Address[]
  /** Its commands, so that the rows that they name can be locked first. */
  commands?: readonly JsonObject[]
  /** It may write to existing tables, so it has a transaction of its own unless it `shares` one. */
  tables?(access: TableAccess, group: readonly Job<unknown>[]): Promise<void>
  shares?: boolean
  bytes?: number
  /** Running it a second time finds the first, so it can be run again when a commit's outcome is unknown. */
  repeatable: boolean
  /** It reads the log, which has none of what a group has staged, so it starts a group. */
  leads?: boolean
  /** It saves to the turn by itself, so it has a transaction of its own and is never run again. */
  alone?: boolean
  /** It stages last, so that a fault leaves nothing of it in the group. */
  run(ledger: Ledger): Promise<T>
}

interface Waiting {
  job: Job<unknown>
  resolve(value: unknown): void
  reject(fault: unknown): void
}

/** Past 64 savepoints in one transaction, PostgreSQL's other sessions slow down. */
const groupCap = { jobs: 1000, savepoints: 60, bytes: 8 * 1024 * 1024, ms: 50, turns: 4 }
const mostQueuedBytes = 128 * 1024 * 1024

/**
 * Commits a workspace's jobs in groups: those that arrive during one commit form the next. There is no timer, so a lone
 * job commits at once. No job is answered before its group is durable.
 */
export class Writer {
  private readonly context: {
    model: Model
    store: Store
    workspace: string
    now(): number
    committed(): void
    idle(): void
  }
  private readonly queue: Waiting[] = []
  private queuedBytes = 0
  /** Resolves when the queue is empty and nothing is being committed. */
  draining: Promise<void> | undefined

  constructor(context: Writer['context']) {
    this.context = context
  }

  submit<T>(job: Job<T>): Promise<T> {
    if (this.queue.length >= this.context.model.limits.queue || this.queuedBytes > mostQueuedBytes) {
      return Promise.reject(
        new WaybillError('store-busy', 'Too many operations are waiting. Send this one again shortly.'),
      )
    }
    return new Promise<T>((resolve, reject) => {
      this.queue.push({ job, resolve, reject })
      this.queuedBytes += job.bytes ?? 0
      this.draining ??= this.drain()
    })
  }

  private async drain(): Promise<void> {
    do {
      await this.gather()
      await this.commit(this.nextGroup())
    } while (this.queue.length > 0)
    this.draining = undefined
    this.context.idle()
  }

  /** Lets in the requests that have arrived already. With a synchronous driver there would otherwise be no group. */
  private async gather(): Promise<void> {
    for (let turns = 0, waiting = -1; turns < groupCap.turns && waiting < this.queue.length; turns++) {
      waiting = this.queue.length
      await nextTurnOfLoop()
    }
  }

  private nextGroup(): Waiting[] {
    let [size, bytes] = [0, 0]
    for (const { job } of this.queue) {
      const single = job.alone || (job.tables && !job.shares)
      const full = size >= (job.tables ? groupCap.savepoints : groupCap.jobs) || bytes >= groupCap.bytes
      if (size > 0 && (single || job.leads || full)) break
      size++
      bytes += job.bytes ?? 0
      if (single) break
    }
    this.queuedBytes -= bytes
    return this.queue.splice(0, size)
  }

  /** `doubt` is set when an earlier try of these jobs may have been committed. */
  private async commit(group: Waiting[], again?: { doubt: boolean }): Promise<void> {
    const { store, workspace } = this.context
    const operations: OperationKey[] = []
    const addresses: Address[] = []
    for (const { job } of group) {
      if (job.operation) operations.push(job.operation)
      for (const address of job.records ?? []) addresses.push(address)
    }
    const records = addresses.map(({ collection, id }) => ({ collection: collection.name, id: storable(id) }))
    const shared = group.length > 1
    let started = false
    try {
      const answers = await store.write(workspace, { operations, records, tables: tablesFor(group) }, async (turn) => {
        const { model } = this.context
        let head = await turn.head()
        const standing = standingOf(model, head)
        if (standing.differs) head = await standing.adopt(turn, head)
        const ledger = new Ledger(model, turn, head, this.context.now())
        ledger.found(operations, addresses)
        started = true
        const answers = await this.runEach(group, ledger)
        await ledger.flush()
        return answers
      })
      for (const answer of answers) answer()
      this.context.committed()
    } catch (fault) {
      const doubt = fault instanceof OutcomeUnknown
      const singly = started && !again && (doubt || shared)
      const unreachable = fault instanceof WaybillError && !started
      for (const [at, waiting] of group.entries()) {
        const { job, reject } = waiting
        if (singly && !job.alone && (job.repeatable || !doubt)) {
          if (await this.retried(waiting, doubt)) continue
          for (const { job, reject } of group.slice(at + 1)) reject(doubt ? outcomeUnknown(job) : fault)
          return
        }
        reject(doubt || again?.doubt ? outcomeUnknown(job) : fault)
      }
      if (again && unreachable) throw fault
    }
  }

  /** Runs one job by itself, and says whether the store could be reached, so that the rest need not each wait to learn it. */
  private retried(waiting: Waiting, doubt: boolean): Promise<boolean> {
    return this.commit([waiting], { doubt }).then(
      () => true,
      () => false,
    )
  }

  /** Runs the jobs until the group's time is up, and puts the rest back. Gives what to do once they are durable. */
  private async runEach(group: Waiting[], ledger: Ledger): Promise<(() => void)[]> {
    const answers: (() => void)[] = []
    const deadline = performance.now() + groupCap.ms
    for (const { job, resolve, reject } of group) {
      try {
        const value = await job.run(ledger)
        answers.push(() => resolve(value))
      } catch (fault) {
        if (job.alone || job.tables) throw fault
        answers.push(() => reject(fault))
      }
      if (performance.now() > deadline) break
    }
    const rest = group.splice(answers.length)
    this.queue.unshift(...rest)
    for (const { job } of rest) this.queuedBytes += job.bytes ?? 0
    return answers
  }
}

function tablesFor(group: readonly Waiting[]): Wanted['tables'] {
  if (!group[0]?.job.tables) return undefined
  const jobs = group.map(({ job }) => job)
  return async (access) => void (await Promise.all(jobs.map((job) => job.tables?.(access, jobs))))
}

function outcomeUnknown({ operation }: Job<unknown>): WaybillError {
  const advice = operation
    ? `Send the same operation again, with the id ${operation.operationId}.`
    : 'Read before you try again.'
  return new WaybillError(
    'store-unavailable',
    `The outcome is unknown: the store was lost while it was committing. ${advice}`,
    {
      metadata: { outcome: 'unknown', ...(operation && { operation_id: operation.operationId }) },
    },
  )
}
