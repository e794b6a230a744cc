import { isObject } from '../../../json/value.ts'

export type Tone = 'strong' | 'faint' | 'good' | 'warning' | 'bad' | 'removed'

/** One piece of a line. */
export type Span = string | { text: string; tone: Tone }

/** What a person sees, as plain data. Width, colour and escaping are applied when it is printed. */
export type View =
  | string
  | { line: readonly Span[] }
  /** One row an object. The columns are keys, by default all of them. */
  | { table: readonly object[]; columns?: readonly string[]; empty?: string }
  /** One member a line, with nested data below its name. */
  | { details: object }
  | readonly View[]

/** The view of data whose format has none: a table for a list of objects, details for an object. */
export function viewOfData(data: unknown): View {
  if (isObject(data)) return { details: data }
  if (!Array.isArray(data)) return typeof data === 'string' ? data : cellOf(data)
  return data.every(isObject) ? { table: data } : data.map((item) => ({ line: [cellOf(item)] }))
}

/** The view of one record of a stream, which must not wait for the others: one line. */
export function viewOfRecord(data: unknown): View {
  const cells = isObject(data) ? Object.entries(data).map(([key, value]) => `${key}=${cellOf(value)}`) : [cellOf(data)]
  return { line: [cells.join('  ')] }
}

/** A value in few words. */
export function cellOf(value: unknown): string {
  if (value === undefined || value === null) return '-'
  if (typeof value !== 'object') return String(value)
  if (!Array.isArray(value) || value.some((item) => typeof item === 'object')) return JSON.stringify(value)
  return value.join(', ') || '-'
}
