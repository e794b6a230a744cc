import { html } from 'hono/html'
import type { CommitSummary } from '../../../protocol/commit.ts'
import { href } from '../links.ts'
import type { Visit } from '../visit.ts'
import { fateTones } from './changes.ts'
import { activityChart } from './chart.ts'
import { commitLink, commitMeta, undoLink } from './commit.ts'
import type { Screen } from './layout.ts'
import { empty, pager, recordLink } from './parts.ts'
import { type Html, name } from './text.ts'
import { mayUndo } from './undo.ts'

const perPage = 50
/** The chart costs the same however long the log is. */
const mostCharted = 1000
const mostRecordsNamed = 4
const filters = { agent: 'Agent', session: 'Session', person: 'Person', record: 'Record id' }

export async function timelineView(visit: Visit): Promise<Screen> {
  const { agent, session, person, record, cursor } = visit.given
  const filter = { agent, session, person, record }
  const filtered = Object.values(filter).some(Boolean)
  const [{ items, next }, latest] = await Promise.all([
    visit.page<CommitSummary>('log', { ...filter, cursor }, perPage),
    visit.page<CommitSummary>('log', filter, mostCharted),
  ])
  const input = ([field, label]: [string, string], at: number): Html =>
    html`<label>${label}<input name="${field}" value="${visit.given[field]}" autocapitalize="off" spellcheck="false"
      ${at === 0 && html`data-key="/"`}></label>`
  const none = filtered
    ? empty('No commit matches', 'A filter takes a whole name or id.')
    : empty('Nothing has been written yet', 'Each commit appears here as it lands.')

  const body = html`<div class="column">
    <h1>Timeline</h1>
    <form class="filters" action="timeline" role="search">
      ${Object.entries(filters).map(input)}
      <button>Filter</button>${filtered && html`<a class="button quiet" href="timeline">Clear</a>`}
    </form>
    <div id="activity" data-live>${latest.items.length > 0 && activityChart(latest)}</div>
    <div id="commits" data-live>
      ${session !== undefined && sessionUndo(visit, session, latest.items)}
      ${items.length > 0 ? html`<ol class="card rows commits">${items.map((commit) => row(visit, commit))}</ol>` : none}
      ${pager({ Newest: cursor && href('timeline', filter), Older: next && href('timeline', { ...filter, cursor: next }) })}
    </div>
  </div>`
  return { title: 'Timeline', section: 'timeline', body }
}

/** A session is one person's, so two people who used one name each have their own. */
function sessionUndo(visit: Visit, session: string, commits: readonly CommitSummary[]): Html[] {
  const people = [...new Set(commits.map(({ person }) => person))].filter((person) => mayUndo(visit, person))
  return people.map(
    (person) => html`<div class="card actions">
      <p>Take back all that session <b>${name(session)}</b> did for <b>${name(person)}</b>.</p>
      <a class="button" href="${href('undo', { person, session })}">Undo the session…</a>
    </div>`,
  )
}

function row(visit: Visit, commit: CommitSummary): Html {
  const { changes, more } = commit
  const rest = changes.length - mostRecordsNamed
  const named = changes
    .slice(0, mostRecordsNamed)
    .map((each) => html`<li class="${fateTones[each.change]}">${each.change} ${recordLink(each)}</li>`)
  return html`<li data-scope>
    <div>
      <p class="subject">${commitLink(commit)}</p>
      ${commitMeta(commit)}
      <ul class="touched">${named}${(more || rest > 0) && html`<li class="muted">and ${more ? 'many' : rest} more</li>`}</ul>
    </div>
    ${undoLink(visit, commit)}
  </li>`
}
