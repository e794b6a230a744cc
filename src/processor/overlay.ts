import type { Collection } from '../define/collection.ts'
import { fieldValue } from '../define/fields.ts'
import type { Json, JsonObject } from '../json/value.ts'
import type { WireRecord } from '../protocol/answer.ts'
import { firstOf, type Selection, selects } from './selection.ts'
import type { Address, Source, State } from './source.ts'

/** A pending state of a record, and where it came from. */
export interface Version extends State {
  /** The index of the command of the batch that wrote it. */
  step: number
  /** The run of a command that wrote it. One run makes one revision. */
  run?: number
  /** Where in that command its fields were given and, for a patch, which. */
  given?: { pointer: string; patch?: JsonObject }
}

export interface Pending extends Address {
  before: State | undefined
  /** Oldest first. Empty if every write to it was discarded. */
  versions: Version[]
}

type Lookup = Map<Json, Set<Pending>>

/** Pending changes over a source. Applying, previewing and proposing differ only in what is done with them after. */
export class Overlay implements Source {
  readonly base: Source
  /** In the order in which they were first written. */
  readonly pending: Pending[] = []
  private readonly lists = new Map<Collection, { byId: Map<string, Pending>; byField?: Map<string, Lookup> }>()
  private readonly journal: Pending[] = []
  private original: Source | undefined

  constructor(base: Source) {
    this.base = base
  }

  pendingAt(collection: Collection, id: string): Pending | undefined {
    return this.lists.get(collection)?.byId.get(id)
  }

  /** `before` is what the base has, and counts only the first time. Steps never go down. */
  put(collection: Collection, id: string, before: State | undefined, version: Version): void {
    let list = this.lists.get(collection)
    if (!list) {
      list = { byId: new Map() }
      this.lists.set(collection, list)
    }
    let entry = list.byId.get(id)
    if (!entry) {
      entry = { collection, id, before, versions: [] }
      list.byId.set(id, entry)
      this.pending.push(entry)
    }
    entry.versions.push(version)
    this.journal.push(entry)
    for (const [field, lookup] of list.byField ?? []) addTo(lookup, field, entry, version)
  }

  /** Takes back what the latest step wrote. */
  discard(step: number): void {
    while (this.journal.at(-1)?.versions.at(-1)?.step === step) this.journal.pop()?.versions.pop()
  }

  /** The model as it was once `step` had run. Step -1 is the base. */
  at(step: number): Source {
    this.original ??= this.asOf(-1)
    return step < 0 ? this.original : this.asOf(step)
  }

  private asOf(step: number): Source {
    return {
      get: (collection, id) => this.get(collection, id, step),
      select: (collection, selection) => this.select(collection, selection, step),
      count: (collection, selection) => this.count(collection, selection, step),
      prefetch: (addresses) => this.prefetch(addresses),
    }
  }

  get(collection: Collection, id: string, step = Number.POSITIVE_INFINITY): ReturnType<Source['get']> {
    return versionAt(this.pendingAt(collection, id), step) ?? this.base.get(collection, id)
  }

  async select(collection: Collection, selection: Selection, step = Number.POSITIVE_INFINITY): Promise<WireRecord[]> {
    const stored = await this.base.select(collection, this.beneath(collection, selection, step))
    const pending = this.matching(collection, selection, step)
    return pending.length === 0 ? stored : firstOf([...stored, ...pending], selection)
  }

  async count(collection: Collection, selection: Selection, step = Number.POSITIVE_INFINITY): Promise<number> {
    const stored = await this.base.count(collection, this.beneath(collection, selection, step))
    return stored + this.matching(collection, selection, step).length
  }

  prefetch(addresses: readonly Address[]): void | Promise<void> {
    return this.base.prefetch(addresses.filter(({ collection, id }) => !this.pendingAt(collection, id)))
  }

  private beneath(collection: Collection, selection: Selection, step: number): Selection {
    const byId = this.lists.get(collection)?.byId
    if (!byId) return selection
    return { ...selection, skip: (id) => versionAt(byId.get(id), step) !== undefined || selection.skip?.(id) === true }
  }

  private matching(collection: Collection, selection: Selection, step: number): WireRecord[] {
    const found: WireRecord[] = []
    for (const entry of this.candidates(collection, selection)) {
      const record = versionAt(entry, step)?.record
      if (record && selects(selection, record)) found.push(record)
    }
    return found
  }

  /** The fewest pending records that could match, so that a long batch of commands that read stays linear. */
  private candidates(collection: Collection, { filters }: Selection): Iterable<Pending> {
    const list = this.lists.get(collection)
    if (!list) return []
    let fewest: Map<string, Pending> | Set<Pending> = list.byId
    for (const { field, operator, value } of filters) {
      if (fewest.size < 8 || (typeof value === 'object' && value !== null)) continue
      const inList =
        operator === 'contains' &&
        collection.indexes.some((i) => i.fields.some((f) => f.name === field && f.holds === 'list'))
      if (operator !== 'eq' && !inList) continue
      list.byField ??= new Map()
      let lookup = list.byField.get(field)
      if (!lookup) {
        lookup = new Map()
        for (const entry of list.byId.values())
          for (const version of entry.versions) addTo(lookup, field, entry, version)
        list.byField.set(field, lookup)
      }
      const found = lookup.get(value) ?? new Set()
      if (found.size < fewest.size) fewest = found
    }
    return fewest.values()
  }
}

function versionAt(entry: Pending | undefined, step: number): Version | undefined {
  return entry?.versions.findLast((version) => version.step <= step)
}

function addTo(lookup: Lookup, field: string, entry: Pending, { record }: Version): void {
  if (!record) return
  for (const value of [fieldValue(record, field) ?? null].flat())
    lookup.set(value, (lookup.get(value) ?? new Set()).add(entry))
}

/** A record that differs after a batch from what it was before. */
export interface Changed extends Address {
  before: State | undefined
  after: State
}

export function changesOf(overlay: Overlay): Changed[] {
  const changes: Changed[] = []
  for (const { collection, id, before, versions } of overlay.pending) {
    const after = versions.at(-1)
    if (after && (after.record || before?.record)) changes.push({ collection, id, before, after })
  }
  return changes
}
