import { equal, type Json } from '../../json/value.ts'
import { answerBatch, refuseWhole, targetOf } from '../../processor/answer.ts'
import { type BatchResult, toChange } from '../../processor/batch.ts'
import { askPolicy, checkPolicy } from '../../processor/policy.ts'
import type { Answer, Change } from '../../protocol/answer.ts'
import { type Caller, isAgent, isGranted, mayActFor } from '../../protocol/caller.ts'
import { WaybillError } from '../../protocol/failure.ts'
import type { ProposalStatus, ProposalSummary } from '../../protocol/proposal.ts'
import { quoted, type Refusal, refusal } from '../../protocol/refusal.ts'
import { detailOf, timeText } from '../entry.ts'
import type { Draft, Ledger } from '../ledger.ts'
import { type Answered, perform, stageCommit } from '../operation.ts'
import type { Reading } from '../reading.ts'
import { recordedAnswer, repeated } from '../repeat.ts'
import { Sight, scopeDigest } from '../sight.ts'
import type { LogRow } from '../store.ts'
import { tablesOf } from '../tables/terms.ts'
import { tokens } from '../tokens.ts'
import { type ProposalBody, proposalBodies, proposals, type StoredProposal } from './proposal-records.ts'

/** In a list, a larger proposal is called stale only if one of its own records has moved. */
const mostRerunInList = 100

/** Whether a batch makes the very changes and events that were shown. */
export function makes(batch: BatchResult, shown: Pick<ProposalBody, 'changes' | 'events'>): boolean {
  const same = (a: unknown, b: unknown): boolean => equal(a as Json, b as Json)
  const tables = tablesOf(batch.state)
  if (tables) return batch.ok && tables.makes(batch, shown)
  return batch.ok && same(batch.changes.map(toChange), shown.changes) && same(batch.state.events, shown.events)
}

export function stale(why: string, more?: Parameters<typeof refusal>[3]): Refusal {
  return refusal(
    'proposal-stale',
    '',
    `The proposal cannot be accepted: ${why}. Propose it again from what is there now.`,
    more,
  )
}

/** One proposal, as one caller may see and decide it. */
export class Proposal {
  private readonly reading: Reading
  private readonly caller: Caller
  private readonly mayAccept: boolean
  private stored: StoredProposal

  private constructor(reading: Reading, caller: Caller, stored: StoredProposal, mayAccept: boolean) {
    this.reading = reading
    this.caller = caller
    this.stored = stored
    this.mayAccept = mayAccept
  }

  /** A proposal is seen by its person and their agents, and by whoever may decide it, if all of it is in their scope. */
  static async seenBy(reading: Reading, caller: Caller, stored: StoredProposal): Promise<Proposal | undefined> {
    const { model, source } = reading
    const { policy } = model.definition
    const own = mayActFor(caller, stored.person)
    const asksPolicy = policy?.mayAccept !== undefined && !isAgent(caller)
    if (!own && !asksPolicy) return undefined

    const scope = scopeDigest(model, caller)
    const body = asksPolicy || scope !== undefined ? await proposalBodies.get(source, stored.id) : undefined
    const { changes = [], events = [] } = body ?? {}
    if ((await new Sight(reading, caller).changes(changes)).length < changes.length) return undefined
    const { id, person, agent, kinds } = stored
    const allowed = asksPolicy
      ? await askPolicy(model, source, { kinds, changes, events }, (all) =>
          policy.mayAccept?.({ ...all, caller, proposal: { id, person, agent } }),
        )
      : own
    const mayAccept = allowed === true && !isAgent(caller) && isGranted(caller, 'review', 'proposal.accept')
    const readable = own && (changes.length > 0 || scope === undefined || scope === stored.scope)
    return readable || allowed === true ? new Proposal(reading, caller, stored, mayAccept) : undefined
  }

  static async find(reading: Reading, caller: Caller, id: string): Promise<Proposal> {
    const stored = await proposals.get(reading.source, id)
    const found = stored && (await Proposal.seenBy(reading, caller, stored))
    if (!found) throw new WaybillError('record-missing', `There is no proposal ${quoted(id)}.`, { entity_id: id })
    return found
  }

  async summary(whole: boolean): Promise<ProposalSummary> {
    const { proposedTx: _, scope: __, ...shown } = this.stored
    const summary: ProposalSummary = { ...shown, status: await this.status(whole), mayAccept: this.mayAccept }
    const body = whole ? await this.body() : undefined
    return body ? { ...summary, changes: body.changes, events: body.events } : summary
  }

  private body(): Promise<ProposalBody | undefined> {
    return proposalBodies.get(this.reading.source, this.stored.id)
  }

  async status(exactly: boolean): Promise<ProposalStatus> {
    const { status, size } = this.stored
    if (status !== 'open') return status
    if (this.expired) return 'expired'
    const reruns = (exactly || size <= mostRerunInList) && !(await this.writesTables())
    const fresh = reruns ? await this.rerun().then((ran) => 'ok' in ran, unfit) : !(await this.firstMoved())
    return fresh ? 'open' : 'stale'
  }

  /** Running such a proposal takes locks and fires triggers, which a read must not. */
  private async writesTables(): Promise<boolean> {
    const { hasTables, collections } = this.reading.model
    return hasTables && ((await this.body()) as ProposalBody).changes.some(({ list }) => collections.get(list)?.table)
  }

  private get expired(): boolean {
    return this.stored.expiresAt <= timeText(this.reading.time)
  }

  /** The first of its changes whose record is no longer as it shows. */
  private async firstMoved(): Promise<Change | undefined> {
    const { model, source } = this.reading
    const { changes } = (await this.body()) as ProposalBody
    const named = changes.flatMap((change) => {
      const collection = model.collections.get(change.list)
      return collection ? [{ collection, id: change.id, change }] : []
    })
    await source.prefetch(named)
    for (const { collection, id, change } of named) {
      // The key of a new row may be the database's to choose again.
      if (collection.table && !change.before) continue
      if ((await source.get(collection, id))?.record?.[collection.guard] !== change.before?.[collection.guard])
        return change
    }
    return changes.find(({ list }) => !model.collections.has(list))
  }

  /** Whoever sees a proposal sees its records. A refusal's words are for the proposer's scope, and may name others. */
  private whyStale(batch: BatchResult, proposer: Caller, moved: Change | undefined): Refusal {
    const { model } = this.reading
    const collection = moved && model.collections.get(moved.list)
    if (moved && collection) {
      const { list, id, before } = moved
      const why = `the ${collection.subject} ${quoted(id)} has been ${before ? 'changed' : 'created'} since it was proposed`
      return stale(why, { fix: { read: [{ list, id }] } })
    }
    const refused = batch.results.find((result) => !result.ok)
    const [first] = refused?.refusals ?? []
    if (!refused || !first) return stale('it would no longer make the changes that it shows')
    const scope = scopeDigest(model, this.caller)
    const seesAll = scope === undefined || scope === scopeDigest(model, proposer)
    const words = seesAll ? `: ${first.message.replace(/\.$/, '')}` : ''
    return stale(`its command ${refused.index} (${refused.kind}) is now refused with ${first.code}${words}`)
  }

  /** Runs the commands again on the present model, with their first time and ids, under the proposer's present rights. */
  private async rerun(moved?: Change): Promise<BatchResult | Refusal> {
    const { model, source } = this.reading
    const body = (await this.body()) as ProposalBody
    const { caller, now, ids } = body
    if (caller.token && (await tokens.get(source, caller.token))?.revokedAt)
      return stale("its proposer's token has been revoked")
    const batch = await perform(this.reading, source, body, {
      model,
      caller,
      now,
      mode: 'propose',
      enveloped: true,
      logged: true,
      reuseIds: ids,
    })
    if (!makes(batch, body)) return this.whyStale(batch, caller, moved)
    return (await checkPolicy(batch)).length > 0 ? stale('the policy no longer allows it') : batch
  }

  private assertMayDecide(): void {
    if (!this.mayAccept)
      throw new WaybillError('not-permitted', 'You may not accept or reject this proposal.', {
        entity_id: this.stored.id,
      })
  }

  /** Accepting it again gives the first answer. */
  async accept(ledger: Ledger): Promise<Answered> {
    this.assertMayDecide()
    const { id, status, tx, operation, expiresAt } = this.stored
    if (status === 'accepted') {
      const row = (await ledger.entry(tx as number)) as LogRow
      return { answer: repeated((await recordedAnswer(ledger, this.caller, row, detailOf(row))).answer) }
    }
    const named = (answer: Answer): Answer =>
      Object.assign(answer, { operation: { ...operation, kept: true }, proposal: { id } })
    const target = targetOf({ ref: 'main', version: this.stored.base }, ledger.head().version)
    const batch =
      status === 'rejected'
        ? stale('it was rejected')
        : this.expired
          ? stale(`it expired at ${expiresAt}`)
          : await this.rerun(await this.firstMoved())
    if (!('ok' in batch)) return { answer: named(refuseWhole({ mode: 'apply' }, true, [batch], target)) }

    const answer = named(answerBatch({ mode: 'apply' }, true, batch, target))
    const draft = this.draft('accept')
    draft.detail.target = { ref: 'main', version: this.stored.base }
    const row = await stageCommit(ledger, draft, { answer, batch }, (keep, tx) =>
      keep(proposals, id, this.decided({ status: 'accepted', tx })),
    )
    const { warnings, requestId } = batch.state
    return { answer, tx: row.tx, warnings, requestId }
  }

  /** Gives the tx of the rejection, or nothing if it had been rejected already. */
  async reject(ledger: Ledger, reason: string | undefined): Promise<number | undefined> {
    this.assertMayDecide()
    const { id, status } = this.stored
    if (status === 'rejected') return undefined
    if (status === 'accepted')
      throw new WaybillError('proposal-stale', 'The proposal has been accepted already. Undo its operation instead.', {
        entity_id: id,
      })
    this.stored = this.decided({ status: 'rejected', reason })
    return (await ledger.append(this.draft('reject'), (keep) => keep(proposals, id, this.stored))).tx
  }

  private decided(decision: Partial<StoredProposal>): StoredProposal {
    return { ...this.stored, reviewer: this.caller.person, decidedAt: timeText(this.reading.time), ...decision }
  }

  /** The change stays the proposer's. The entry names who let it through. */
  private draft(type: 'accept' | 'reject'): Draft {
    const { id, person, agent, client, intent, kinds, scope, operation } = this.stored
    const reviewer = this.caller.person
    return {
      person,
      detail: {
        type,
        agent,
        client,
        intent,
        kinds,
        scope,
        reviewer,
        proposal: { id },
        proposedBy: operation.id,
        digest: operation.digest,
      },
    }
  }
}

/** One proposal whose handler now faults must not take the whole inbox with it. A store's fault still does. */
function unfit(fault: unknown): false {
  if (fault instanceof WaybillError && fault.code.startsWith('store-')) throw fault
  return false
}
