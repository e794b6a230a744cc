import { html } from 'hono/html'
import type { Json, JsonObject } from '../../../json/value.ts'
import type { Change, WireRecord } from '../../../protocol/answer.ts'
import type { CommitSummary } from '../../../protocol/commit.ts'
import { differingPart, type FieldChange, fieldChanges } from '../field-changes.ts'
import { href, type Query } from '../links.ts'
import { badge, empty, pager, recordLink } from './parts.ts'
import { count, exact, type Html, name, prose } from './text.ts'

type Fate = CommitSummary['changes'][number]['change']

export const changesPerPage = 100
export const fateTones = { created: 'good', updated: 'info', deleted: 'bad' } as const

export function fateOf({ before, after }: Change): Fate {
  return !after ? 'deleted' : before ? 'updated' : 'created'
}

/** JSON on one line if it is short. */
export function jsonText(value: Json): string {
  const spread = JSON.stringify(value, null, 2)
  return spread.length > 72 ? spread : spread.replace(/,\n */g, ', ').replace(/\n */g, '')
}

function valueText(value: Json): string {
  return typeof value === 'string' ? value : jsonText(value)
}

/** A string is drawn in quotes and anything else in another type, so that `"3"` cannot pass for `3`. */
function side(label: 'Before' | 'After', value: Json | undefined, other: Json | undefined): Html {
  if (value === undefined) return html`<td class="absent">not set</td>`
  const text = valueText(value)
  const [start, differing, end] = other === undefined ? [text, '', ''] : differingPart(text, valueText(other))
  const marked = start || end ? differing && html`<mark>${exact(differing)}</mark>` : exact(differing)
  const type = typeof value === 'string' ? 'string' : 'json'
  return html`<td class="${label.toLowerCase()}"><bdi class="${type}">${exact(start)}${marked}${exact(end)}</bdi></td>`
}

function fieldsOf(record: WireRecord | null): JsonObject {
  if (!record) return {}
  const { id: _, ...rest } = record
  // A row of an existing table has `hash` for its guard. Anywhere else that is an ordinary field.
  const { ['revision' in rest ? 'revision' : 'hash']: __, ...fields } = rest
  return fields
}

/** One record's change, field by field. */
export function fieldTable(change: Change): Html {
  const fields = fieldChanges(fieldsOf(change.before), fieldsOf(change.after))
  if (fields.length === 0) return html`<p class="unchanged muted">No field differs.</p>`
  const row = ({ path, before, after }: FieldChange): Html =>
    html`<tr><th scope="row">${path.map((key, at) => [at > 0 && ' › ', name(String(key))])}</th>
      ${change.before && side('Before', before, after)}${change.after && side('After', after, before)}</tr>`
  return html`<table class="fields">
    <thead><tr><th scope="col">Field</th>
      ${change.before && html`<th scope="col">Before</th>`}${change.after && html`<th scope="col">After</th>`}</tr></thead>
    <tbody>${fields.map(row)}</tbody>
  </table>`
}

/** What people call a record, where it has a short `title` or `name`. */
export function caption({ before, after }: Change): Html | undefined {
  const { title, name } = before ?? after ?? ({} as JsonObject)
  const text = title ?? name
  return typeof text === 'string' && text.length <= 120 ? prose(text) : undefined
}

export function changeCards(changes: readonly Change[]): Html | Html[] {
  if (changes.length === 0) return empty('No records change', 'Every record stays as it is.')
  return changes.map(
    (change) => html`<section class="card change">
      <header>${badge(fateOf(change), fateTones[fateOf(change)])}<h3>${recordLink(change)}</h3>
        <span class="muted">${caption(change)}</span></header>
      ${fieldTable(change)}
    </section>`,
  )
}

/** A page of changes that are all in hand, under a tally of the whole, so that none hides on a later page. */
export function changeSet(changes: readonly Change[], view: string, query: Query): Html {
  const pages = Math.max(1, Math.ceil(changes.length / changesPerPage))
  const page = Math.min(pages, Math.max(1, Math.trunc(Number(query.page)) || 1))
  const tally = Object.entries(fateTones).map(([fate, tone]) => {
    const number = changes.filter((change) => fateOf(change) === fate).length
    return number > 0 && badge(`${number.toLocaleString('en')} ${fate}`, tone)
  })
  const to = (page: number): string => href(view, { ...query, page })
  return html`<div class="heading"><h2>${count(changes.length, 'change')}</h2>${tally}</div>
    ${changeCards(changes.slice((page - 1) * changesPerPage, page * changesPerPage))}
    ${pager({ Previous: page > 1 && to(page - 1), Next: page < pages && to(page + 1) }, `Page ${page} of ${pages}`)}`
}
