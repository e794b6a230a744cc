import type { Collection } from '../../define/collection.ts'
import { quoted } from '../../protocol/refusal.ts'
import type { Reading } from '../reading.ts'
import { changePages, previousOf } from '../records/history.ts'
import { recordOfRow } from '../records/rows.ts'
import { events } from './events.ts'

const emitted = 'It emitted an event, which cannot be called back.'

/** Why an entry cannot be undone. The log keeps only that it cannot, so the cause is read from its changes. */
export async function whyFinal(reading: Reading, tx: number): Promise<string> {
  const { model, snapshot } = reading
  const deleted = new Map<Collection, string>()
  for await (const page of changePages(snapshot, { tx, position: 0 }, tx)) {
    const earlier = await previousOf(snapshot, page)
    for (const [at, change] of page.entries()) {
      const collection = model.collections.get(change.collection)
      if (!collection || recordOfRow(collection, change)) continue
      const named = `${collection.subject} ${quoted(change.id)}`
      // Only erasing leaves a change with neither side.
      if (!earlier[at]?.data) return `The ${named} has been erased, so its earlier state is gone.`
      if (collection.table && !deleted.has(collection)) deleted.set(collection, named)
    }
  }
  for (const [collection, named] of deleted) {
    const columns = (await reading.tables?.rows.table(collection))?.unmapped.map(({ name }) => quoted(name)) ?? []
    if (columns.length > 0)
      return `It deleted the ${named}, and the columns that are not mapped were not kept: ${columns.join(', ')}.`
  }
  const [row] = deleted.values()
  if (row === undefined) return emitted
  for await (const event of events.each(reading.source, { pageSize: 500 })) if (event.tx === tx) return emitted
  return `Not every value of the rows that it deleted, such as the ${row}, was kept.`
}
