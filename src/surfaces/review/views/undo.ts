import { randomUUID } from 'node:crypto'
import { html } from 'hono/html'
import { digestOf } from '../../../json/canonical.ts'
import { type Answer, refusalsOf } from '../../../protocol/answer.ts'
import { isGranted, mayActFor } from '../../../protocol/caller.ts'
import type { OperationSummary } from '../../../protocol/commit.ts'
import type { Outcome } from '../../../protocol/outcome.ts'
import type { Refusal } from '../../../protocol/refusal.ts'
import { href } from '../links.ts'
import { dataOf, type Visit } from '../visit.ts'
import { changeSet } from './changes.ts'
import type { Screen } from './layout.ts'
import { hiddenFields, notice, recordLink } from './parts.ts'
import { count, type Html, name, prose } from './text.ts'

/** Whether to offer an undo. The engine decides whether it happens. */
export function mayUndo(visit: Visit, person: string, reviewer?: string): boolean {
  const { caller } = visit
  const theirs = mayActFor(caller, person) || caller.person === reviewer
  return theirs && visit.may('undo') && isGranted(caller, 'propose', 'undo')
}

function send(visit: Visit, mode: string, operationId: string, lastTx?: number): Promise<Outcome> {
  const { person, operation, session, intent } = visit.given
  return visit.attempt('undo', { ofPerson: person, operation, ofSession: session, lastTx, operationId, mode, intent })
}

interface Preview {
  answer: Answer
  /** How it can go ahead, if it can. The policy may hold an undo for review, and a credential may only propose. */
  mode?: 'apply' | 'propose'
  /** Names what would be undone, and the records as they are. What a trigger would write differs in every run. */
  digest: string
  lastTx?: number
}

async function preview(visit: Visit): Promise<Preview> {
  const outcome = await send(visit, 'dryRun', randomUUID())
  const answer = (!outcome.ok && outcome.error.answer) || dataOf<Answer>(outcome)
  const held = !outcome.ok && outcome.error.code === 'mode-not-allowed'
  const direct = answer.ok && isGranted(visit.caller, 'write', 'undo')
  const mode = direct ? 'apply' : answer.ok || held ? 'propose' : undefined
  const [result] = answer.results
  const { undone } = result?.ok ? (result.result as { undone: number[] }) : { undone: [] }
  const guards = (answer.changes ?? []).map(({ list, id, before }) => [
    list,
    id,
    before?.hash ?? null,
    before?.revision ?? null,
  ])
  return { answer, mode, digest: digestOf([mode ?? null, undone, guards]), lastTx: undone.at(-1) }
}

/** The dry run. Nothing in it is live: what a person confirms is what they read. */
export async function undoView(visit: Visit): Promise<Screen> {
  const { person = visit.caller.person, operation, session, moved } = visit.given
  const { answer, mode, digest } = await preview(visit)
  const { changes = [] } = answer
  const what = operation === undefined ? 'session' : 'operation'
  const form = html`<form class="card actions" method="post" action="undo">
    ${hiddenFields({ person, operation, session, digest, operationId: randomUUID() })}
    <input name="intent" maxlength="1000" autocomplete="off" aria-label="Reason for undoing" placeholder="Reason, for the log">
    <button class="primary" data-key="u">${mode === 'apply' ? `Undo ${count(changes.length, 'change')}` : 'Propose this undo'}</button>
    <a class="button quiet" href="${href('timeline', { session })}">Cancel</a>
  </form>`
  const verdict = moved
    ? notice('warn', 'Nothing was undone, because more was written after your preview. This is what it would do now.')
    : notice(
        'info',
        `This is a dry run: nothing has changed yet.${mode === 'propose' ? ' This undo needs a review.' : ''}`,
      )

  const body = html`<article class="column">
    <h1>Undo this ${what}</h1>
    <p class="meta"><span>${what} <b>${name(operation ?? session ?? '')}</b> of <b>${name(person)}</b></span></p>
    ${mode ? [verdict, form, changeSet(changes, 'undo', { person, operation, session, page: visit.given.page })] : refused(refusalsOf(answer))}
  </article>`
  return { title: `Undo this ${what}`, section: 'timeline', body }
}

function refused(refusals: readonly Refusal[]): Html {
  const reason = ({ message, fix }: Refusal): Html =>
    html`<li>${prose(message)} ${fix && 'read' in fix && fix.read.map(recordLink)}</li>`
  return html`${notice('bad', html`<b>It cannot be undone.</b><ul>${refusals.map(reason)}</ul>`)}
    <p><a class="button" href="timeline">Back to the timeline</a></p>`
}

/** Undoes what was previewed. A form that is sent twice undoes once. */
export async function undo(visit: Visit): Promise<string> {
  const { person, operation, session, digest, operationId = '' } = visit.given
  const earlier = await visit.attempt('operation.show', { id: operationId })
  if (earlier.ok) return resultOf(earlier.data as OperationSummary)

  const now = await preview(visit)
  const again = href('undo', { person, operation, session, moved: 1 })
  if (!now.mode || now.digest !== digest) return again
  const outcome = await send(visit, now.mode, operationId, now.lastTx)
  if (!outcome.ok && /^(base-moved|(revision|hash)-conflict)$/.test(outcome.error.code)) return again
  return resultOf({ proposal: dataOf<Answer>(outcome).proposal, tx: outcome.ok ? outcome.tx : undefined })
}

function resultOf({ proposal, tx }: { proposal?: { id: string }; tx?: number }): string {
  return proposal ? href('inbox', { id: proposal.id }) : tx ? href('commit', { tx }) : 'timeline'
}
