import { verdictsOf } from './verdict.mjs'

const digits = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 })
const optional = (value, unit) => (value === undefined ? '' : `${digits.format(value)} ${unit}`)

export const ratioText = (ratio, unit) => `${ratio.toFixed(ratio < 10 ? 2 : 1)}x${unit === 'time' ? ' the time' : ''}`

function amount(value, unit) {
  if (unit === 'rate') return `${digits.format(value)}/s`
  if (value < 1) return optional(value * 1000, 'µs')
  return value < 1000 ? optional(value, 'ms') : optional(value / 1000, 's')
}

function resultText({ met, missed, wanted }) {
  if (met === undefined) return ''
  if (met) return 'met'
  return missed.join(', ') === wanted ? 'MISSED' : `MISSED: ${missed.join(', ')}`
}

/** One row for each comparison. */
export function verdictTable(lines) {
  const rows = lines.flatMap((line) =>
    verdictsOf(line).map((verdict) => [
      line.title,
      amount(line.sides[line.subject].median, line.unit),
      verdict.rival,
      amount(line.sides[verdict.rival].median, line.unit),
      ratioText(verdict.ratio, line.unit),
      verdict.wanted,
      resultText(verdict),
    ]),
  )
  return [['Work', 'Waybill', 'Against', 'Its figure', 'Ratio', 'Target', 'Result'], ...rows]
}

/** One row for each side. */
export function sideTable(lines) {
  const rows = lines.flatMap(({ title, unit, sides }) =>
    Object.entries(sides).map(([name, { median, lowest, highest, p99, megabytes, note }], place) => [
      place === 0 ? title : '',
      note ? `${name} (${note})` : name,
      amount(median, unit),
      `${amount(lowest, unit)} to ${amount(highest, unit)}`,
      p99 === undefined ? '' : amount(p99, 'time'),
      optional(megabytes, 'MB'),
    ]),
  )
  return [['Work', 'Side', 'Median', 'Spread', 'p99', 'Peak memory'], ...rows]
}

export function asText(table) {
  const widths = table[0].map((_, column) => Math.max(...table.map((row) => row[column].length)))
  const padded = table.map((row) => row.map((cell, column) => cell.padEnd(widths[column])))
  return padded.map((row) => row.join('  ').trimEnd()).join('\n')
}

export function asMarkdown([heads, ...rows]) {
  const figures = new Set(['Waybill', 'Its figure', 'Ratio', 'Median', 'Spread', 'p99', 'Peak memory'])
  const rule = heads.map((head) => (figures.has(head) ? '--:' : '---'))
  const marked = rows.map((row) => row.map((cell) => cell.replace('MISSED', '**missed**')))
  return [heads, rule, ...marked].map((row) => `| ${row.join(' | ')} |`).join('\n')
}
