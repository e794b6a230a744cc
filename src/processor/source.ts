import type { Collection } from '../define/collection.ts'
import type { WireRecord } from '../protocol/answer.ts'
import { positionOf, type Selection } from './selection.ts'

/** The state of one id. A deleted record keeps its revision, so that a re-create goes on from it. */
export interface State {
  revision: number
  record: WireRecord | null
}

export interface Address {
  collection: Collection
  id: string
}

/** One consistent state of the model. The records that it gives are shared: never change one. */
export interface Source {
  get(collection: Collection, id: string): State | undefined | Promise<State | undefined>
  select(collection: Collection, selection: Selection): Promise<WireRecord[]>
  /** How many records `select` would give with no limit. */
  count(collection: Collection, selection: Selection): Promise<number>
  /** Says what `get` is about to be asked, so that a store can fetch it at once. */
  prefetch(addresses: readonly Address[]): void | Promise<void>
}

export const emptySource: Source = {
  get: () => undefined,
  select: async () => [],
  count: async () => 0,
  prefetch: () => undefined,
}

/** Every record of a selection, read in pages that grow up to its limit. */
export async function* walk(
  source: Pick<Source, 'select'>,
  collection: Collection,
  selection: Selection,
): AsyncGenerator<WireRecord> {
  for (
    let { after } = selection, limit = Math.min(64, selection.limit);
    ;
    limit = Math.min(limit * 4, selection.limit)
  ) {
    const page = await source.select(collection, { ...selection, after, limit })
    yield* page
    if (page.length < limit) return
    after = positionOf(page.at(-1) as WireRecord, selection.order)
  }
}
