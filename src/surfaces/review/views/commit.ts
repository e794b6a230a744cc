import { html } from 'hono/html'
import type { Change } from '../../../protocol/answer.ts'
import type { CommitSummary } from '../../../protocol/commit.ts'
import { WaybillError } from '../../../protocol/failure.ts'
import { href } from '../links.ts'
import type { Visit } from '../visit.ts'
import { changeCards, changesPerPage } from './changes.ts'
import type { Screen } from './layout.ts'
import { badge, byline, headline, pager, sessionLink } from './parts.ts'
import { type Html, moment, name } from './text.ts'
import { mayUndo } from './undo.ts'

/** The feed reads once before it waits, so an entry that is there and visible comes at once. */
const entryWaitMs = 500

export async function commitView(visit: Visit): Promise<Screen> {
  const { cursor } = visit.given
  const tx = Number(visit.given.tx)
  if (!Number.isSafeInteger(tx) || tx < 1) throw new WaybillError('usage', 'A commit is named by its tx, from 1.')
  const { items, next } = await visit.page<Change>('diff', { tx, cursor }, changesPerPage)
  const entry = await visit.entryAfter(tx - 1, entryWaitMs)
  const commit = entry?.tx === tx && entry.type !== 'propose' && entry.type !== 'reject' ? entry : undefined
  if (!commit && items.length === 0) throw new WaybillError('record-missing', `There is no commit ${tx}.`)

  const body = html`<article class="column" data-scope>
    <div class="heading">
      <h1>${commit ? headline(commit, commit.type) : `Commit ${tx}`}</h1>${commit && undoLink(visit, commit)}
    </div>
    ${commit && commitMeta(commit)}
    <div class="heading"><h2>Changes</h2></div>
    ${changeCards(items)}
    ${pager({ First: cursor && href('commit', { tx }), Next: next && href('commit', { tx, cursor: next }) })}
    <p class="muted small colophon">Commit ${tx}${commit && ` · version ${commit.version.slice(0, 12)}`}
      ${commit?.operation && html` · operation ${name(commit.operation.id)}`}</p>
  </article>`
  return { title: `Commit ${tx}`, section: 'timeline', body }
}

export function commitLink(commit: CommitSummary): Html {
  return html`<a data-row href="${href('commit', { tx: commit.tx })}">${headline(commit, commit.type)}</a>`
}

export function commitMeta(commit: CommitSummary): Html {
  const { type, time, proposal, reviewer, final } = commit
  return html`<p class="meta">
    ${type !== 'apply' && type !== 'accept' && badge(type, 'plain')}${byline(commit)}${sessionLink(commit)}
    ${proposal && reviewer && html`<a href="${href('inbox', { id: proposal.id })}">accepted by ${name(reviewer)}</a>`}
    ${moment(time)}${final && badge('cannot be undone', 'warn')}
  </p>`
}

export function undoLink(
  visit: Visit,
  { tx, person, reviewer, operation, final, changes }: CommitSummary,
): Html | undefined {
  if (!operation || final || changes.length === 0 || !mayUndo(visit, person, reviewer)) return undefined
  return html`<a class="button" data-key="u" href="${href('undo', { person, operation: operation.id })}"
    aria-label="Undo commit ${tx}">Undo…</a>`
}
