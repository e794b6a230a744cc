import { html } from 'hono/html'
import type { ProposalSummary } from '../../../protocol/proposal.ts'
import { href, type Query } from '../links.ts'
import type { Visit } from '../visit.ts'
import type { Screen } from './layout.ts'
import { byline, empty, headline, pager } from './parts.ts'
import { proposalPane, statusBadge } from './proposal.ts'
import { count, type Html, moment } from './text.ts'

const perPage = 25
const tabs = { pending: 'Waiting', accepted: 'Accepted', rejected: 'Rejected', expired: 'Expired' }

export async function inboxView(visit: Visit): Promise<Screen> {
  const { status, cursor, id } = visit.given
  const shown = status ?? 'pending'
  const [{ items, next }, chosen] = await Promise.all([
    visit.page<ProposalSummary>('proposal.list', { status: shown, cursor }, perPage),
    id === undefined ? undefined : visit.call<ProposalSummary>('proposal.show', { id }),
  ])
  // A list only estimates whether a large proposal is stale.
  const rows = items.map((item) => row(item.id === chosen?.id ? chosen : item, { status, cursor }, item.id === id))
  const tab = ([value, label]: [string, string]): Html =>
    html`<a href="${href('inbox', { status: value })}" aria-current="${String(value === shown)}">${label}</a>`
  const none =
    shown === 'pending'
      ? empty('Nothing is waiting', 'A proposal appears here as soon as it is made.')
      : empty(`No ${shown} proposals`, 'Those that still need a decision are under Waiting.')

  const body = html`<div class="inbox ${chosen && 'chosen'}">
    <div class="queue">
      <h1>Inbox</h1>
      <nav class="tabs" aria-label="Status">${Object.entries(tabs).map(tab)}</nav>
      <div id="proposals" data-live>
        ${rows.length > 0 ? html`<ul class="card rows">${rows}</ul>` : none}
        ${pager({ Newest: cursor && href('inbox', { status }), Older: next && href('inbox', { status, cursor: next }) })}
      </div>
    </div>
    <div class="pane">
      ${chosen ? proposalPane(visit, chosen) : empty('Choose a proposal', 'What it would change is shown here, field by field.')}
    </div>
  </div>`
  const waiting = shown === 'pending' && rows.length > 0 ? `(${rows.length}${next ? '+' : ''}) ` : ''
  return { title: `${waiting}Inbox`, section: 'inbox', body }
}

function row(proposal: ProposalSummary, list: Query, chosen: boolean): Html {
  return html`<li><a data-row href="${href('inbox', { ...list, id: proposal.id })}" aria-current="${String(chosen)}">
    <span class="subject">${headline(proposal, 'Proposal')}</span>${statusBadge(proposal)}
    <span class="meta">${byline(proposal, false)}</span>
    <span class="meta"><span>${count(proposal.size, 'change')}</span>${moment(proposal.createdAt)}</span>
  </a></li>`
}

export async function accept(visit: Visit): Promise<string> {
  const { id } = visit.given
  await visit.call('proposal.accept', { id })
  return href('inbox', { id })
}

export async function reject(visit: Visit): Promise<string> {
  const { id, reason } = visit.given
  await visit.call('proposal.reject', { id, reason: reason?.trim() || undefined })
  return href('inbox', { id })
}
