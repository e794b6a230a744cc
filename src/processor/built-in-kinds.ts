import type { BuiltInKind, Collection } from '../define/collection.ts'
import { guardMember } from '../define/command-members.ts'
import { fieldValue } from '../define/fields.ts'
import { toPointer } from '../json/pointer.ts'
import { type Json, type JsonObject, member, setMember } from '../json/value.ts'
import { type Refusal, refusal } from '../protocol/refusal.ts'
import type { BatchState } from './batch-state.ts'
import { conform } from './conform.ts'
import { compareGuard, preconditionMissing } from './preconditions.ts'
import {
  idDuplicate,
  patched,
  put,
  type Ran,
  recordMissing,
  remove,
  stateOf,
  visibleRecord,
  type Write,
} from './writes.ts'

/** Runs a create, update, upsert or delete whose frame has been checked. `at` is its place in an outer command. */
export async function runBuiltIn(
  kind: BuiltInKind,
  collection: Collection,
  command: JsonObject,
  batch: BatchState,
  at: string,
): Promise<Ran> {
  if (command.id === undefined && !batch.terms.logged) {
    const message = 'A create needs an "id" here: with no log, only its id keeps it from being applied twice.'
    return { refusals: [refusal('precondition-missing', '/id', message, { data: { member: 'id' } })] }
  }
  const id = (command.id as string | undefined) ?? batch.newId(collection.subject)
  const patch = command.patch as JsonObject | undefined
  const given = { pointer: kind === 'delete' ? `${at}/id` : `${at}/${patch ? 'patch' : 'record'}`, patch }
  const write: Write = { batch, collection, id, state: await stateOf(batch, collection, id), run: batch.runs, given }
  const record = visibleRecord(write)

  const creates = kind === 'create' || (kind === 'upsert' && !record)
  if (!record && !creates) return { refusals: [recordMissing(collection, id, '/id')] }
  const guard = guardMember(collection)
  const expected = command[guard]
  const conflict = expected === undefined ? undefined : compareGuard(collection, id, record, expected, guard)
  if (conflict) return { refusals: [conflict] }
  if (creates && write.state?.record) return { refusals: [idDuplicate(collection, id, '/id')] }
  if (kind === 'delete') return remove(write)

  const { schema, managed } = collection
  const checked = await (record && patch
    ? patched(collection, record, patch, { pointer: '/patch', managed })
    : conform(command.record as Json, { schema, managed, pointer: '/record' }))
  if (checked.refusals) return checked
  const fields = checked.value
  if (record && !patch) {
    for (const key of managed) if (Object.hasOwn(record, key)) setMember(fields, key, member(record, key) as Json)
  }
  const hostRefusal =
    creates && collection.owner ? await checkHost(write, fields, command.expectedHostRevision) : undefined
  return hostRefusal ? { refusals: [hostRefusal] } : put(write, fields)
}

/** A record that has a host is made from a revision of that host. */
async function checkHost(
  { batch, collection }: Write,
  fields: JsonObject,
  expected: Json | undefined,
): Promise<Refusal | undefined> {
  const { field, to } = collection.owner as NonNullable<Collection['owner']>
  const name = 'expectedHostRevision'
  const value = fieldValue(fields, field.name) ?? null
  if (value === null) {
    return expected === undefined
      ? undefined
      : refusal('precondition-target', `/${name}`, `There is no "${field.name}" for "${name}" to name.`)
  }
  const id = String(value)
  if (expected === undefined) return batch.terms.enveloped ? preconditionMissing(name, { list: to, id }) : undefined
  const hosts = batch.terms.model.collections.get(to) as Collection
  const host = visibleRecord({ batch, collection: hosts, id, state: await stateOf(batch, hosts, id) })
  if (!host) return refusal('ref-missing', toPointer(['record', field.name]), recordMissing(hosts, id, '').message)
  return compareGuard(hosts, id, host, expected, name)
}
