import { html } from 'hono/html'
import type { ProposalStatus, ProposalSummary } from '../../../protocol/proposal.ts'
import { href } from '../links.ts'
import type { Visit } from '../visit.ts'
import { changeSet, jsonText } from './changes.ts'
import { badge, byline, headline, hiddenFields, notice, sessionLink, type Tone } from './parts.ts'
import { count, exact, type Html, moment, name, prose } from './text.ts'

const tones: Record<ProposalStatus, Tone> = {
  open: 'info',
  stale: 'warn',
  expired: 'plain',
  accepted: 'good',
  rejected: 'bad',
}

export function statusBadge({ status }: ProposalSummary): Html {
  return badge(status, tones[status])
}

/** Its changes and events never differ from one reading to the next, so only its status is live. */
export function proposalPane(visit: Visit, proposal: ProposalSummary): Html {
  const { id, status, createdAt, expiresAt, changes = [], events = [] } = proposal
  return html`<article aria-labelledby="intent">
    <a class="back" href="${href('inbox', { status: visit.given.status })}">← Inbox</a>
    <h2 id="intent" class="title">${headline(proposal, 'Proposal')}</h2>
    <div id="standing" data-live>
      <p class="meta">${statusBadge(proposal)}${byline(proposal)}${sessionLink(proposal)}${moment(createdAt)}
        ${status === 'open' && html`<span>expires ${moment(expiresAt)}</span>`}</p>
      ${standing(proposal)}
    </div>
    <div id="decision" data-live>${decision(visit, proposal)}</div>
    ${events.length > 0 && eventCards(events)}
    ${changeSet(changes, 'inbox', visit.given)}
    <p class="muted small colophon">${name(id)} · ${proposal.kinds.join(', ')}</p>
  </article>`
}

function standing({ status, reviewer = '', decidedAt = '', reason, expiresAt, tx }: ProposalSummary): Html | undefined {
  const decided = html`by <b>${name(reviewer)}</b>, ${moment(decidedAt)}.`
  const words = {
    open: undefined,
    stale:
      'It cannot be accepted: it would no longer make the changes shown here, or is no longer allowed. Reject it and ask for a new one.',
    expired: html`It cannot be accepted: it expired ${moment(expiresAt)}.`,
    accepted: html`Accepted ${decided} <a href="${href('commit', { tx })}">See the commit, or undo it</a>`,
    rejected: html`Rejected ${decided} ${reason && html`<q>${prose(reason)}</q>`}`,
  }[status]
  return words === undefined ? undefined : notice(tones[status], words)
}

function decision(visit: Visit, { id, status, mayAccept, size }: ProposalSummary): Html | undefined {
  if (status === 'accepted' || status === 'rejected') return undefined
  if (!mayAccept) return notice('plain', 'You can read this proposal, but it is not yours to accept or reject.')
  const accept = html`<form method="post" action="accept">${hiddenFields({ id })}
    <button id="accept" class="primary" data-key="a">Accept ${count(size, 'change')}</button>
  </form>`
  const reject = html`<form class="reject" method="post" action="reject">${hiddenFields({ id })}
    <input id="reason" name="reason" maxlength="1000" autocomplete="off" data-key="r"
      aria-label="Reason for rejecting" placeholder="Reason, for the proposer to read">
    <button id="reject" class="danger">Reject</button>
  </form>`
  return html`<div class="card actions">
    ${status === 'open' && visit.may('proposal.accept') && accept}${visit.may('proposal.reject') && reject}
  </div>`
}

function eventCards(events: NonNullable<ProposalSummary['events']>): Html {
  return html`<div class="heading"><h2>${count(events.length, 'event')}</h2>${badge('cannot be undone', 'warn')}</div>
    ${events.map(
      (event) => html`<section class="card change">
        <header>${badge('event', 'warn')}<h3 class="id">${name(event.name)}</h3></header>
        <p class="payload json">${exact(jsonText(event.data))}</p>
      </section>`,
    )}`
}
