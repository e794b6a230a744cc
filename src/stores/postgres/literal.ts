// biome-ignore-all lint/suspicious/noControlCharactersInRegex: these are the characters to escape
import type { Cells } from '../rows.ts'

const escapes: Record<string, string> = { "'": "''", '\\': '\\\\', '\0': '\x01\x01', '\x01': '\x01\x02' }
const escaped = /['\\\0\x01]/g

/**
 * A value as SQL. Several statements can share one message only if their values are written in, and one message is
 * what lets the server time out a host that stops halfway through sending. An E'' string means the same whatever
 * `standard_conforming_strings` is. Text cannot hold NUL, so U+0000 and U+0001 are kept as pairs that sort the same.
 */
export function literal(value: string | number | null): string {
  if (typeof value === 'string') return `E'${value.replace(escaped, (character) => escapes[character] as string)}'`
  if (value === null) return 'NULL'
  if (Number.isFinite(value)) return String(value)
  throw new TypeError(`${value} cannot be stored as a number.`)
}

/** Undoes what `literal` did to keep NUL. */
export function textOf(cell: string): string {
  return cell.includes('\x01') ? cell.replace(/\x01[\x01\x02]/g, (pair) => (pair[1] === '\x01' ? '\0' : '\x01')) : cell
}

/** The rows of a VALUES list. `first` is SQL that starts each of them. */
export function tuples(rows: readonly Cells[], first: (at: number) => string | number): string {
  return rows.map((cells, at) => `(${first(at)},${cells.map(literal).join()})`).join()
}
