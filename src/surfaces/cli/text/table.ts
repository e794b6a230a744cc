import { member } from '../../../json/value.ts'
import { flagName } from '../flags.ts'
import { escapeCell } from './escape.ts'
import type { Style } from './style.ts'
import { cellOf } from './view.ts'
import { cutTo, type Measure, padding, remembering } from './width.ts'

interface Column {
  /** The heading first. */
  cells: string[]
  width: number
  /** The least that it can be cut to. Ids and numbers are useless in part, so they are never cut. */
  least: number
  numeric: boolean
}

const gap = '  '
const narrowest = 12
/** One long cell must not pad every other row to its length. */
const widestPadding = 120

/** A table that fits the terminal: wide columns are cut short, and then the last ones are left out and named. */
export function tableLines(rows: readonly object[], keys: readonly string[] | undefined, style: Style): string[] {
  const widthOf = remembering(style.widthOf)
  const names = keys ?? [...new Set(rows.flatMap(Object.keys))]
  const columns = names.map((key) => columnOf(rows, key, widthOf))
  while (columns.length > 1 && span(columns.map(({ least }) => least)) > style.width) columns.pop()
  const cap = widestThatFits(columns, style.width)
  const widths = columns.map(({ width, least }) => Math.max(least, Math.min(width, cap)))

  const lineAt = (row: number): string =>
    columns
      .map(({ cells, numeric, width: whole }, index) => {
        const [width, cell] = [widths[index] as number, cells[row] as string]
        const text = width < whole ? cutTo(width, cell, widthOf) : cell
        const space = padding(Math.min(width, widestPadding), text, widthOf)
        return numeric ? space + text : text + space
      })
      .join(gap)
      .trimEnd()
  const rule = widths.map((width) => '─'.repeat(Math.min(width, widestPadding))).join(gap)
  const hidden = names.slice(columns.length).map(escapeCell)
  return [
    style.paint('strong', lineAt(0)),
    ...(style.ruled ? [style.paint('faint', rule)] : []),
    ...rows.map((_, row) => lineAt(row + 1)),
    ...(hidden.length > 0
      ? [style.paint('faint', cutTo(style.width, `Not shown: ${hidden.join(', ')}`, widthOf))]
      : []),
  ]
}

function columnOf(rows: readonly object[], key: string, widthOf: Measure): Column {
  const values = rows.map((row) => member(row as Record<string, unknown>, key))
  const heading = (flagName(key) || key).replaceAll('-', ' ').toUpperCase()
  const cells = [heading, ...values.map(cellOf)].map(escapeCell)
  const width = cells.reduce((most, cell) => Math.max(most, widthOf(cell)), 0)
  const numeric = values.some((value) => typeof value === 'number') && values.every((v) => typeof (v ?? 0) === 'number')
  return { cells, width, numeric, least: numeric || key === 'id' ? width : Math.min(width, narrowest) }
}

function span(widths: readonly number[]): number {
  return widths.reduce((sum, width) => sum + width + gap.length, -gap.length)
}

function widestThatFits(columns: readonly Column[], available: number): number {
  const spanAt = (cap: number): number => span(columns.map(({ width, least }) => Math.max(least, Math.min(width, cap))))
  let cap = available
  while (cap > narrowest && spanAt(cap) > available) cap--
  return cap
}
