import type { Collection } from '../define/collection.ts'
import type { Command, Precondition } from '../define/command.ts'
import { digestOf } from '../json/canonical.ts'
import { toPointer } from '../json/pointer.ts'
import { equal, type Json } from '../json/value.ts'
import type { WireRecord } from '../protocol/answer.ts'
import { quoted, type RecordName, type Refusal, refusal } from '../protocol/refusal.ts'

export function preconditionMissing(name: string, read: RecordName | undefined): Refusal {
  const message = `"${name}" is required: it says what state the command was made from. Read, then give what you read.`
  return refusal('precondition-missing', toPointer([name]), message, {
    data: { member: name },
    ...(read && { fix: { read: [read] } }),
  })
}

/** Compares the revision or hash that a command expects with a record's. Null expects that there is no record. */
export function compareGuard(
  collection: Collection,
  id: string,
  record: WireRecord | undefined,
  expected: Json,
  name: string,
): Refusal | undefined {
  const current = record?.[collection.guard] ?? null
  if (current === expected) return undefined
  const fix = { read: [{ list: collection.name, id }] }
  if (!record) {
    const message = `There is no ${collection.subject} ${quoted(id)} for "${name}" to name. Only null expects none.`
    return refusal('precondition-target', `/${name}`, message, { fix })
  }
  const [code, word] =
    collection.guard === 'hash' ? (['hash-conflict', 'Hash'] as const) : (['revision-conflict', 'Revision'] as const)
  const message = `${word} conflict: expected ${expected ?? 'no record'}, current ${current}. Read and retry.`
  return refusal(code, `/${name}`, message, { data: { current, expected }, fix })
}

/** Compares the state, or the hash of it, that a command expects with what its definition reads now. */
export function compareState(
  precondition: Exclude<Precondition, string>,
  current: Json,
  expected: Json,
  read: RecordName[],
): Refusal | undefined {
  const byHash = 'hash' in precondition
  if (equal(byHash ? digestOf(current) : current, expected)) return undefined
  const message = `${byHash ? 'Hash' : 'State'} conflict: "${precondition.member}" is not what is there now. Read and retry.`
  return refusal(byHash ? 'hash-conflict' : 'state-conflict', toPointer([precondition.member]), message, {
    ...(read.length > 0 && { fix: { read } }),
  })
}

/** With no log, a command that its caller cannot guard would be applied again when it is sent again. */
export function refuseUnguardable({ kind }: Command): Refusal {
  const message = `"${kind}" takes no precondition, so only a store's log can keep it from being applied twice.`
  return refusal('precondition-missing', '/kind', message)
}
