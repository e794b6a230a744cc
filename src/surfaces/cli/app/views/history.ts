import type { CommitSummary, OperationSummary } from '../../../../protocol/commit.ts'
import type { ProposalSummary } from '../../../../protocol/proposal.ts'
import type { Tone, View } from '../../text/view.ts'
import { changesView, eventsView } from './changes.ts'
import type { Guards } from './guards.ts'
import { authorOf, counted, faint, fewOf } from './words.ts'

const tones: Record<string, Tone | undefined> = { open: 'warning', accepted: 'good', applied: 'good', stale: 'bad' }

/** One entry of the log: who and when, why, and what changed. */
export function commitView(commit: CommitSummary): View {
  const { tx, type, time, kinds, intent, changes, more, operation, proposal, reviewer, agent } = commit
  const what = [...(type === 'apply' || kinds.includes(type) ? [] : [type]), ...kinds].join(' ')
  const changed = (['created', 'updated', 'deleted'] as const).flatMap((word) => {
    const names = changes.filter(({ change }) => change === word).map(({ list, id }) => `${list}/${id}`)
    return names.length > 0 ? `${word} ${fewOf(more ? names.slice(0, 3) : names, 3)}` : []
  })
  const notes = [
    operation && `operation ${operation.id}`,
    agent?.session && `session ${agent.session}`,
    proposal?.id,
    reviewer && `${type === 'reject' ? 'rejected' : 'accepted'} by ${reviewer}`,
  ].filter(Boolean)
  return [
    {
      line: [
        { text: `tx ${tx}`, tone: 'warning' },
        { text: `  ${time}  `, tone: 'faint' },
        { text: authorOf(commit), tone: 'strong' },
        `  ${what}`,
      ],
    },
    intent ? { line: [`    ${JSON.stringify(intent)}`] } : [],
    changed.length > 0 ? { line: [`    ${changed.join('; ')}${more ? ' and many more' : ''}`] } : [],
    notes.length > 0 ? faint(`    ${notes.join(', ')}`) : [],
  ]
}

export function proposalView(proposal: ProposalSummary, guards: Guards): View {
  const {
    id,
    status,
    intent,
    kinds,
    createdAt,
    expiresAt,
    reviewer,
    decidedAt,
    reason,
    changes = [],
    events = [],
  } = proposal
  const ending = reviewer ? { [status]: `${decidedAt} by ${reviewer}`, reason } : { expires: expiresAt }
  return [
    statusLine(id, status),
    { details: { intent, by: authorOf(proposal), commands: kinds, proposed: createdAt, ...ending } },
    changes.length > 0 ? ['', changesView(changes, guards)] : [],
    eventsView(events),
  ]
}

export function proposalsView(proposals: readonly ProposalSummary[]): View {
  const rows = proposals.map((each) => ({
    id: each.id,
    status: each.status,
    by: authorOf(each),
    intent: each.intent ?? each.kinds.join(', '),
    changes: counted(each.size, 'record'),
  }))
  return { table: rows, empty: 'No proposals.' }
}

export function operationView({ id, status, person, time, tx, version, answer, proposal }: OperationSummary): View {
  const affected = answer && fewOf(answer.affected, 20)
  return [
    statusLine(id, status),
    { details: { person, time, tx, version, affected, proposal: proposal?.id, reason: proposal?.reason } },
  ]
}

function statusLine(id: string, status: string): View {
  return { line: [{ text: id, tone: 'strong' }, '  ', { text: status, tone: tones[status] ?? 'faint' }] }
}
