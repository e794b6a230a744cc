import type { Collection } from '../../define/collection.ts'
import type { WireRecord } from '../../protocol/answer.ts'
import { detailOf } from '../entry.ts'
import type { KeptAnswer } from '../kept-answer.ts'
import type { Reading } from '../reading.ts'
import { historyOf } from '../records/history.ts'
import { recordOfRow, sideBefore } from '../records/rows.ts'
import type { ChangeKey, ChangeRow, LogRow } from '../store.ts'

/** The result of an undo: the entries that it took back, oldest first. */
export type UndoResult = { undone: number[] }

/** What the entries being undone did to one record. */
export interface Span {
  collection: Collection
  id: string
  before: WireRecord | null
  last: ChangeRow
}

/** An undo may have been applied directly, or accepted as a proposal. */
export const isUndo = (entry: LogRow): boolean => detailOf(entry).kinds.includes('undo')

/** What an entry took back, if it is an undo whose answer is still kept. */
async function undoneBy(reading: Reading, tx: number): Promise<number[]> {
  const entry = await reading.entry(tx)
  if (!entry?.answer || !isUndo(entry)) return []
  const { results }: KeptAnswer = JSON.parse(entry.answer)
  return (results[0]?.[2] as UndoResult | undefined)?.undone ?? []
}

/**
 * Whether undos alone lead from a row, as it is after the change `from` or now, back to how a span left it. A trigger
 * gives a row that is put back a new hash, so each undo's result stands for the state that it restored. Any write in
 * plain SQL breaks the chain of hashes.
 */
export async function leadsBack(
  reading: Reading,
  { collection, id, last }: Span,
  from: ChangeKey | undefined,
  record: WireRecord | null,
): Promise<boolean> {
  const hashOf = (change: ChangeRow): unknown => recordOfRow(collection, change)?.hash
  const left = hashOf(last)
  let hash: unknown = record?.hash
  if (hash === left) return true
  let undone = new Set<number>()
  let oldest = Number.POSITIVE_INFINITY
  for await (const change of historyOf(reading.snapshot, collection, id, from)) {
    if (change.data === null) return false
    if (undone.has(change.tx)) hash = hashOf(sideBefore(change))
    if (change.tx >= oldest) continue
    if (hash === left || change.tx <= last.tx || hashOf(change) !== hash) break
    const txs = await undoneBy(reading, change.tx)
    if (txs[0] === undefined) break
    undone = new Set(txs)
    oldest = txs[0]
  }
  return hash === left
}

/** It serves only to word a refusal, so it does not follow a busy record far. */
const mostSearched = 200

/** The entries that later undos of a span's record took back, but for those whose undo was itself undone. */
export async function undoneSince(reading: Reading, { collection, id, last }: Span): Promise<Set<number>> {
  const undone = new Set<number>()
  let searched = 0
  for await (const { tx } of historyOf(reading.snapshot, collection, id)) {
    if (tx <= last.tx || searched++ === mostSearched) break
    if (!undone.has(tx)) for (const each of await undoneBy(reading, tx)) undone.add(each)
  }
  return undone
}
