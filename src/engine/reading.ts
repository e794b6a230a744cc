import type { Model } from '../define/model.ts'
import type { Source } from '../processor/source.ts'
import { changePages } from './records/history.ts'
import { StoredSource } from './records/stored-source.ts'
import { type ChangeRow, emptyHead, type Head, type LogRow, type OperationKey, type Snapshot } from './store.ts'
import type { TableTransaction } from './tables/transaction.ts'

/** One state of a workspace: a committed snapshot, or the writer's turn with what its group has staged so far. */
export class Reading {
  readonly model: Model
  /** Without what a group has staged. */
  readonly snapshot: Snapshot
  readonly stored: StoredSource
  source: Source
  /** Set where the application has existing tables. */
  tables: TableTransaction | undefined
  private hosted: Source | undefined
  /** Seconds since 1970. */
  readonly time: number

  constructor(model: Model, snapshot: Snapshot, nowMs: number) {
    this.model = model
    this.snapshot = snapshot
    this.stored = new StoredSource(model, snapshot)
    this.source = this.stored
    this.time = Math.floor(nowMs / 1000)
  }

  attach(tables: TableTransaction): void {
    this.tables = tables
    this.hosted ??= this.source
    this.source = tables.beside(this.hosted)
  }

  head(): Head | Promise<Head> {
    return this.snapshot.head()
  }

  operation(key: OperationKey): LogRow | undefined | Promise<LogRow | undefined> {
    return this.snapshot.operations([key]).then(([row]) => row)
  }

  async entry(tx: number): Promise<LogRow | undefined> {
    return (await this.snapshot.log({ after: tx - 1, before: tx + 1, limit: 1 }))[0]
  }

  async changesOf(tx: number): Promise<ChangeRow[]> {
    const changes: ChangeRow[] = []
    for await (const page of changePages(this.snapshot, { tx, position: 0 }, tx)) changes.push(...page)
    return changes
  }

  /** The tx of a version of this workspace. The empty workspace's is 0. */
  async txOf(version: string): Promise<number | undefined> {
    if (version === emptyHead.version) return 0
    return /^[0-9a-f]{64}$/.test(version) ? this.snapshot.findVersion(version) : undefined
  }
}
