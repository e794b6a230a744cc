import type { EmittedEvent } from '../../define/policy.ts'
import type { JsonObject } from '../../json/value.ts'
import { newId } from '../../processor/batch-state.ts'
import type { Answer, AnswerTarget, Change } from '../../protocol/answer.ts'
import type { Caller } from '../../protocol/caller.ts'
import type { By } from '../../protocol/operation.ts'
import type { ProposalSummary } from '../../protocol/proposal.ts'
import { timeText } from '../entry.ts'
import type { Draft, Ledger } from '../ledger.ts'
import type { Operation, Passed } from '../operation.ts'
import { OwnCollection } from '../records/own-collection.ts'
import type { LogRow } from '../store.ts'

/** Whether an open one is stale or expired is worked out when it is read. */
export interface StoredProposal extends Omit<ProposalSummary, 'status' | 'mayAccept' | 'changes' | 'events'> {
  status: 'open' | 'accepted' | 'rejected'
  /** The entry that recorded it. */
  proposedTx: number
  /** The digest of the proposer's scope, if there was one. */
  scope?: string
}

/** What it takes to run a proposal again, and what that must give. It is kept apart, so that lists stay light. */
export interface ProposalBody {
  id: string
  caller: Caller
  commands: JsonObject[]
  undo?: boolean
  changes: Change[]
  events: EmittedEvent[]
  now: string
  ids: string[]
}

export const proposals = new OwnCollection<StoredProposal>('proposals', [['status']])
export const proposalBodies = new OwnCollection<ProposalBody>('proposal_bodies')

const defaultDays = 14

/** A proposal's application is its envelope's, or else its agent's name and version (OpenEik 4.3.2). */
export function appOf({ app, agent }: Pick<By, 'app' | 'agent'>): string | undefined {
  return app ?? (agent && [agent.name, agent.version ?? []].flat().join(' '))
}

export function stageProposal(
  ledger: Ledger,
  draft: Draft,
  operation: Operation,
  { answer, batch }: Passed,
): Promise<LogRow> {
  const id = newId('proposal')
  const { terms, events, ids } = batch.state
  const { agent, client, app, intent, kinds, scope } = draft.detail
  const { base, version } = answer.target as AnswerTarget
  const { id: operationId, digest } = answer.operation as NonNullable<Answer['operation']>
  const changes = answer.changes as Change[]
  const days = ledger.model.definition.proposalDays ?? defaultDays
  answer.proposal = { id }

  return ledger.append(
    { ...draft, detail: { ...draft.detail, type: 'propose', proposal: { id } }, answer },
    (keep, tx) => {
      keep(proposals, id, {
        id,
        status: 'open',
        person: draft.person,
        agent,
        client,
        app: appOf({ app, agent }),
        intent,
        operation: { id: operationId, digest },
        base: base ?? (version as string),
        createdAt: timeText(ledger.time),
        expiresAt: timeText(ledger.time + Math.round(days * 86_400)),
        kinds,
        size: changes.length,
        proposedTx: tx,
        scope,
      })
      const { commands, undo } = operation
      keep(proposalBodies, id, {
        id,
        caller: terms.caller,
        commands,
        undo,
        changes,
        events,
        now: terms.now,
        ids: [...ids],
      })
    },
  )
}
