import type { Collection } from '../../define/collection.ts'
import { equal, isObject, type JsonObject, member } from '../../json/value.ts'
import type { BatchResult } from '../../processor/batch.ts'
import type { BatchState, WriteThrough } from '../../processor/batch-state.ts'
import type { Verdict } from '../../processor/blame.ts'
import { inScope } from '../../processor/scope.ts'
import type { Address, Source } from '../../processor/source.ts'
import { outsideScope, type Ran, recordMissing, type Write } from '../../processor/writes.ts'
import type { WireRecord } from '../../protocol/answer.ts'
import { quoted, type Refusal, refusal } from '../../protocol/refusal.ts'
import { makesAlike } from './alike.ts'
import { Cascade, type Follower } from './cascades.ts'
import { WrittenOverlay } from './overlay.ts'
import { type Cell, Rejection, type Sql } from './port.ts'
import { addressOf, type Rows, rejectionOf } from './rows.ts'
import { assignmentsFor, foreseenCells, namesItsId, pointerTo, type RowWrite, statementOf } from './statements.ts'
import type { Row, Table } from './table.ts'
import type { Savepoints } from './transaction.ts'
import { restoreRows } from './undo.ts'
import { roundTrips } from './values.ts'
import { culpritOf, danglingAfter, refusalFor } from './violations.ts'

/**
 * One batch's writes to tables. Each is a real statement, made at once, so a handler gets the keys and defaults that the
 * database gave. They stay behind a savepoint until the operation is staged.
 */
export class TableBatch implements WriteThrough {
  readonly overlay: WrittenOverlay
  /** The statements that stand, in order. */
  readonly writes: RowWrite[] = []
  /** A deleted row had something that its record does not hold, so an undo could not bring it back. */
  lossy = false
  private readonly rows: Rows
  private readonly savepoints: Savepoints
  private readonly lone: boolean
  private readonly fresh = new Map<Collection, Table>()
  private readonly lockedFirst: readonly string[]
  private settled = false

  /** `lone` says that the batch makes one write at most, whose round trip can then carry the deferred checks. */
  constructor(hosted: Source, rows: Rows, savepoints: Savepoints, lone: boolean) {
    this.rows = rows
    this.savepoints = savepoints
    this.lone = lone
    this.lockedFirst = [...rows.locked]
    this.overlay = new WrittenOverlay(hosted, rows, (step) => this.discard(step))
  }

  async put(write: Write, fields: JsonObject, restoring = false): Promise<Ran<WireRecord>> {
    const table = await this.rows.table(write.collection)
    this.savepoints.assertWritable()
    const before = write.state?.record ? (write.state as Row) : undefined
    const assigned = assignmentsFor(table, write, fields, restoring)
    if (!(assigned instanceof Map)) return { refusals: [assigned] }
    const made: RowWrite = {
      write,
      table,
      step: write.batch.step,
      action: before ? 'update' : 'insert',
      assigned,
      before,
    }
    const refused = (await (before ? this.update(made, before) : this.insert(made, restoring))) ?? this.check(made)
    if (refused) return { refusals: [refused] }
    this.note(made, table, before, made.after)
    return { result: (made.after as Row).record }
  }

  async remove(write: Write, restoring = false): Promise<Ran<{ id: string; deleted: true }>> {
    const table = await this.freshTable(write.collection)
    this.savepoints.assertWritable()
    const before = write.state as Row
    const made: RowWrite = { write, table, step: write.batch.step, action: 'delete', assigned: new Map(), before }
    const cascade = new Cascade(this.rows, made, (collection) => this.freshTable(collection))
    const refused =
      (await this.hold(made, before)) ?? (await cascade.trace(restoring)) ?? (await this.run(made, [statementOf(made)]))
    if (refused && 'code' in refused) return { refusals: [refused] }
    await this.noteFollowers(made, [...cascade.followers.values()])
    this.note(made, table, before, undefined)
    return { result: { id: write.id, deleted: true } }
  }

  /** Runs the deferred checks, and reads every written row again, since a later write's trigger may have changed it. */
  async settle(outcomes: Ran[]): Promise<Verdict['blamed']> {
    if (this.writes.length === 0 || this.settled) return []
    const late = await this.checkDeferred()
    if (late) return [{ step: late.made.step, refusal: lateRefusal(late.made, late.refusal) }]

    const written = this.overlay.pending.filter(
      ({ collection, versions }) => collection.table && versions.at(-1)?.record,
    )
    this.rows.forget()
    await this.rows.prefetch(written)
    const newer = new Map<unknown, WireRecord>()
    for (const { collection, id, versions } of written) {
      const last = versions.at(-1) as Row & { step: number }
      const row = await this.rows.get(collection, id)
      if (row) newer.set(last.record.hash, row.record)
      Object.assign(last, row ?? { record: null })
    }
    for (const ran of outcomes) {
      if (!ran.refusals && isObject(ran.result) && newer.has(ran.result.hash)) ran.result = refreshed(ran.result, newer)
    }
    return []
  }

  lock(addresses: readonly Address[]): Promise<void> {
    return this.savepoints.writable ? this.rows.lock(addresses) : Promise.resolve()
  }

  restore(batch: BatchState, spans: Parameters<typeof restoreRows>[2], pointer: string): Promise<Refusal[]> {
    return restoreRows(batch, this, spans, pointer)
  }

  makes(batch: BatchResult, shown: Parameters<typeof makesAlike>[2]): boolean {
    return makesAlike(batch, this, shown)
  }

  /** For a row, the fields that statements named, with `id` if its key was given. The database made the rest. */
  namedFields(): (collection: Collection, id: string) => ReadonlySet<string> {
    const named = new Map<string, Set<string>>()
    for (const { table, write, assigned, after } of this.writes) {
      const address = addressOf(table.collection, after?.record.id ?? write.id)
      const fields = named.get(address) ?? new Set()
      for (const { name, column } of table.fields) if (assigned.has(column)) fields.add(name)
      if (after?.record.id === write.id) fields.add('id')
      named.set(address, fields)
    }
    return (collection, id) => named.get(addressOf(collection, id)) ?? new Set()
  }

  private async insert(made: RowWrite, restoring: boolean): Promise<Refusal | undefined> {
    const results = await this.run(made, [statementOf(made, restoring)])
    if ('code' in results) return results
    made.after = made.table.rowOf(results[0]?.[0] as Cell[])
    const { id } = made.after.record
    if (id === made.write.id || !namesItsId(made.table, made.write)) return undefined
    return refusal('schema-invalid', '/id', `The row would have the id ${quoted(id)}. Give that, or none.`)
  }

  private async update(made: RowWrite, before: Row): Promise<Refusal | undefined> {
    const { table, assigned, write } = made
    const refused =
      (await this.hold(made, before)) ?? (await new Cascade(this.rows, made, (each) => this.freshTable(each)).trace())
    if (refused) return refused
    made.after = before
    if (assigned.size === 0) return undefined
    if (this.sentWithCommit(made)) return undefined
    const { checkDeferred } = table.dialect
    const checks = this.lone && checkDeferred && !this.rows.inGroup ? [checkDeferred] : []
    const again = table.shape.hasTriggers ? [table.select(table.is(before))] : []
    const results = await this.run(made, [statementOf(made), ...checks, ...again])
    if ('code' in results) return results
    const [cells] = results.at(again.length > 0 ? -1 : 0) as Cell[][]
    if (!cells) return outsideScope(write.collection, pointerTo(made))
    made.after = table.rowOf(cells)
    this.settled = this.lone && Boolean(checkDeferred)
    return undefined
  }

  /** In a group, an update whose row is foreseen costs no round trip. If it fails, the operations are run singly. */
  private sentWithCommit(made: RowWrite): boolean {
    const { access, inGroup } = this.rows
    const cells = inGroup && access.holdUpdate ? foreseenCells(made) : undefined
    if (!cells) return false
    access.holdUpdate?.(statementOf(made), cells)
    made.after = made.table.rowOf(cells)
    made.done = this.settled = this.savepoints.bypassed = true
    return true
  }

  /**
   * Locks a row that no command named. Another program may have changed it since a handler read it, and writing over
   * that would lose an update. Once a trigger of this batch may have changed it too, only the written columns can tell.
   */
  private async hold(made: RowWrite, before: Row): Promise<Refusal | undefined> {
    const { table, write, assigned, action } = made
    const { collection, id } = write
    const address = addressOf(collection, id)
    if (!table.dialect.lock || this.rows.locked.has(address)) return undefined
    await this.rows.lock([write])
    const now = (await this.rows.get(collection, id))?.record
    if (!now) return recordMissing(collection, id, '')
    const seen = (this.overlay.seen.get(address) ?? before).record
    const compared = this.writes.some(({ table }) => table.shape.hasTriggers)
      ? table.fields.filter(({ column }) => action === 'delete' || assigned.has(column)).map(({ name }) => name)
      : ['hash']
    if (now.hash === before.record.hash && compared.every((name) => equal(member(seen, name), member(now, name))))
      return undefined
    const message = `The ${collection.subject} ${quoted(id)} was changed while this operation ran. Send it again.`
    return refusal('hash-conflict', '', message, { fix: { read: [{ list: collection.name, id }] } })
  }

  /** The first statement is the write, which must reach one row. */
  private async run(made: RowWrite, statements: Sql[]): Promise<Cell[][][] | Refusal> {
    const fallback = this.savepoints.enter(made.step)
    if (made.action !== 'update' || made.table.shape.hasTriggers) this.rows.forget()
    const results = await this.rows.ask(statements, fallback).catch(rejectionOf)
    if (results instanceof Rejection) return refusalFor(this.rows, made, results.violation)
    made.done = true
    if (results[0]?.length === 1) return results
    return refusal(
      'not-permitted',
      pointerTo(made),
      "The database's policies or triggers did not let the row be written.",
    )
  }

  private check(made: RowWrite): Refusal | undefined {
    const { collection, batch } = made.write
    const visible = inScope(collection, (made.after as Row).record, batch.terms.caller)
    return visible ? undefined : outsideScope(collection, pointerTo(made))
  }

  private note(made: RowWrite, table: Table, before: Row | undefined, after: Row | undefined): void {
    const { collection } = table
    const { id } = ((after ?? before) as Row).record
    const { run, given } = made.write
    const address = addressOf(collection, id)
    const own = before === made.before
    // What this batch's own triggers did to the row beforehand belongs in the change.
    const first = before && (this.overlay.seen.get(address) ?? before)
    const version = { revision: 0, record: null, ...after, step: made.step, run, given: own ? given : undefined }
    this.overlay.put(collection, id, first, version)
    this.rows.locked.add(address)
    if (own && made.done) this.writes.push(made)
    if (made.action === 'update') this.rows.remember(collection, id, after)
    if (before && !after) this.lossy ||= !isWholly(table, before)
  }

  private async noteFollowers(made: RowWrite, followers: Follower[]): Promise<void> {
    const changed = followers.filter(({ deleted }) => !deleted)
    await this.rows.prefetch(changed.map(({ table, row }) => ({ collection: table.collection, id: row.record.id })))
    for (const { table, row, deleted } of followers) {
      this.note(made, table, row, deleted ? undefined : await this.rows.get(table.collection, row.record.id))
    }
  }

  private async checkDeferred(): Promise<{ made: RowWrite; refusal: Refusal } | undefined> {
    const { checkDeferred } = this.rows.access.dialect
    if (checkDeferred) {
      const outcome = await this.rows.attempt(checkDeferred)
      if (!(outcome instanceof Rejection)) return undefined
      const made = culpritOf(this.writes, outcome.violation)
      return { made, refusal: await refusalFor(this.rows, made, outcome.violation) }
    }
    for (const made of this.writes) {
      const violation = await danglingAfter(this.rows, made, ({ deferred }) => deferred)
      if (violation) return { made, refusal: await refusalFor(this.rows, made, violation) }
    }
    return undefined
  }

  private discard(step: number): void {
    while (this.writes.at(-1)?.step === step) this.writes.pop()
    if (!this.savepoints.discard(step)) return
    const written = this.overlay.pending.filter(({ versions }) => versions.length > 0)
    this.rows.rolledBack(
      new Set([...this.lockedFirst, ...written.map(({ collection, id }) => addressOf(collection, id))]),
    )
  }

  /** A cascade that a migration added a moment ago must not go unnoticed. */
  private async freshTable(collection: Collection): Promise<Table> {
    const table = this.fresh.get(collection) ?? (await this.rows.table(collection, true))
    this.fresh.set(collection, table)
    return table
  }
}

function isWholly(table: Table, row: Row): boolean {
  return table.unmapped.length === 0 && table.columns.every((column) => roundTrips(column, table.cellOf(row, column)))
}

/** A result that is a row takes its last state. One that only quotes its hash takes the new hash. */
function refreshed(result: JsonObject, newer: ReadonlyMap<unknown, WireRecord>): JsonObject {
  const record = newer.get(result.hash) as WireRecord
  if (record.hash === result.hash) return result
  const shared = Object.entries(record).filter(([name]) => result.id === record.id || name === 'hash')
  return { ...result, ...Object.fromEntries(shared) }
}

/** A refusal that comes after its command has ended is placed as the command would have placed it. */
function lateRefusal({ write, after }: RowWrite, found: Refusal): Refusal {
  const { given, collection } = write
  if (given) return { ...found, pointer: given.pointer.slice(0, given.pointer.lastIndexOf('/')) + found.pointer }
  const record = { list: collection.name, id: after?.record.id ?? write.id, pointer: found.pointer }
  return { ...found, pointer: '', record }
}
