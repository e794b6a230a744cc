import { EventEmitter } from 'node:events'
import type { Model } from '../define/model.ts'
import type { Caller } from '../protocol/caller.ts'
import { WaybillError } from '../protocol/failure.ts'
import { Reading } from './reading.ts'
import type { Store } from './store.ts'
import { type Job, Writer } from './writer.ts'

export interface EngineOptions {
  /** Milliseconds since 1970. */
  now?(): number
  /** Gets each fault that is masked as `internal`, and each failed delivery. */
  report(fault: unknown): void
  /** Opens another store, for `store copy`. */
  openStore(location: string): Promise<Store>
  /** Opens an empty store that is gone once it is closed. */
  scratchStore(): Promise<Store>
}

interface Glance {
  run(reading: Reading): Promise<void>
  reject(fault: unknown): void
}

let tablesModule: Promise<typeof import('./tables/engine.ts')> | undefined

function loadTables(): NonNullable<typeof tablesModule> {
  tablesModule ??= import('./tables/engine.ts')
  return tablesModule
}

/** An application on a store: its snapshots and its writers. The actions are written on this. */
export class Engine {
  readonly model: Model
  readonly store: Store
  readonly options: EngineOptions
  readonly now: () => number
  /** The operations that this process is applying. */
  readonly inFlight = new Set<string>()
  private readonly writers = new Map<string, Writer>()
  private readonly glances = new Map<string, Glance[]>()
  private readonly commits = new EventEmitter().setMaxListeners(0)
  closed = false
  /** Whose row-level security applies to existing tables. With none, they are seen as the connection sees them. */
  readonly caller: Caller | undefined

  constructor(model: Model, store: Store, options: EngineOptions) {
    this.model = model
    this.store = store
    this.options = options
    this.now = options.now ?? Date.now
  }

  /** This same engine, acting for a caller. */
  as(caller: Caller): Engine {
    return this.model.hasTables && caller !== this.caller ? Object.assign(Object.create(this), { caller }) : this
  }

  read<T>(workspace: string, work: (reading: Reading) => Promise<T>): Promise<T> {
    if (this.model.hasTables)
      return loadTables().then(({ readWithTables }) => readWithTables(this, workspace, 'read', work))
    return this.store.read(workspace, (snapshot) => work(new Reading(this.model, snapshot, this.now())))
  }

  /** Like `read`, for one that is short. Those asked for together share a snapshot, which starts after all of them. */
  glance<T>(workspace: string, work: (reading: Reading) => Promise<T>): Promise<T> {
    if (this.model.hasTables) return this.read(workspace, work)
    return new Promise<T>((resolve, reject) => {
      const glance: Glance = { run: (reading) => work(reading).then(resolve, reject), reject }
      const together = this.glances.get(workspace)
      if (together) return void together.push(glance)
      this.glances.set(workspace, [glance])
      queueMicrotask(() => this.glanceTogether(workspace))
    })
  }

  private glanceTogether(workspace: string): void {
    const together = this.glances.get(workspace) as Glance[]
    this.glances.delete(workspace)
    this.store
      .read(workspace, (snapshot) =>
        Promise.all(together.map(({ run }) => run(new Reading(this.model, snapshot, this.now())))),
      )
      .catch((fault) => {
        for (const { reject } of together) reject(fault)
      })
  }

  /** A reading on which commands can be run. What they write to existing tables is rolled back. */
  rehearse<T>(workspace: string, work: (reading: Reading) => Promise<T>): Promise<T> {
    if (!this.model.hasTables) return this.read(workspace, work)
    return loadTables().then(({ readWithTables }) => readWithTables(this, workspace, 'rehearse', work))
  }

  /** A snapshot that stays open for as long as its records are being taken. */
  async *stream<T>(workspace: string, records: (reading: Reading) => AsyncIterable<T>): AsyncGenerator<T> {
    let release = (): void => undefined
    let held: Promise<unknown> | undefined
    const reading = await new Promise<Reading>((opened, failed) => {
      held = this.read(workspace, (reading) => {
        opened(reading)
        return new Promise<void>((resolve) => {
          release = resolve
        })
      }).catch(failed)
    })
    try {
      yield* records(reading)
    } finally {
      release()
      await held
    }
  }

  write<T>(workspace: string, job: Job<T>): Promise<T> {
    if (this.model.hasTables && !job.tables)
      return loadTables().then(({ jobWithTables }) => this.write(workspace, jobWithTables(this, job)))
    if (this.closed) return Promise.reject(new WaybillError('store-unavailable', 'The application has been closed.'))
    let writer = this.writers.get(workspace)
    if (!writer) {
      const { model, store, now } = this
      const committed = (): unknown => this.commits.emit(`in ${workspace}`)
      writer = new Writer({ model, store, workspace, now, committed, idle: () => this.writers.delete(workspace) })
      this.writers.set(workspace, writer)
    }
    return writer.submit(job)
  }

  /** Where to make a write that will be rolled back: here, unless that would bring the store into being. */
  async forRehearsal(): Promise<Engine> {
    const exists = this.model.hasTables || (await this.store.describe()).formatVersion !== null
    return exists ? this : new Engine(this.model, await this.options.scratchStore(), this.options)
  }

  /** Waits for this process's next commit, or `ms` for the sake of other processes'. False once it is time to stop. */
  async pause(workspace: string, ms: number, signal: AbortSignal | undefined): Promise<boolean> {
    if (this.closed || signal?.aborted) return false
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        clearTimeout(timer)
        this.commits.off(`in ${workspace}`, wake).off('closing', wake)
        signal?.removeEventListener('abort', wake)
        resolve()
      }
      const timer = setTimeout(wake, ms)
      this.commits.on(`in ${workspace}`, wake).on('closing', wake)
      signal?.addEventListener('abort', wake)
    })
    return !this.closed && !signal?.aborted
  }

  /** Takes no more writes, commits those that are waiting, and closes the store. */
  async close(): Promise<void> {
    this.closed = true
    this.commits.emit('closing')
    await Promise.all([...this.writers.values()].map((writer) => writer.draining))
    await this.store.close()
  }
}
