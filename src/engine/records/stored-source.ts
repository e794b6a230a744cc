import type { Collection } from '../../define/collection.ts'
import type { Model } from '../../define/model.ts'
import { firstOf, positionOf, type Selection, selects } from '../../processor/selection.ts'
import type { Address, Source } from '../../processor/source.ts'
import type { WireRecord } from '../../protocol/answer.ts'
import type { RecordRow, Snapshot } from '../store.ts'
import { keyPart } from './keys.ts'
import { standingOf } from './layout.ts'
import { type Plan, pinned, plansFor, type Stretch } from './plan.ts'
import { recordOfRow, type StoredState, stateOfRow } from './rows.ts'

const mostCached = 30_000
/** How many entries are worth sorting in memory before an index that comes in order is tried instead. */
const worthSorting = 1000

/** The records of one snapshot or turn of a store. */
export class StoredSource implements Source {
  protected readonly model: Model
  protected readonly snapshot: Snapshot
  private readonly cache = new Map<Collection, Map<string, StoredState | undefined>>()

  constructor(model: Model, snapshot: Snapshot) {
    this.model = model
    this.snapshot = snapshot
  }

  get(collection: Collection, id: string): StoredState | undefined | Promise<StoredState | undefined> {
    const cached = this.cache.get(collection)
    if (cached?.has(id)) return cached.get(id)
    return this.fetch([{ collection, id }]).then(([state]) => state)
  }

  async prefetch(addresses: readonly Address[]): Promise<void> {
    const unknown = addresses.filter(({ collection, id }) => !this.cache.get(collection)?.has(id))
    if (unknown.length > 0) await this.fetch(unknown)
  }

  /** Takes in rows that have been fetched already. */
  remember(addresses: readonly Address[], rows: readonly (RecordRow | undefined)[]): (StoredState | undefined)[] {
    return addresses.map(({ collection, id }, at) => {
      const row = rows[at]
      const state = row && this.counts(row) ? stateOfRow(collection, row) : undefined
      let cached = this.cache.get(collection)
      if (!cached || cached.size > mostCached) {
        cached = new Map()
        this.cache.set(collection, cached)
      }
      cached.set(id, state)
      return state
    })
  }

  /** Whether a row is part of this source. */
  protected counts(_row: RecordRow): boolean {
    return true
  }

  private async fetch(addresses: readonly Address[]): Promise<(StoredState | undefined)[]> {
    const keys = addresses.map(({ collection, id }) => ({ collection: collection.name, id: storable(id) }))
    return this.remember(addresses, await this.snapshot.records(keys))
  }

  async select(collection: Collection, selection: Selection): Promise<WireRecord[]> {
    const named = await this.byIds(collection, selection)
    if (named) return firstOf(named, selection)
    const { narrowest, ordered = narrowest } = await this.plans(collection, selection)
    const probed =
      ordered === narrowest ? undefined : await this.collect(collection, narrowest, selection, worthSorting)
    // Every match is wanted, or nothing would end the ordered read early, so the narrow index is worth its sort.
    const plan = selection.limit > worthSorting + 1 ? narrowest : ordered
    return probed ?? ((await this.collect(collection, plan, selection)) as WireRecord[])
  }

  async count(collection: Collection, selection: Selection): Promise<number> {
    const named = await this.byIds(collection, selection)
    if (named) return named.length
    const { narrowest: plan } = await this.plans(collection, selection)
    const countable = plan.exact && !selection.skip && !selection.after && selection.search === undefined
    const seen = plan.repeats ? new Set<string>() : undefined
    let total = 0
    for (const stretch of plan.stretches) {
      if (countable) {
        total += await this.snapshot.count({ collection: collection.name, index: plan.index?.name, ...stretch })
        continue
      }
      await this.each(collection, plan, stretch, { ...selection, limit: worthSorting }, (record) => {
        if (selects(selection, record) && !seen?.has(record.id)) total++
        seen?.add(record.id)
        return true
      })
    }
    return total
  }

  private async plans(collection: Collection, selection: Selection): Promise<ReturnType<typeof plansFor>> {
    const plain = selection.filters.length === 0 && selection.order.field === 'id'
    return plansFor(plain ? [] : standingOf(this.model, await this.snapshot.head()).indexesOf(collection), selection)
  }

  private async byIds(collection: Collection, selection: Selection): Promise<WireRecord[] | undefined> {
    const ids = pinned({ name: 'id', holds: 'single' }, selection.filters)?.filter((id) => typeof id === 'string')
    if (!ids) return undefined
    const states = await this.fetch([...new Set(ids)].map((id) => ({ collection, id })))
    return states.flatMap((state) => (state?.record && selects(selection, state.record) ? [state.record] : []))
  }

  /** The first matches, holding little more than that many. It gives up once it has read `budget` entries. */
  private async collect(
    collection: Collection,
    plan: Plan,
    selection: Selection,
    budget = Number.POSITIVE_INFINITY,
  ): Promise<WireRecord[] | undefined> {
    let best: WireRecord[] = []
    let left = budget
    const seen = plan.repeats ? new Set<string>() : undefined
    for (const stretch of plan.stretches) {
      let found = 0
      let lastStem: string | undefined
      await this.each(collection, plan, stretch, selection, (record) => {
        if (lastStem !== undefined && stemOf(record, plan, selection) !== lastStem) return false
        if (--left < 0) return false
        if (!selects(selection, record) || seen?.has(record.id)) return true
        seen?.add(record.id)
        if (best.push(record) > 2 * selection.limit + 100) best = firstOf(best, selection)
        if (!plan.ordered || ++found !== selection.limit) return true
        lastStem = stemOf(record, plan, selection)
        return lastStem !== undefined
      })
      if (left < 0) return undefined
    }
    return firstOf(best, selection)
  }

  /** Visits the records of a stretch until `visit` says to stop. */
  private async each(
    collection: Collection,
    plan: Plan,
    stretch: Stretch,
    selection: Selection,
    visit: (record: WireRecord) => boolean,
  ): Promise<void> {
    const { descending } = selection.order
    let { after } = stretch
    for (let limit = plan.ordered ? Math.min(selection.limit, 1001) : 128; ; limit = Math.min(limit * 4, 256)) {
      const page = await this.snapshot.scan({
        ...stretch,
        collection: collection.name,
        index: plan.index?.name,
        descending,
        after,
        limit,
      })
      for (const { row } of page) {
        if (selection.skip?.(row.id) || !this.counts(row)) continue
        if (!visit(recordOfRow(collection, row) as WireRecord)) return
      }
      const last = page[limit - 1]
      if (!last) return
      after = { key: last.key, id: last.row.id }
    }
  }
}

/** For a record whose ordering value was cut short in the index: the stem that its neighbours may share. */
function stemOf(record: WireRecord, { index }: Plan, { order }: Selection): string | undefined {
  if (!index || order.field === 'id') return undefined
  const { key, stem } = keyPart(positionOf(record, order).value, index)
  return key === stem ? undefined : stem
}

/** No record has the empty id, so it stands for one that a database could not even be asked about. */
export function storable(id: string): string {
  return id.length > 1024 || id.includes('\0') ? '' : id
}
