import { html } from 'hono/html'
import type { CommitSummary } from '../../../protocol/commit.ts'
import type { RecordName } from '../../../protocol/refusal.ts'
import { href, type Query } from '../links.ts'
import { type Html, name, prose } from './text.ts'

export type Tone = 'good' | 'bad' | 'warn' | 'info' | 'plain'

export function badge(label: string, tone: Tone): Html {
  return html`<span class="badge ${tone}">${label}</span>`
}

export function notice(tone: Tone, body: Html | string): Html {
  return html`<div class="notice ${tone}" role="${tone === 'bad' ? 'alert' : 'status'}">${body}</div>`
}

export function empty(title: string, advice: string): Html {
  return html`<div class="empty"><p><strong>${title}</strong></p><p>${advice}</p></div>`
}

/** What an operation was for: its intent, or else its kinds. */
export function headline({ intent, kinds }: Pick<CommitSummary, 'intent' | 'kinds'>, otherwise: string): Html {
  return prose(intent ?? (kinds.join(', ') || otherwise))
}

/** Who wrote, as "agent for person". With `linked`, each name leads to its timeline. */
export function byline(
  { person, agent, client }: Pick<CommitSummary, 'person' | 'agent' | 'client'>,
  linked = true,
): Html {
  const who = (text: string, query?: Query): Html =>
    linked && query
      ? html`<a class="who" href="${href('timeline', query)}">${name(text)}</a>`
      : html`<b>${name(text)}</b>`
  const writer = agent ? who(agent.name, { agent: agent.name }) : client && who(client)
  // The envelope names the agent, and only the client has been checked.
  const through = agent && client && client !== agent.name && html` via ${name(client)}`
  return html`<span>${writer && html`${writer}${through} for `}${who(person, { person })}</span>`
}

export function sessionLink({ agent }: Pick<CommitSummary, 'agent'>): Html | undefined {
  if (agent?.session === undefined) return undefined
  return html`<a href="${href('timeline', { session: agent.session })}">session ${name(agent.session)}</a>`
}

export function recordLink({ list, id }: RecordName): Html {
  return html`<a class="id" href="${href('record', { list, id })}">${name(list)}/${name(id)}</a>`
}

export function hiddenFields(fields: Query): Html[] {
  return Object.entries(fields).flatMap(([field, value]) =>
    value == null ? [] : html`<input type="hidden" name="${field}" value="${value}">`,
  )
}

/** Links to other pages of a list, by their labels. One with no address is left out. */
export function pager(links: Record<string, string | false | null | undefined>, place?: string): Html | undefined {
  const shown = Object.entries(links).filter(([, address]) => address)
  if (shown.length === 0) return undefined
  return html`<nav class="pager" aria-label="Pages"><span>${place}</span>
    ${shown.map(([label, address]) => html`<a class="button" href="${address}">${label}</a>`)}
  </nav>`
}
