import { equal, isObject, type Json, type JsonObject, member } from '../../../../json/value.ts'
import type { Answer, Change } from '../../../../protocol/answer.ts'
import type { Span, View } from '../../text/view.ts'
import type { Guards } from './guards.ts'

const longestValue = 2000

/** Each record that changes, and under it each field that does: what it was in red, and what it becomes in green. */
export function changesView(changes: readonly (Change & { tx?: number })[], guards: Guards): View {
  return changes.map((change) => {
    const guard = guards.ofList(change.list)
    return [{ line: heading(change, guard) }, fieldLines(change.before ?? {}, change.after ?? {}, '', ['id', guard])]
  })
}

function heading({ list, id, before, after, tx }: Change & { tx?: number }, guard: string): Span[] {
  const [sign, tone, word] = !after
    ? (['-', 'removed', before ? 'deleted' : 'erased'] as const)
    : !before
      ? (['+', 'good', 'created'] as const)
      : (['~', 'warning', 'updated'] as const)
  const notes = [
    word,
    guard === 'revision' && after?.revision !== undefined && `revision ${after.revision}`,
    tx !== undefined && `tx ${tx}`,
  ]
  return [
    { text: `${sign} `, tone },
    { text: `${list}/${id}`, tone: 'strong' },
    { text: `  ${notes.filter(Boolean).join(', ')}`, tone: 'faint' },
  ]
}

function fieldLines(before: JsonObject, after: JsonObject, prefix: string, skipped: readonly string[] = []): View[] {
  const names = [...new Set([...Object.keys(after), ...Object.keys(before)])].filter((name) => !skipped.includes(name))
  return names.flatMap((name): View[] => {
    const [was, is] = [member(before, name), member(after, name)]
    if (equal(was, is)) return []
    if (isObject(was) && isObject(is)) return fieldLines(was, is, `${prefix}${name}.`)
    const line = (sign: string, tone: 'good' | 'removed', value: Json | undefined): View =>
      value === undefined ? [] : { line: [{ text: `    ${sign} ${prefix}${name}: ${valueText(value)}`, tone }] }
    return [line('-', 'removed', was), line('+', 'good', is)]
  })
}

function valueText(value: Json): string {
  const text = JSON.stringify(value)
  if (text.length <= longestValue) return text
  return `${text.slice(0, longestValue).toWellFormed()}… (${text.length - longestValue} more characters: see --json)`
}

/** What would be asked of the outside world. */
export function eventsView(events: Answer['events'] = []): View {
  return events.map(({ name, data }) => ({
    line: [{ text: '! ', tone: 'warning' }, { text: name, tone: 'strong' }, `  ${JSON.stringify(data)}`],
  }))
}
