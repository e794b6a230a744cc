import { isObject } from '../../../json/value.ts'
import { escapeCell, escapeLine, escapeText } from './escape.ts'
import type { Style } from './style.ts'
import { tableLines } from './table.ts'
import { cellOf, type Span, type View } from './view.ts'
import { padding } from './width.ts'

/** The lines of a view. Every text in it is escaped here, whoever wrote it. */
export function linesOf(view: View, style: Style): string[] {
  if (typeof view === 'string') return escapeText(view).replace(/\n$/, '').split('\n')
  if ('line' in view) return [view.line.map((span) => spanText(span, style)).join('')]
  if ('details' in view) return detailLines(view.details, style)
  if (!('table' in view)) return view.flatMap((part) => linesOf(part, style))
  if (view.table.length > 0) return tableLines(view.table, view.columns, style)
  return linesOf({ line: [{ text: view.empty ?? 'None.', tone: 'faint' }] }, style)
}

function spanText(span: Span, style: Style): string {
  return typeof span === 'string' ? escapeLine(span) : style.paint(span.tone, escapeLine(span.text))
}

function detailLines(object: object, style: Style): string[] {
  const members = Object.entries(object)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ({ label: escapeCell(key), value, nested: nestedView(value) }))
  const width = members.reduce((most, { label, nested }) => (nested ? most : Math.max(most, style.widthOf(label))), 0)
  return members.flatMap(({ label, value, nested }) => {
    const name = style.paint('strong', label)
    if (nested) return [name, ...linesOf(nested, { ...style, width: style.width - 2 }).map((line) => `  ${line}`)]
    const [first, ...rest] = linesOf(cellOf(value), style)
    const indent = ' '.repeat(width + 2)
    return [
      `${name}${padding(width + 2, label, style.widthOf)}${first}`.trimEnd(),
      ...rest.map((line) => indent + line),
    ]
  })
}

function nestedView(value: unknown): View | undefined {
  if (isObject(value)) return Object.keys(value).length > 0 ? { details: value } : undefined
  return Array.isArray(value) && value.length > 0 && value.every(isObject) ? { table: value } : undefined
}
