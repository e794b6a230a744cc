import type { Collection } from '../../define/collection.ts'
import { runBatch } from '../../processor/batch.ts'
import type { Changed } from '../../processor/overlay.ts'
import { recordMissing, remove } from '../../processor/writes.ts'
import type { Caller } from '../../protocol/caller.ts'
import type { Refusal } from '../../protocol/refusal.ts'
import { detailOf, timeText } from '../entry.ts'
import type { Ledger } from '../ledger.ts'
import { logRows } from '../log.ts'
import type { Reading } from '../reading.ts'
import { historyOf } from '../records/history.ts'
import type { ChangeRow, LogRow } from '../store.ts'
import { events, type StoredEvent } from './events.ts'
import { proposalBodies, proposals, type StoredProposal } from './proposal-records.ts'

/** Everything in a workspace that holds a record's content. */
export interface Traces {
  /** Its deletion, if it is still there. */
  deletion: Changed[]
  history: ChangeRow[]
  entries: LogRow[]
  proposals: StoredProposal[]
  events: StoredEvent[]
}

/**
 * Finds the record's history, and every answer, proposal and event that changed it or names its id.
 * It reads the whole log: erasing is rare, and an index for it would slow every write.
 */
export async function tracesOf(
  reading: Reading,
  caller: Caller,
  collection: Collection,
  id: string,
): Promise<Traces | { refusals: Refusal[] }> {
  const { model, source, snapshot } = reading
  // A row of an existing table is its application's to delete. Only Waybill's copies of it are cleared.
  const state = collection.table ? { revision: 0, record: null } : await source.get(collection, id)
  if (!state) return { refusals: [recordMissing(collection, id, '/id')] }
  const terms = { model, caller, mode: 'apply', now: timeText(reading.time), enveloped: false, logged: true } as const
  const batch = await runBatch(state.record ? [{}] : [], source, terms, (_, batch) =>
    remove({ batch, collection, id, state, run: 0 }),
  )
  const [result] = batch.results
  if (result && !result.ok) return { refusals: result.refusals }

  const traces: Traces = { deletion: batch.changes, history: [], entries: [], proposals: [], events: [] }
  for await (const change of historyOf(snapshot, collection, id)) traces.history.push({ ...change, data: null })
  const changedIn = new Set(traces.history.map(({ tx }) => tx))
  // Where collections share an id, such as "1", a mention of it shows nothing.
  const others = [...model.collections.values()].filter((other) => other !== collection)
  const shared =
    model.hasTables || (await snapshot.records(others.map(({ name }) => ({ collection: name, id })))).some(Boolean)
  const mentions = (text: string | null): boolean => !shared && !!text?.includes(JSON.stringify(id))

  for await (const body of proposalBodies.each(source, { pageSize: 8 })) {
    const changesIt = body.changes.some((change) => change.list === collection.name && change.id === id)
    if (changesIt || mentions(JSON.stringify([body.commands, body.changes, body.events]))) {
      traces.proposals.push((await proposals.get(source, body.id)) as StoredProposal)
    }
  }
  for await (const event of events.each(source, { where: { status: { in: ['pending', 'failed'] } } })) {
    if (changedIn.has(event.tx) || mentions(JSON.stringify(event.data))) traces.events.push(event)
  }
  const proposalIds = new Set(traces.proposals.map((proposal) => proposal.id))
  for await (const row of logRows(snapshot, {})) {
    const ofProposal = proposalIds.size > 0 && proposalIds.has(detailOf(row).proposal?.id ?? '')
    if (!changedIn.has(row.tx) && !ofProposal && !mentions(row.answer)) continue
    const { intent: _, sent: __, ...detail } = detailOf(row)
    traces.entries.push({
      ...row,
      answer: null,
      detail: JSON.stringify(changedIn.has(row.tx) ? { ...detail, final: true } : detail),
    })
  }
  return traces
}

/** Clears the traces. Ids, revisions, digests and versions stay, so the log is unbroken and a retry is still a replay. */
export async function erase(ledger: Ledger, caller: Caller, traces: Traces): Promise<number> {
  await ledger.turn.save({ changes: traces.history, amendLog: traces.entries, scrub: true })
  const draft = {
    person: caller.person,
    detail: { type: 'erase' as const, kinds: [], final: true as const },
    changes: traces.deletion,
  }
  const { tx } = await ledger.append(draft, (keep) => {
    for (const proposal of traces.proposals) {
      const closed =
        proposal.status === 'open'
          ? { status: 'rejected' as const, reviewer: caller.person, decidedAt: timeText(ledger.time) }
          : {}
      keep(proposals, proposal.id, {
        ...proposal,
        ...closed,
        intent: undefined,
        reason: 'A record that it concerned was erased.',
      })
      keep(proposalBodies, proposal.id, null)
    }
    for (const event of traces.events)
      keep(events, event.id, { ...event, status: 'cancelled', data: null, error: undefined })
  })
  return tx
}
