import { equal, type JsonObject } from '../../json/value.ts'
import type { BatchState } from '../../processor/batch-state.ts'
import { conform } from '../../processor/conform.ts'
import { inScope } from '../../processor/scope.ts'
import { fieldsOf, type Ran } from '../../processor/writes.ts'
import type { WireRecord } from '../../protocol/answer.ts'
import { type Caller, isGranted, mayActFor } from '../../protocol/caller.ts'
import { quoted, type Refusal, refusal } from '../../protocol/refusal.ts'
import { detailOf } from '../entry.ts'
import type { Reading } from '../reading.ts'
import { changePages, previousOf } from '../records/history.ts'
import { recordOfRow, type StoredState } from '../records/rows.ts'
import { Sight } from '../sight.ts'
import type { ChangeKey, LogRow } from '../store.ts'
import { tablesOf } from '../tables/terms.ts'
import { whyFinal } from './final.ts'
import { proposals } from './proposal-records.ts'
import { isUndo, leadsBack, type Span, type UndoResult, undoneSince } from './undone.ts'

/** The one command of an undo: an operation or a session of `person`. */
export type UndoCommand = { kind: 'undo'; person: string; operation?: string; session?: string; lastTx?: number }

/** Puts back every record that an operation or a session changed, unless that would lose another writer's work. */
export async function runUndo(reading: Reading, sent: JsonObject, batch: BatchState): Promise<Ran> {
  const command = sent as UndoCommand
  const { caller, mode, model } = batch.terms
  const pointer = command.operation === undefined ? '/session' : '/operation'
  const refuse = (code: Parameters<typeof refusal>[0], message: string): Ran => ({
    refusals: [refusal(code, pointer, message)],
  })
  if (!isGranted(caller, mode === 'apply' ? 'write' : 'propose', 'undo'))
    return refuse('not-permitted', `The credential does not allow ${mode} of an undo.`)
  batch.kinds.add('undo')

  const limit = model.limits.commands
  const entries = await entriesOf(reading, caller, command, limit + 1)
  const missing = `There is no applied ${command.operation === undefined ? 'operation in the session' : 'operation'} ${quoted(command.operation ?? command.session ?? '')} of ${quoted(command.person)}.`
  if (entries.length === 0) return refuse('record-missing', missing)
  const details = entries.map(detailOf)
  if (entries.length > limit || details.reduce((sum, { size }) => sum + size, 0) > 10 * limit) {
    return refuse('too-large', 'This is too much to take back at once. Undo its operations one by one, newest first.')
  }
  const { spans, conflicts } = await spansOf(reading, entries)
  const changes = spans.map(({ collection, id, before, last }) => ({
    list: collection.name,
    id,
    before,
    after: recordOfRow(collection, last),
  }))
  if ((await new Sight(reading, caller).changes(changes)).length < changes.length)
    return refuse('record-missing', missing)
  const newest = (entries.at(-1) as LogRow).tx
  if (command.lastTx !== undefined && command.lastTx !== newest) {
    const message = `What would be undone ends at tx ${newest}, not ${command.lastTx}. Preview it again.`
    return { refusals: [refusal('base-moved', '/lastTx', message)] }
  }
  const final = entries.find((_, at) => details[at]?.final)
  if (final) return refuse('not-undoable', await whyFinal(reading, final.tx))

  const tables = tablesOf(batch)
  await tables?.lock(spans)
  await batch.overlay.prefetch(spans)
  const moved = new Set(conflicts)
  const unfit: Refusal[] = []
  for (const span of spans) {
    const state = ((await batch.overlay.get(span.collection, span.id)) ?? { revision: 0, record: null }) as StoredState
    if (await isAsLeft(reading, span, state.change, state.record))
      unfit.push(...(await restore(batch, span, state, pointer)))
    else moved.add(span)
  }
  const refusals = [...(await conflictsOf(reading, entries, [...moved].slice(0, 20), pointer)), ...unfit]
  const rows = spans.filter(({ collection }) => collection.table)
  if (tables && refusals.length === 0) refusals.push(...(await tables.restore(batch, rows, pointer)))
  if (refusals.length > 0) return { refusals: refusals.slice(0, 20) }
  return { result: { undone: entries.map(({ tx }) => tx) } satisfies UndoResult }
}

async function entriesOf(
  reading: Reading,
  caller: Caller,
  { person, operation, session }: UndoCommand,
  limit: number,
): Promise<LogRow[]> {
  if (operation === undefined) {
    return mayActFor(caller, person) ? reading.snapshot.log({ person, session, commitsOnly: true, limit }) : []
  }
  const row = await reading.operation({ person, operationId: operation })
  if (!row || row.isCommit) return row && mayActFor(caller, person) ? [row] : []
  const proposal = await proposals.get(reading.source, detailOf(row).proposal?.id ?? '')
  if (proposal?.tx === undefined || !(mayActFor(caller, person) || proposal.reviewer === caller.person)) return []
  return [(await reading.entry(proposal.tx)) as LogRow]
}

async function spansOf(reading: Reading, entries: readonly LogRow[]): Promise<{ spans: Span[]; conflicts: Span[] }> {
  const spans = new Map<string, Span>()
  const conflicts = new Set<Span>()
  for (const { tx } of entries) {
    for await (const page of changePages(reading.snapshot, { tx, position: 0 }, tx)) {
      const earlier = await previousOf(reading.snapshot, page)
      for (const [at, change] of page.entries()) {
        const collection = reading.model.collections.get(change.collection)
        if (!collection) continue
        const key = `${change.collection}\n${change.id}`
        const before = recordOfRow(collection, earlier[at])
        const span = spans.get(key) ?? { collection, id: change.id, before, last: change }
        if (span.last !== change && !(await isAsLeft(reading, span, change.previous, before))) conflicts.add(span)
        span.last = change
        spans.set(key, span)
      }
    }
  }
  return { spans: [...spans.values()], conflicts: [...conflicts] }
}

/** Whether a record is as a span left it: nobody has written it since, or an undo has put it back. */
async function isAsLeft(
  reading: Reading,
  span: Span,
  change: ChangeKey | null | undefined,
  record: WireRecord | null,
): Promise<boolean> {
  const { collection, last } = span
  if (collection.table) return leadsBack(reading, span, change ?? undefined, record)
  if (change?.tx === last.tx) return true
  const entry = change && (await reading.entry(change.tx))
  const left = recordOfRow(collection, last)
  const same = left && record ? equal(fieldsOf(collection, left), fieldsOf(collection, record)) : left === record
  return same && !!entry && isUndo(entry)
}

/** A row of an existing table is only checked here. It is written once every record has passed. */
async function restore(batch: BatchState, span: Span, state: StoredState, pointer: string): Promise<Refusal[]> {
  const { collection, id, before } = span
  const unfit =
    before && !collection.table
      ? (await conform({}, { schema: collection.schema, patches: fieldsOf(collection, before) })).refusals
      : undefined
  if (unfit || (before && !inScope(collection, before, batch.terms.caller))) {
    return [
      refusal(
        'not-undoable',
        pointer,
        `The earlier state of ${quoted(id)} is no longer allowed. ${unfit?.[0]?.message ?? ''}`.trim(),
      ),
    ]
  }
  if (collection.table) return []
  const revision = state.revision + 1
  batch.overlay.put(collection, id, state, { step: batch.step, revision, record: before && { ...before, revision } })
  return []
}

/** The refusals for records that are not as they were left. What has been undone already is told apart from later work. */
async function conflictsOf(
  reading: Reading,
  entries: readonly LogRow[],
  spans: readonly Span[],
  pointer: string,
): Promise<Refusal[]> {
  const refusals: Refusal[] = []
  for (const span of spans) {
    const undone = await undoneSince(reading, span)
    if (entries.every(({ tx }) => undone.has(tx))) return [conflict(span, pointer, 'It has been undone already.')]
    const named = `${span.collection.subject} ${quoted(span.id)}`
    const message = undone.has(span.last.tx)
      ? `Its last change to the ${named} has been undone already. Undo any other operations one by one, newest first.`
      : `The ${named} has been changed since, and undoing would lose that change.`
    refusals.push(conflict(span, pointer, message))
  }
  return refusals
}

function conflict({ collection, id }: Span, pointer: string, message: string): Refusal {
  return refusal(`${collection.guard}-conflict`, pointer, message, { fix: { read: [{ list: collection.name, id }] } })
}
