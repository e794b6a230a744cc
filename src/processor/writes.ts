import type { Collection } from '../define/collection.ts'
import { digestOf } from '../json/canonical.ts'
import { mergePatch } from '../json/merge-patch.ts'
import { parsePointer } from '../json/pointer.ts'
import { type Json, type JsonObject, member, setMember } from '../json/value.ts'
import type { WireRecord } from '../protocol/answer.ts'
import { quoted, type Refusal, refusal } from '../protocol/refusal.ts'
import type { BatchState } from './batch-state.ts'
import { type Conformed, conform } from './conform.ts'
import type { Version } from './overlay.ts'
import { inScope } from './scope.ts'
import type { State } from './source.ts'

export type Ran<T = Json> = { result: T; refusals?: undefined } | { refusals: Refusal[] }

/** One write to one record. */
export interface Write {
  batch: BatchState
  collection: Collection
  id: string
  /** The record's state now, whether or not the caller may see it. */
  state: State | undefined
  run: number
  given?: Version['given']
}

export function recordMissing(collection: Collection, id: string, pointer: string): Refusal {
  return refusal('record-missing', pointer, `There is no ${collection.subject} ${quoted(id)}.`, {
    data: { list: collection.name, id },
  })
}

export function idDuplicate(collection: Collection, id: string, pointer: string): Refusal {
  return refusal('id-duplicate', pointer, `The id ${quoted(id)} is taken in ${collection.name}.`, {
    fix: { read: [{ list: collection.name, id }] },
  })
}

export function outsideScope(collection: Collection, pointer: string): Refusal {
  return refusal('not-permitted', pointer, `This would put the ${collection.subject} outside your scope.`)
}

export function stateOf(
  batch: BatchState,
  collection: Collection,
  id: string,
): State | undefined | Promise<State | undefined> {
  const unwritten = batch.isFresh(id) && !batch.overlay.pendingAt(collection, id)
  return unwritten ? undefined : batch.overlay.get(collection, id)
}

export function visibleRecord({ batch, collection, state }: Omit<Write, 'run'>): WireRecord | undefined {
  return state?.record && inScope(collection, state.record, batch.terms.caller) ? state.record : undefined
}

/** A record without the members that Waybill writes. */
export function fieldsOf(collection: Collection, record: WireRecord): JsonObject {
  const fields: JsonObject = {}
  for (const key of Object.keys(record))
    if (!collection.stamped.includes(key)) setMember(fields, key, record[key] as Json)
  return fields
}

/** The fields after a patch. Those that it does not name stay exactly as they are. */
export async function patched(
  collection: Collection,
  record: WireRecord,
  patch: JsonObject,
  more?: { pointer: string; managed: readonly string[] },
): Promise<Conformed> {
  const fields = fieldsOf(collection, record)
  const checked = await conform(patch, {
    schema: collection.schema,
    patches: fields,
    pointer: more?.pointer,
    managed: more?.managed,
  })
  if (checked.refusals && !(collection.table && (await predate(checked.refusals, collection, fields, patch))))
    return checked
  const whole = checked.refusals ? (mergePatch(fields, patch) as JsonObject) : checked.value
  for (const key of Object.keys(patch)) {
    const value = member(whole, key)
    if (value === undefined) delete fields[key]
    else setMember(fields, key, value)
  }
  return { value: fields }
}

/** Other programs may have put into a table what the schema would refuse. That must not freeze the rest of the row. */
async function predate(
  refusals: Refusal[],
  { schema }: Collection,
  fields: JsonObject,
  patch: JsonObject,
): Promise<boolean> {
  const earlier = (await conform({}, { schema, patches: fields })).refusals ?? []
  const isOld = ({ pointer, message }: Refusal): boolean =>
    earlier.some((old) => {
      const [field] = parsePointer(old.pointer) ?? []
      return (
        field !== undefined && !Object.hasOwn(patch, field) && old.message === message && pointer.endsWith(old.pointer)
      )
    })
  // A long list of refusals is cut short, and may hide a new one.
  return refusals.length < 20 && refusals.every(isOld)
}

/** Gives a record these fields, which have been checked. */
export function put(write: Write, fields: JsonObject): Ran<WireRecord> | Promise<Ran<WireRecord>> {
  const { batch, collection, id, state, run, given } = write
  const stamped = collection.stamped.find((key) => Object.hasOwn(fields, key))
  if (stamped)
    return {
      refusals: [
        refusal('member-unknown', given ? `${given.pointer}/${stamped}` : '', `"${stamped}" is Waybill's to write.`),
      ],
    }

  if (collection.table && batch.terms.tables) return batch.terms.tables.put(write, fields)

  const revision = nextRevision(write)
  const record: WireRecord = collection.table ? { id, hash: digestOf(fields), ...fields } : { id, revision, ...fields }
  if (collection.stamped.includes('createdAt')) {
    record.createdAt = state?.record?.createdAt ?? batch.terms.now
    record.updatedAt = batch.terms.now
  }
  if (!inScope(collection, record, batch.terms.caller))
    return { refusals: [outsideScope(collection, given?.pointer ?? '')] }
  batch.overlay.put(collection, id, state, { step: batch.step, run, given, revision, record })
  return { result: record }
}

type Removed = Ran<{ id: string; deleted: true }>

export function remove(write: Write): Removed | Promise<Removed> {
  const { batch, collection, id, state, run, given } = write
  if (collection.table && batch.terms.tables) return batch.terms.tables.remove(write)
  batch.overlay.put(collection, id, state, {
    step: batch.step,
    run,
    given,
    revision: nextRevision(write),
    record: null,
  })
  return { result: { id, deleted: true } }
}

function nextRevision({ batch, collection, id, state, run }: Write): number {
  const last = batch.overlay.pendingAt(collection, id)?.versions.at(-1)
  return last?.run === run ? last.revision : (state?.revision ?? 0) + 1
}
