import type { Collection, Index } from '../../define/collection.ts'
import type { Model } from '../../define/model.ts'
import { alternatives, propertiesOf } from '../../json/schema.ts'
import { member } from '../../json/value.ts'
import { conform } from '../../processor/conform.ts'
import { fieldsOf } from '../../processor/writes.ts'
import type { WireRecord } from '../../protocol/answer.ts'
import { DefinitionError, WaybillError } from '../../protocol/failure.ts'
import { quoted } from '../../protocol/refusal.ts'
import type { Head, RecordRow, Scan, Turn } from '../store.ts'
import { diffEntries, type EntryChanges } from './keys.ts'
import { olderBuild, recordOfRow, rowOf } from './rows.ts'

/** What the stored records and index entries of a collection were made under. */
interface CollectionLayout {
  schemaVersion: number
  fields: string[]
  required: string[]
  defaults: string[]
  /** For each index, what its fields hold. */
  indexes: Record<string, string>
  /** The unique keys and references that writers keep to. */
  guards: string[]
}

/** A workspace's generation. Every writer checks it under the lock. */
interface Layout {
  generation: number
  appVersion: string
  collections: Record<string, CollectionLayout>
}

const holdsOf = (index: Index): string => index.fields.map((field) => field.holds).join()

function layoutOf({ schemaVersion, defaults, indexes, references, recordSchema }: Collection): CollectionLayout {
  return {
    schemaVersion,
    fields: [...propertiesOf(recordSchema).keys()],
    required: [...new Set(alternatives(recordSchema, recordSchema).flatMap((option) => option.required ?? []))],
    defaults: defaults.map(([key]) => key).sort(),
    indexes: Object.fromEntries(indexes.map((index) => [index.name, holdsOf(index)])),
    guards: [
      ...indexes.filter((index) => index.unique).map((index) => `the unique key ${index.name}`),
      ...references.map(({ field, to }) => `the reference ${field.name} to ${to}`),
    ],
  }
}

/** How one build of an application stands to a stored layout. */
export class Standing {
  private readonly model: Model
  private readonly stored: Layout | undefined
  private readonly ready = new Map<Collection, Index[]>()
  /** The collections that the store does not keep as this build has them. */
  readonly behind: Collection[]

  constructor(model: Model, layout: string | null) {
    this.model = model
    this.stored = layout === null ? undefined : JSON.parse(layout)
    this.behind = [...model.collections.values()].filter((collection) => {
      const kept = this.kept(collection)
      const mine = layoutOf(collection)
      const sameData =
        kept?.schemaVersion === mine.schemaVersion && mine.defaults.every((key) => kept.defaults.includes(key))
      const ready = collection.indexes.filter(
        (index) => sameData && member(kept.indexes, index.name) === holdsOf(index),
      )
      this.ready.set(collection, ready)
      return (
        !kept || !sameData || mayMisfit(kept, mine) || missing(mine, kept).length > 0 || missing(kept, mine).length > 0
      )
    })
  }

  private kept(collection: Collection): CollectionLayout | undefined {
    return member(this.stored?.collections ?? {}, collection.name)
  }

  /** The indexes that have been backfilled. Those of Waybill's own collections always have. */
  indexesOf(collection: Collection): readonly Index[] {
    return this.ready.get(collection) ?? collection.indexes
  }

  /** Whether a write must first bring the store to this build's layout. */
  get differs(): boolean {
    return this.behind.length > 0 || this.absent().length > 0
  }

  private absent(): string[] {
    return Object.keys(this.stored?.collections ?? {}).filter((name) => !this.model.collections.has(name))
  }

  /** Throws if this build is older than the one that made the layout. Only a higher version may take anything away. */
  async assertNotOlder(): Promise<void> {
    if (!this.stored || !this.differs) return
    const { default: compare } = await import('semver/functions/compare.js')
    const { appVersion } = this.stored
    const age = compare(this.model.definition.version, appVersion)
    const lost = this.absent().map((name) => `it has the collection ${name}`)
    for (const collection of this.behind) {
      const kept = this.kept(collection)
      if (kept && kept.schemaVersion > collection.schemaVersion)
        throw olderBuild(`${collection.name} is at schema version ${kept.schemaVersion}`)
      if (kept?.schemaVersion === collection.schemaVersion)
        lost.push(...missing(kept, layoutOf(collection)).map((what) => `${collection.name} has ${what}`))
    }
    if (age < 0) throw olderBuild(`it is at version ${appVersion}${lost[0] ? `, where ${lost[0]}` : ''}`)
    if (age > 0 || lost.length === 0) return
    throw new WaybillError(
      'store-unavailable',
      `In the build that last changed this store ${lost[0]}, and in this one it does not. If this one is older, run the other. ` +
        `If the change is meant, raise the collection's schemaVersion and add an upgrade (for a field), or the application's version above ${appVersion}.`,
    )
  }

  /** Upgrades the stored records, backfills new indexes, and gives the head of the next generation. */
  async adopt(turn: Turn, head: Head): Promise<Head> {
    await this.assertNotOlder()
    for (const collection of this.behind) {
      const ready = this.indexesOf(collection)
      const stale = Object.keys(this.kept(collection)?.indexes ?? {}).filter(
        (name) => !ready.some((index) => index.name === name),
      )
      const due = collection.indexes.filter((index) => !ready.includes(index))
      const dropped = new Set([...stale, ...due.map((index) => index.name)])
      if (head.tx === 0) continue
      await turn.save({ dropIndexes: [...dropped].map((index) => ({ collection: collection.name, index })) })
      const kept = this.kept(collection)
      const checks = !kept || mayMisfit(kept, layoutOf(collection))
      if (checks || due.length > 0) await backfill(turn, collection, due, checks)
    }
    const layout: Layout = {
      generation: (this.stored?.generation ?? 0) + 1,
      appVersion: this.model.definition.version,
      collections: Object.fromEntries(
        [...this.model.collections].map(([name, collection]) => [name, layoutOf(collection)]),
      ),
    }
    const next = { ...head, layout: JSON.stringify(layout) }
    await turn.save({ head: next })
    return next
  }
}

/** Whether records that were stored under one layout need checking under another. */
function mayMisfit(kept: CollectionLayout, mine: CollectionLayout): boolean {
  const lost = kept.fields.some((name) => !mine.fields.includes(name))
  return (
    lost || kept.schemaVersion !== mine.schemaVersion || mine.required.some((name) => !kept.required.includes(name))
  )
}

/** What `a` has that `b` lacks. */
function missing(a: CollectionLayout, b: CollectionLayout): string[] {
  return [
    ...a.fields.filter((name) => !b.fields.includes(name)).map((name) => `the field ${name}`),
    ...a.guards.filter((guard) => !b.guards.includes(guard)),
    ...Object.keys(a.indexes)
      .filter((name) => member(b.indexes, name) !== a.indexes[name])
      .map((name) => `the index ${name}`),
    ...a.defaults.filter((key) => !b.defaults.includes(key)).map((key) => `a default for ${key}`),
  ]
}

/** Records are rewritten as they now read, so that their entries stay true. History keeps what was written. */
async function backfill(turn: Turn, collection: Collection, indexes: Index[], checks: boolean): Promise<void> {
  for (let after: Scan['after']; ; ) {
    const page = await turn.scan({ collection: collection.name, after, limit: 500 })
    const writes: EntryChanges & { records: RecordRow[] } = { removeEntries: [], addEntries: [], records: [] }
    for (const { row } of page) {
      const record = recordOfRow(collection, row)
      if (checks) await assertFits(collection, record as WireRecord, row)
      const rewritten = rowOf(collection, row.id, { revision: row.revision, record }, row)
      if (rewritten.data !== row.data || row.schemaVersion !== rewritten.schemaVersion) writes.records.push(rewritten)
      diffEntries({ name: collection.name, indexes }, row.id, undefined, record, writes)
      after = { key: row.id, id: row.id }
    }
    if (page.length === 0) return
    await turn.save(writes)
  }
}

async function assertFits(collection: Collection, record: WireRecord, row: RecordRow): Promise<void> {
  const { refusals } = await conform(fieldsOf(collection, record), { schema: collection.schema })
  if (!refusals) return
  const advice =
    row.schemaVersion === collection.schemaVersion ? 'Raise its schemaVersion and add an upgrade' : 'Mend its upgrade'
  throw new DefinitionError(
    `The stored ${quoted(record.id)} would not fit the new schema of ${collection.name}: ${refusals[0]?.message} ${advice}. Nothing was changed.`,
  )
}

const latest = new WeakMap<Model, { layout: string | null; standing: Standing }>()

export function standingOf(model: Model, { layout }: Head): Standing {
  let known = latest.get(model)
  if (known?.layout !== layout) {
    known = { layout, standing: new Standing(model, layout) }
    latest.set(model, known)
  }
  return known.standing
}
