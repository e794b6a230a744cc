import type { Collection } from '../define/collection.ts'
import type { Model } from '../define/model.ts'
import type { EmittedEvent } from '../define/policy.ts'
import { actingAs } from '../engine/operation.ts'
import { member } from '../json/value.ts'
import { admit } from '../processor/admit.ts'
import { answerBatch, refuseWhole, targetOf } from '../processor/answer.ts'
import { runBatch, toChange } from '../processor/batch.ts'
import { runCommand } from '../processor/command.ts'
import { conform } from '../processor/conform.ts'
import { type Records, recordsAfter, sourceOf } from '../processor/in-memory.ts'
import { checkPolicy } from '../processor/policy.ts'
import { inScope } from '../processor/scope.ts'
import { fieldsOf } from '../processor/writes.ts'
import { type Answer, type Change, refusalsOf, type WireRecord } from '../protocol/answer.ts'
import type { Caller } from '../protocol/caller.ts'
import { timestamp } from '../protocol/commit.ts'
import { WaybillError } from '../protocol/failure.ts'
import { quoted } from '../protocol/refusal.ts'

export interface Setting {
  model: Model
  records: Records
  caller: Caller
  time: string | Date
}

/** What an operation did. One that was refused did nothing. */
export interface Rehearsal {
  answer: Answer
  records: Records
  changes: Change[]
  events: EmittedEvent[]
  /** For a refusal, the cause that it keeps from its caller. */
  causes?: string[]
}

/** Runs commands as a store would run them in an envelope, and keeps nothing. A handler's fault is thrown as it is. */
export async function rehearse(setting: Setting, commands: unknown[]): Promise<Rehearsal> {
  const { model } = setting
  const now = timestamp(millisecondsOf(setting.time))
  const records = await completeAll(model, setting.records, now)
  const unchanged = { records, changes: [], events: [] }

  const submission = await admit(commands, false, model.limits)
  if (submission.refusals) return { ...unchanged, answer: refuseWhole(submission, false, submission.refusals) }

  const caller = actingAs(setting.caller, undefined)
  const newId = countedIds(records)
  const batch = await runBatch(
    submission.commands,
    sourceOf(model, records),
    { model, caller, mode: 'apply', now, enveloped: true, logged: true },
    (command, state) => runCommand(command, Object.assign(state, { newId })),
  )
  const answer = answerBatch(submission, false, batch, targetOf(undefined, null), await checkPolicy(batch))
  if (!answer.ok) return { ...unchanged, answer, causes: scopeCauses(model, records, caller, answer) }
  const { changes, state } = batch
  for (const { collection } of changes) assertHosted(collection)
  return { answer, records: recordsAfter(model, records, batch), changes: changes.map(toChange), events: state.events }
}

/** The given records that a refusal names, and that are there but outside the caller's scope. */
function scopeCauses(model: Model, records: Records, caller: Caller, answer: Answer): string[] {
  const refusals = refusalsOf(answer)
  const isNamed = (id: string): boolean =>
    refusals.some(({ data, message }) => data?.id === id || message.includes(quoted(id)))
  return [...model.collections.values()].flatMap((collection) =>
    ((member(records, collection.name) ?? []) as WireRecord[])
      .filter((record) => isNamed(record.id) && !inScope(collection, record, caller))
      .map(
        ({ id }) =>
          `The ${collection.subject} ${quoted(id)} was given, but the scope of ${collection.name} hides it from ${quoted(caller.person)}. Choose the caller with .as({ person, claims }).`,
      ),
  )
}

function millisecondsOf(time: string | Date): number {
  const milliseconds = new Date(time).getTime()
  if (Number.isNaN(milliseconds)) {
    throw new WaybillError('usage', `${quoted(String(time))} is not a time. Write one such as "2030-01-01T00:00:00Z".`)
  }
  return milliseconds
}

async function completeAll(model: Model, records: Records, now: string): Promise<Records> {
  const lists = Object.entries(records).map(async ([name, list = []]) => {
    const collection = model.collections.get(name)
    if (!collection) throw new WaybillError('usage', `There is no collection ${quoted(name)}.`)
    return [name, await Promise.all(list.map((record) => complete(collection, record as WireRecord, now)))]
  })
  return Object.fromEntries(await Promise.all(lists))
}

/** A given record as a store would hold it, with its defaults, revision and timestamps. */
async function complete(collection: Collection, record: WireRecord, now: string): Promise<WireRecord> {
  assertHosted(collection)
  const checked = await conform(fieldsOf(collection, record), { schema: collection.schema })
  if (checked.refusals) {
    const reasons = checked.refusals.map(({ message }) => message).join(' ')
    throw new WaybillError('usage', `The given ${collection.subject} ${quoted(String(record.id))} is wrong. ${reasons}`)
  }
  const { id, revision = 1, createdAt = now, updatedAt = createdAt } = record
  return { id, revision, ...checked.value, ...(collection.stamped.includes('createdAt') && { createdAt, updatedAt }) }
}

function assertHosted({ name, guard }: Collection): void {
  if (guard === 'revision') return
  const reason = 'is an existing table, whose keys, constraints and triggers only its database knows'
  throw new WaybillError('usage', `${quoted(name)} ${reason}. Test it with openApp.`)
}

/** For each prefix, the lowest number that no given record or earlier call has. */
function countedIds(records: Records): (prefix: string) => string {
  const taken = new Set(Object.values(records).flatMap((list = []) => list.map(({ id }) => id)))
  const counts = new Map<string, number>()
  return (prefix) => {
    let count = (counts.get(prefix) ?? 0) + 1
    while (taken.has(`${prefix}:${count}`)) count++
    counts.set(prefix, count)
    return `${prefix}:${count}`
  }
}
