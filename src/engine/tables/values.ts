import type { Json } from '../../json/value.ts'
import type { Cell, Column, TableDialect } from './port.ts'

const numeric: ReadonlySet<Column['kind']> = new Set(['integer', 'bigint', 'decimal', 'float', 'any'])

export const isWhole = (column: Column): boolean =>
  !column.isArray && (column.kind === 'integer' || column.kind === 'bigint')

/** A cell as a field's value. `asNumber` asks for a number, which is given only if it is the very same one. */
export function decode(column: Column, cell: NonNullable<Cell>, asNumber: boolean): Json {
  if (!column.isArray) return decodeOne(column, cell, asNumber)
  const each = (item: Json): Json =>
    Array.isArray(item) ? item.map(each) : item === null ? null : decodeOne(column, item as string, asNumber)
  return each(JSON.parse(cell as string))
}

function decodeOne({ kind, scale }: Column, cell: NonNullable<Cell>, asNumber: boolean): Json {
  const text = textOfCell(cell)
  if (kind === 'json') return typeof cell === 'object' ? text : jsonOf(text)
  if (kind === 'boolean' && /^(true|false|0|1)$/.test(text)) return text === 'true' || text === '1'
  if (kind === 'any' && typeof cell === 'string') return cell
  if (asNumber && numeric.has(kind) && typeof cell !== 'object' && isKeepable(text)) return Number(text)
  if (kind !== 'decimal' || !scale || typeof cell === 'string' || !isKeepable(text)) return text
  const padded = Number(text).toFixed(Math.min(scale, 100))
  return digitsOf(padded) === digitsOf(text) ? padded : text
}

export function textOfCell(cell: NonNullable<Cell>): string {
  return typeof cell === 'object' ? Buffer.from(cell).toString('hex') : String(cell)
}

/** The significant digits of a number's text. */
const digitsOf = (text: string): string => text.replace(/e.*|\D/gi, '').replace(/^0+|0+$/g, '')

/** Whether a JSON number can stand for this text. */
function isKeepable(text: string): boolean {
  if (!/^-?\d+(\.\d+)?(e[-+]?\d+)?$/i.test(text)) return false
  const value = Number(text)
  return Math.abs(value) <= Number.MAX_SAFE_INTEGER && digitsOf(String(value)) === digitsOf(text)
}

function withNumbersQuoted(json: string): string {
  if (!/\d{8}|\d[eE]/.test(json)) return json
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) =>
    token[0] === '"' || isKeepable(token) ? token : `"${token}"`,
  )
}

/** SQLite lets a JSON column hold any text. */
function jsonOf(text: string): Json {
  try {
    return JSON.parse(withNumbersQuoted(text))
  } catch {
    return text
  }
}

/** Whether writing back what was read gives the same value. It does not for JSON that holds a very long number. */
export function roundTrips(column: Column, cell: Cell): boolean {
  if (column.kind !== 'json' || typeof cell !== 'string') return true
  const texts = column.isArray ? [JSON.parse(cell)].flat(8) : [cell]
  return texts.every((text) => text === null || withNumbersQuoted(text) === text)
}

/** A field's value as a cell, or `undefined` if the column cannot take it. */
export function encode(column: Column, value: Json | undefined, { parsesText }: TableDialect): Cell | undefined {
  if (value === undefined || (value === null && (column.kind !== 'json' || column.isArray))) return null
  if (column.isArray) return Array.isArray(value) ? arrayText(column, value) : undefined
  const text = textFor(column, value)
  if (parsesText || text === undefined) return text
  if (column.kind === 'json') return text
  if (column.kind === 'bytes') return Buffer.from(value as string, 'hex')
  if (typeof value === 'boolean') return BigInt(value)
  const whole = typeof value === 'number' ? Number.isSafeInteger(value) : isWhole(column) && isInt64(text)
  return whole ? BigInt(text) : (value as string | number)
}

function textFor({ kind }: Column, value: Json): string | undefined {
  if (kind === 'json') return JSON.stringify(value)
  if (typeof value === 'object') return undefined
  const text = String(value)
  if (kind === 'bytes')
    return typeof value === 'string' && /^[\da-f]*$/i.test(text) && text.length % 2 === 0 ? `\\x${text}` : undefined
  return text.includes('\0') ? undefined : text
}

function arrayText(column: Column, items: Json[]): string | undefined {
  const parts = items.map((item) => {
    if (item === null) return 'NULL'
    if (Array.isArray(item) && column.kind !== 'json') return arrayText(column, item)
    const text = textFor(column, item)
    return text === undefined ? undefined : `"${text.replace(/["\\]/g, '\\$&')}"`
  })
  return parts.includes(undefined) ? undefined : `{${parts.join()}}`
}

export function isInt64(text: string): boolean {
  return /^-?\d{1,19}$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text)
}
