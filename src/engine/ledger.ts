import type { Model } from '../define/model.ts'
import { copy } from '../json/value.ts'
import { type Changed, Overlay, type Version } from '../processor/overlay.ts'
import type { Address } from '../processor/source.ts'
import type { Answer, WireRecord } from '../protocol/answer.ts'
import { type Detail, listed, mostListed, versionOf } from './entry.ts'
import type { KeptAnswer } from './kept-answer.ts'
import { Reading } from './reading.ts'
import { diffEntries, type EntryChanges } from './records/keys.ts'
import { isOwn, type OwnCollection } from './records/own-collection.ts'
import { rowOf, type StoredState, withBothSides } from './records/rows.ts'
import type { ChangeRow, Head, LogRow, OperationKey, RecordKey, RecordRow, Turn } from './store.ts'

/** An entry of the log, before it has its place. */
export interface Draft {
  person: string
  operationId?: string
  detail: Omit<Detail, 'parent' | 'listed' | 'size'>
  /** Absent, the entry makes no version. */
  changes?: readonly Changed[]
  /** What to keep of its answer. */
  answer?: KeptAnswer | Answer
}

/** Records of Waybill's own to write with an entry, given its tx. Null removes one. */
export type Keeping = (
  keep: <Row extends { id: string }>(own: OwnCollection<Row>, id: string, row: Row | null) => void,
  tx: number,
) => void

export const operationKey = ({ person, operationId }: OperationKey): string => `${person}\n${operationId}`

/** A group's turn at a workspace. Each of its jobs sees what those before it have staged. */
export class Ledger extends Reading {
  readonly turn: Turn
  private current: Head
  private readonly staged: Overlay
  private readonly operations = new Map<string, LogRow | undefined>()
  private readonly log: LogRow[] = []
  private readonly changes: ChangeRow[] = []

  constructor(model: Model, turn: Turn, head: Head, nowMs: number) {
    super(model, turn, nowMs)
    this.turn = turn
    this.current = head
    this.staged = new Overlay(this.stored)
    this.source = this.staged
  }

  /** Takes in what the store fetched with the lock. */
  found(operations: readonly OperationKey[], records: readonly Address[]): void {
    let at = 0
    for (const key of operations) this.operations.set(operationKey(key), this.turn.found.operations[at++])
    this.stored.remember(records, this.turn.found.records)
  }

  override head(): Head {
    return this.current
  }

  override operation(key: OperationKey): LogRow | undefined | Promise<LogRow | undefined> {
    const known = operationKey(key)
    return this.operations.has(known) ? this.operations.get(known) : super.operation(key)
  }

  override async entry(tx: number): Promise<LogRow | undefined> {
    return this.log.find((row) => row.tx === tx) ?? super.entry(tx)
  }

  override async changesOf(tx: number): Promise<ChangeRow[]> {
    return this.log.some((row) => row.tx === tx) ? this.changes.filter((row) => row.tx === tx) : super.changesOf(tx)
  }

  /** Stages an entry with its changes and with `keeping`, all of them or, if this throws, none. */
  async append(draft: Draft, keeping?: Keeping): Promise<LogRow> {
    const { person, operationId = null } = draft
    const changes = this.tables && draft.changes ? await this.numbered(draft.changes) : (draft.changes ?? [])
    const { version: parent, layout } = this.current
    const tx = this.current.tx + 1
    const kept = keeping && (await this.resolve(keeping, tx))
    const version = draft.changes
      ? versionOf({ parent, tx, time: this.time, person, agent: draft.detail.agent }, changes)
      : parent
    const detail = draft.detail as Detail
    detail.parent = parent
    detail.listed = (changes.length > mostListed ? changes.slice(0, mostListed) : changes).map(listed)
    detail.size = changes.length
    const row: LogRow = {
      tx,
      version,
      isCommit: draft.changes !== undefined,
      time: this.time,
      person,
      agent: detail.agent?.name ?? null,
      session: detail.agent?.session ?? null,
      operationId,
      detail: JSON.stringify(detail),
      answer: draft.answer ? JSON.stringify(draft.answer) : null,
    }

    for (let position = 0; position < changes.length; position++) {
      const { collection, id, before, after } = changes[position] as Changed
      const key = { tx, position }
      const change = rowOf(collection, id, after, key, (before as StoredState | undefined)?.change)
      const staged: Staged = {
        step: 0,
        revision: after.revision,
        record: after.record,
        change: key,
        row: collection.table ? { ...change, data: null } : change,
      }
      this.changes.push(collection.table ? withBothSides(change, before?.record ?? null) : change)
      this.staged.put(collection, id, before, staged)
    }
    if (kept) this.stage(kept)
    if (this.tables && draft.changes) this.tables.kept = true
    if (operationId !== null) this.operations.set(operationKey({ person, operationId }), row)
    this.log.push(row)
    this.current = { tx, version, layout }
    return row
  }

  /** For a row of an existing table the store keeps no content: only how often Waybill has changed it, and where last. */
  private async numbered(changes: readonly Changed[]): Promise<Changed[]> {
    await this.staged.prefetch(changes.filter(({ collection }) => collection.table))
    const numbered: Changed[] = []
    for (const change of changes) {
      const { collection, id, before, after } = change
      const last = collection.table && { revision: 0, ...(await this.staged.get(collection, id)) }
      numbered.push(
        last
          ? {
              collection,
              id,
              before: { ...last, record: before?.record ?? null },
              after: { revision: last.revision + 1, record: after.record },
            }
          : change,
      )
    }
    return numbered
  }

  /** Stages records of Waybill's own with no entry in the log. */
  async keep(keeping: Keeping): Promise<void> {
    this.stage(await this.resolve(keeping, this.current.tx))
  }

  private async resolve(keeping: Keeping, tx: number): Promise<Changed[]> {
    const changes: Changed[] = []
    keeping(({ collection }, id, row) => {
      changes.push({
        collection,
        id,
        before: undefined,
        after: { revision: 1, record: copy(row) as WireRecord | null },
      })
    }, tx)
    await this.source.prefetch(changes)
    for (const change of changes) change.before = await this.source.get(change.collection, change.id)
    return changes
  }

  private stage(changes: readonly Changed[]): void {
    for (const { collection, id, before, after } of changes)
      this.staged.put(collection, id, before, { step: 0, ...after })
  }

  /** Writes everything that was staged, in bulk. The ledger is not used afterwards. */
  async flush(): Promise<void> {
    const entries: EntryChanges = { removeEntries: [], addEntries: [] }
    const [records, removeRecords]: [RecordRow[], RecordKey[]] = [[], []]
    for (const { collection, id, before, versions } of this.staged.pending) {
      const after = versions.at(-1) as Staged
      diffEntries(collection, id, before?.record, after.record, entries)
      if (isOwn(collection) && !after.record) removeRecords.push({ collection: collection.name, id })
      else records.push(after.row ?? rowOf(collection, id, after, undefined))
    }
    const { log, changes } = this
    if (log.length + this.staged.pending.length === 0) return
    await this.turn.save({
      removeEntries: entries.removeEntries,
      addEntries: entries.addEntries,
      removeRecords,
      records,
      changes,
      log,
      head: log.length > 0 ? this.current : undefined,
    })
  }
}

type Staged = Version & StoredState & { row?: ChangeRow }
