import type { Collection } from '../define/collection.ts'
import type { Model } from '../define/model.ts'
import { digestOf } from '../json/canonical.ts'
import { inScope, scopeOf } from '../processor/scope.ts'
import type { Change, WireRecord } from '../protocol/answer.ts'
import { type Caller, isGranted, mayActFor } from '../protocol/caller.ts'
import type { CommitSummary } from '../protocol/commit.ts'
import { type Detail, detailOf, summaryOf } from './entry.ts'
import type { Reading } from './reading.ts'
import { changePages, historyOf } from './records/history.ts'
import { recordOfRow, sideBefore } from './records/rows.ts'
import type { LogRow } from './store.ts'

/** Names the scope that a caller has, or gives nothing if the caller sees everything. */
export function scopeDigest(model: Model, caller: Caller): string | undefined {
  const narrowed = []
  for (const collection of model.collections.values()) {
    const filters = collection.scope ? scopeOf(collection, caller) : []
    if (filters.length > 0) narrowed.push([collection.name, filters])
  }
  const settings = model.definition.rowSecurity?.(caller)
  if (settings) narrowed.push(settings)
  return narrowed.length === 0 ? undefined : digestOf(narrowed).slice(0, 16)
}

/** What a caller may see of the past. A record that is outside the caller's scope now was never there. */
export class Sight {
  private readonly reading: Reading
  private readonly caller: Caller
  private readonly scope: string | undefined
  /** Whether the database itself hides rows from the caller. */
  private readonly secured: boolean

  constructor(reading: Reading, caller: Caller) {
    this.reading = reading
    this.caller = caller
    this.scope = scopeDigest(reading.model, caller)
    this.secured = reading.model.definition.rowSecurity?.(caller) !== undefined
  }

  /** A deleted record is judged by its last state. One that never was is `unborn`. */
  async sees(list: string, id: string, unborn = false): Promise<boolean> {
    if (this.scope === undefined) return true
    const collection = this.reading.model.collections.get(list)
    if (collection?.table) return this.seesRow(collection, id, unborn)
    if (!collection || scopeOf(collection, this.caller).length === 0) return collection !== undefined
    const state = await this.reading.source.get(collection, id)
    if (!state) return unborn
    const record = state.record ?? (await this.lastState(collection, id))
    return record !== null && inScope(collection, record, this.caller)
  }

  /** A row that row-level security hides looks like one that is gone, so its past is seen only under the settings that deleted it. */
  private async seesRow(collection: Collection, id: string, unborn: boolean): Promise<boolean> {
    const { reading, caller, secured } = this
    if (!secured && scopeOf(collection, caller).length === 0) return true
    const present = (await reading.source.get(collection, id))?.record
    if (present) return inScope(collection, present, caller)
    const { value: last } = await historyOf(reading.snapshot, collection, id).next()
    if (!last?.data) return unborn
    const after = recordOfRow(collection, last)
    const entry = secured && !after ? await reading.entry(last.tx) : undefined
    if (secured && !(entry && detailOf(entry).scope === this.scope)) return false
    return inScope(collection, (after ?? recordOfRow(collection, sideBefore(last))) as WireRecord, caller)
  }

  private async lastState(collection: Collection, id: string): Promise<WireRecord | null> {
    for await (const change of historyOf(this.reading.snapshot, collection, id))
      if (change.data) return recordOfRow(collection, change)
    return null
  }

  /** The changes whose record, and both of whose sides, are within the scope. */
  async changes<C extends Change>(changes: readonly C[]): Promise<readonly C[]> {
    if (this.scope === undefined) return changes
    await this.prefetch(changes)
    const seen: C[] = []
    for (const change of changes) {
      const collection = this.reading.model.collections.get(change.list)
      const sides = [change.before, change.after].every(
        (side) => !side || (collection && inScope(collection, side, this.caller)),
      )
      if (sides && (await this.sees(change.list, change.id, !(this.secured && collection?.table && change.before))))
        seen.push(change)
    }
    return seen
  }

  /** An entry of the log without what is hidden, or nothing if none of it concerns the caller. */
  async entry(row: LogRow): Promise<CommitSummary | undefined> {
    const summary = summaryOf(row, detailOf(row))
    if (this.scope === undefined) return summary
    await this.prefetch(summary.changes)
    const changes: CommitSummary['changes'] = []
    for (const change of summary.changes) if (await this.sees(change.list, change.id)) changes.push(change)
    if (changes.length === summary.changes.length && !summary.more) {
      const own = mayActFor(this.caller, row.person) && detailOf(row).scope === this.scope
      if (changes.length > 0 || own) return summary
    }
    // An intent may speak of the hidden records.
    const { intent: _, ...rest } = summary
    return changes.length > 0 || (summary.more && (await this.seesAny(row.tx))) ? { ...rest, changes } : undefined
  }

  /** Whether a recorded answer may be given whole. Otherwise the caller gets a receipt. */
  async mayRead(row: LogRow, detail: Detail): Promise<boolean> {
    const granted = (kind: string): boolean =>
      isGranted(this.caller, 'read', kind) || isGranted(this.caller, 'propose', kind)
    if (!detail.kinds.every(granted)) return false
    if (this.scope === undefined) return true
    if (this.scope !== detail.scope) return false
    const proposed: Change[] = row.isCommit ? [] : (JSON.parse(row.answer ?? '{}').changes ?? [])
    return (await this.changes(proposed)).length === proposed.length && !(await this.seesAny(row.tx, false))
  }

  /** Whether any change of an entry is seen or, with `wanted` false, unseen. */
  private async seesAny(tx: number, wanted = true): Promise<boolean> {
    for await (const page of changePages(this.reading.snapshot, { tx, position: 0 }, tx)) {
      await this.prefetch(page.map(({ collection, id }) => ({ list: collection, id })))
      for (const { collection, id } of page) if ((await this.sees(collection, id)) === wanted) return true
    }
    return false
  }

  private prefetch(names: readonly { list: string; id: string }[]): void | Promise<void> {
    return this.reading.source.prefetch(
      names.flatMap(({ list, id }) => {
        const collection = this.reading.model.collections.get(list)
        return collection?.scope ? [{ collection, id }] : []
      }),
    )
  }
}
