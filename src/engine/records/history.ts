import type { Collection } from '../../define/collection.ts'
import type { Model } from '../../define/model.ts'
import { Overlay } from '../../processor/overlay.ts'
import type { Source } from '../../processor/source.ts'
import type { ChangeKey, ChangeRow, Snapshot } from '../store.ts'
import { hasBothSides, sideBefore, stateOfRow } from './rows.ts'
import { storable } from './stored-source.ts'

/** The changes of the entries from `from` to `lastTx`, a page at a time. */
export async function* changePages(snapshot: Snapshot, from: ChangeKey, lastTx: number): AsyncGenerator<ChangeRow[]> {
  for (let next = from; ; ) {
    const page = await snapshot.changesFrom(next, lastTx, 500)
    if (page.length > 0) yield page
    const last = page[499]
    if (!last) return
    next = { tx: last.tx, position: last.position + 1 }
  }
}

/** For each change, the one before it to the same record. */
export async function previousOf(
  snapshot: Snapshot,
  changes: readonly ChangeRow[],
): Promise<(ChangeRow | undefined)[]> {
  if (changes.length === 0) return []
  const found = await snapshot.changes(changes.map(({ previous }) => previous ?? { tx: 0, position: 0 }))
  return changes.map((change, at) => (hasBothSides(change) ? sideBefore(change) : found[at]))
}

/** A record's changes from the newest back, or from `start` if that is one of them. */
export async function* historyOf(
  snapshot: Snapshot,
  collection: Collection,
  id: string,
  start?: ChangeKey,
): AsyncGenerator<ChangeRow> {
  let key: ChangeKey | null | undefined =
    start ?? (await snapshot.records([{ collection: collection.name, id: storable(id) }]))[0]
  while (key) {
    const [change]: (ChangeRow | undefined)[] = await snapshot.changes([{ tx: key.tx, position: key.position }])
    if (change?.collection !== collection.name || change.id !== id) return
    yield change
    key = change.previous
  }
}

const mostRewound = 50_000

/** The model as it was at `tx`, or nothing if so much has changed since that it would not fit in memory. */
export async function sourceAt(
  model: Model,
  snapshot: Snapshot,
  present: Source,
  tx: number,
): Promise<Source | undefined> {
  const past = new Overlay(present)
  let read = 0
  for await (const page of changePages(snapshot, { tx: tx + 1, position: 0 }, Number.MAX_SAFE_INTEGER)) {
    read += page.length
    if (read > mostRewound) return undefined
    const firsts = page.filter(({ previous }) => (previous?.tx ?? 0) <= tx)
    const earlier = await previousOf(snapshot, firsts)
    for (const [at, { collection: name, id }] of firsts.entries()) {
      const [collection, row] = [model.collections.get(name), earlier[at]]
      if (collection)
        past.put(collection, id, undefined, {
          step: 0,
          ...(row ? stateOfRow(collection, row) : { revision: 0, record: null }),
        })
    }
  }
  return past
}
