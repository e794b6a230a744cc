import { html } from 'hono/html'
import type { Change } from '../../../protocol/answer.ts'
import type { CommitSummary } from '../../../protocol/commit.ts'
import { href } from '../links.ts'
import type { Visit } from '../visit.ts'
import { caption, fateOf, fateTones, fieldTable } from './changes.ts'
import { commitLink, commitMeta } from './commit.ts'
import type { Screen } from './layout.ts'
import { badge, empty, pager } from './parts.ts'
import { type Html, name } from './text.ts'

type PastChange = Change & { tx: number }

const perPage = 20

/** `history` has the fields and `log` has who wrote them, so the two are paged side by side. */
export async function recordView(visit: Visit): Promise<Screen> {
  const { list = '', id = '', cursor, logCursor } = visit.given
  const history = await visit.page<PastChange>('history', { collection: list, id, cursor }, perPage)
  const log = await visit.page<CommitSummary>('log', { collection: list, record: id, cursor: logCursor }, perPage)
  const commits = new Map(log.items.map((commit) => [commit.tx, commit]))
  const [newest] = history.items
  const older = history.next && href('record', { list, id, cursor: history.next, logCursor: log.next })

  const body = html`<div class="column" id="history" data-live>
    <h1>${name(list)}/${name(id)}</h1>
    <p class="meta"><span>${newest && caption({ ...newest, before: newest.after ?? newest.before })}</span>
      <a href="${href('timeline', { record: id })}">See it in the timeline</a></p>
    <div class="heading"><h2>History</h2></div>
    ${newest ? history.items.map((change) => revision(change, commits.get(change.tx))) : empty('No history', 'No commit that you may see has changed this record.')}
    ${pager({ Newest: cursor && href('record', { list, id }), Older: older })}
  </div>`
  return { title: 'History of a record', section: 'timeline', body }
}

function revision(change: PastChange, commit: CommitSummary | undefined): Html {
  const { tx, after } = change
  return html`<section class="card change">
    <header>
      ${badge(fateOf(change), fateTones[fateOf(change)])}
      <h3 class="subject">${commit ? commitLink(commit) : html`<a data-row href="${href('commit', { tx })}">Commit ${tx}</a>`}</h3>
      ${typeof after?.revision === 'number' && html`<span class="muted small">revision ${after.revision}</span>`}
      ${commit && commitMeta(commit)}
    </header>
    ${fieldTable(change)}
  </section>`
}
