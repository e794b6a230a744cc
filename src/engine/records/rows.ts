import type { Collection } from '../../define/collection.ts'
import { copy, type Json, type JsonObject, setMember } from '../../json/value.ts'
import type { State } from '../../processor/source.ts'
import { fieldsOf } from '../../processor/writes.ts'
import type { WireRecord } from '../../protocol/answer.ts'
import { WaybillError } from '../../protocol/failure.ts'
import type { ChangeKey, ChangeRow, RecordRow } from '../store.ts'

/** A state that a store holds, with the change that left it so. */
export interface StoredState extends State {
  change?: ChangeKey
}

export function stateOfRow(collection: Collection, row: RecordRow): StoredState {
  return {
    revision: row.revision,
    record: recordOfRow(collection, row),
    change: { tx: row.tx, position: row.position },
  }
}

/** A stored record in the collection's present shape: upgraded, and with the defaults that it predates. */
export function recordOfRow(collection: Collection, row: RecordRow | undefined): WireRecord | null {
  if (!row || row.data === null) return null
  if (hasBothSides(row)) return JSON.parse(row.data)[1]
  let record = JSON.parse(row.data) as WireRecord
  if (row.schemaVersion !== collection.schemaVersion) record = upgraded(collection, record, row.schemaVersion)
  for (const [key, value] of collection.defaults) if (!Object.hasOwn(record, key)) setMember(record, key, copy(value))
  return record
}

/** Other programs write to an existing table too, so a change to it holds its own `before`: its data is a pair. */
export function withBothSides(change: ChangeRow, before: WireRecord | null): ChangeRow {
  return { ...change, data: `[${JSON.stringify(before)},${change.data}]` }
}

export function hasBothSides({ data }: RecordRow): boolean {
  return data?.[0] === '['
}

/** The `before` of a change that has both sides, as if a change had left it so. */
export function sideBefore(change: ChangeRow): ChangeRow {
  const [before] = JSON.parse(change.data as string)
  return { ...change, data: before && JSON.stringify(before) }
}

function upgraded(collection: Collection, record: WireRecord, from: number): WireRecord {
  if (from > collection.schemaVersion) throw olderBuild(`${collection.name} is at schema version ${from}`)
  let fields = fieldsOf(collection, record)
  for (let version = from + 1; version <= collection.schemaVersion; version++) {
    fields = (collection.upgrades[version] as (older: JsonObject) => JsonObject)(fields)
  }
  const stamps = Object.fromEntries(collection.stamped.map((key) => [key, record[key] as Json]))
  return copy({ id: record.id, revision: record.revision as Json, ...fields, ...stamps })
}

export function rowOf(
  collection: Collection,
  id: string,
  { revision, record }: State,
  change: ChangeKey | undefined,
  previous: ChangeKey | null = null,
): ChangeRow {
  return {
    collection: collection.name,
    id,
    revision,
    schemaVersion: collection.schemaVersion,
    data: record && JSON.stringify(record),
    tx: change?.tx ?? 0,
    position: change?.position ?? 0,
    previous,
  }
}

export function olderBuild(why: string): WaybillError {
  return new WaybillError(
    'store-unavailable',
    `A newer build of the application has changed this store: ${why}. Run the newer build.`,
  )
}
