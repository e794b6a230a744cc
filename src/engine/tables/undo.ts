import type { BatchState } from '../../processor/batch-state.ts'
import type { Address } from '../../processor/source.ts'
import { fieldsOf } from '../../processor/writes.ts'
import type { WireRecord } from '../../protocol/answer.ts'
import { quoted, type Refusal } from '../../protocol/refusal.ts'
import type { TableBatch } from './batch.ts'

/** Puts rows back, the last written first, since the database checks each statement as it comes. */
export async function restoreRows(
  batch: BatchState,
  tables: TableBatch,
  spans: readonly (Address & { before: WireRecord | null })[],
  pointer: string,
): Promise<Refusal[]> {
  for (const { collection, id, before } of spans.toReversed()) {
    const write = { batch, collection, id, run: 0, state: await batch.overlay.get(collection, id) }
    if (!before && !write.state?.record) continue
    const { refusals } = await (before
      ? tables.put(write, fieldsOf(collection, before), true)
      : tables.remove(write, true))
    if (!refusals) continue
    const subject = `The ${collection.subject} ${quoted(id)} cannot be put back.`
    return refusals.map((each) => ({ ...each, pointer, message: `${subject} ${each.message}` }))
  }
  return []
}
