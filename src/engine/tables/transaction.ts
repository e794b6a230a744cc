import type { Model } from '../../define/model.ts'
import type { JsonObject } from '../../json/value.ts'
import type { Address, Source } from '../../processor/source.ts'
import type { Caller } from '../../protocol/caller.ts'
import { TableBatch } from './batch.ts'
import type { TableAccess } from './port.ts'
import { Rows, routed } from './rows.ts'

/** Where a batch's statements, or those of its latest command, can be taken back to. */
export class Savepoints {
  private readonly access: TableAccess
  readonly writable: boolean
  /** A statement was made with no savepoint before it, so only the whole transaction can take it back. */
  bypassed = false
  private first: number | undefined
  private latest: number | undefined

  constructor(access: TableAccess, writable: boolean) {
    this.access = access
    this.writable = writable
  }

  assertWritable(): void {
    if (!this.writable) throw new Error('A table cannot be written in a snapshot.')
  }

  /** Gives the savepoint that stands before a step's statements. */
  enter(step: number): string {
    if (step !== this.latest) {
      if (this.latest !== this.first) this.access.hold('RELEASE waybill_step')
      this.first ??= step
      this.latest = step
      this.access.hold(`SAVEPOINT ${this.name}`)
    }
    return this.name
  }

  /** Says whether the step had made any statement. */
  discard(step: number): boolean {
    if (step === this.latest) this.access.hold(`ROLLBACK TO ${this.name}`)
    return step === this.latest
  }

  /** Says whether the batch had made any statement. */
  end(keep: boolean): boolean {
    if (this.bypassed && !keep) throw new Error('An operation of a group must be taken back.')
    if (this.first === undefined) return false
    if (!keep) this.access.hold('ROLLBACK TO waybill_batch')
    this.access.hold('RELEASE waybill_batch')
    this.first = this.latest = undefined
    return true
  }

  private get name(): string {
    return this.latest === this.first ? 'waybill_batch' : 'waybill_step'
  }
}

/** The mapped tables within one of a store's transactions. What is written to them is taken back unless it is kept. */
export class TableTransaction {
  /** As the transaction's own caller sees them. */
  readonly rows: Rows
  /** Set once the changes have been staged with their entry of the log. */
  kept = false
  private readonly model: Model
  private readonly caller: Caller | undefined
  private readonly writable: boolean
  private readonly savepoints: Savepoints
  private latest: Rows | undefined
  private lockedFirst = new Set<string>()

  constructor(model: Model, rows: Rows, caller: Caller | undefined, writable: boolean) {
    this.model = model
    this.caller = caller
    this.writable = writable
    this.rows = rows
    this.savepoints = new Savepoints(rows.access, writable)
  }

  /** Whether the latest batch read or wrote any table. */
  get used(): boolean {
    return this.latest?.used ?? false
  }

  beside(hosted: Source): Source {
    return routed(hosted, this.rows)
  }

  /** Locks the rows that commands name, all at once and in key order. */
  lock(commands: readonly JsonObject[], rows = this.rows): Promise<void> {
    return rows.lock(this.writable ? namedBy(this.model, commands) : [])
  }

  /** A proposal is run as its proposer, whoever accepts it. */
  async batch(hosted: Source, commands: readonly JsonObject[], caller: Caller): Promise<TableBatch> {
    const rows = caller === this.caller ? this.rows : new Rows(this.model, this.rows.access, caller)
    this.latest = rows
    rows.used = false
    await this.lock(commands, rows)
    this.lockedFirst = new Set(this.rows.locked)
    const lone = commands.length === 1 && this.model.commands.get(String(commands[0]?.kind))?.builtIn !== undefined
    return new TableBatch(hosted, rows, this.savepoints, lone)
  }

  end(): void {
    if (this.savepoints.end(this.kept) && !this.kept) this.rows.rolledBack(this.lockedFirst)
  }
}

function namedBy(model: Model, commands: readonly JsonObject[]): Address[] {
  return commands.flatMap(({ kind, id }) => {
    const command = typeof kind === 'string' ? model.commands.get(kind) : undefined
    return command?.on && command.builtIn !== 'create' && typeof id === 'string' ? [{ collection: command.on, id }] : []
  })
}
