import type { Span, View } from '../../text/view.ts'

/** `1 record`, `2 records`. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`
}

export function faint(text: string): View {
  return { line: [{ text, tone: 'faint' }] }
}

/** A line that opens with a word in colour. */
export function lead(text: string, tone: Exclude<Span, string>['tone'], rest: string): View {
  return { line: [{ text, tone }, rest] }
}

/** Who made a change: `claude for ada`, or `ada`. */
export function authorOf({
  person,
  agent,
  client,
}: {
  person: string
  agent?: { name: string }
  client?: string
}): string {
  const actor = agent?.name ?? client
  return actor ? `${actor} for ${person}` : person
}

/** The first few of a long list, and how many more there are. */
export function fewOf(names: readonly string[], most = 5): string {
  return names.slice(0, most).join(', ') + (names.length > most ? ` and ${names.length - most} more` : '')
}
