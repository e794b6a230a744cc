import type { LogFilter, Range, Scan } from '../engine/store.ts'
import { recordColumns } from './rows.ts'

/** The queries that read the same in SQLite and in PostgreSQL. Every value goes through `bind`, in the text's order. */
export interface Dialect {
  /** What comes before the name of each table. */
  prefix: string
  /** The workspace, as its column holds it. */
  workspace: string | number
  /** Joins each entry of `page` to its record, by one seek. */
  joinRecord: string
  /** Takes a value and gives the SQL that stands for it. */
  bind(value: string | number): string
}

export function scanQuery(scan: Scan, dialect: Dialect): string {
  const { joinRecord, bind } = dialect
  const direction = scan.descending ? 'DESC' : 'ASC'
  if (scan.index === undefined) {
    return `SELECT ${recordColumns}, id AS key ${stretch(scan, dialect)} ORDER BY id ${direction} LIMIT ${bind(scan.limit)}`
  }
  const order = `ORDER BY key ${direction}, id ${direction}`
  return `SELECT ${recordColumns}, key
    FROM (SELECT workspace, collection, key, id ${stretch(scan, dialect)} ${order} LIMIT ${bind(scan.limit)}) AS page
    ${joinRecord} ${order}`
}

export function countQuery(range: Range, dialect: Dialect): string {
  const { collection, index, from, below } = range
  return `SELECT count(*) ${stretch({ collection, index, from, below }, dialect)}`
}

/** Each end gets one bound, the tighter of the range's and the cursor's, so that a late page seeks like the first. */
function stretch(scan: Omit<Scan, 'limit'>, { prefix, workspace, bind }: Dialect): string {
  const { index, from, below, descending } = scan
  const key = index === undefined ? 'id' : 'key'
  const after = scan.after && narrows(scan.after.key, scan) ? scan.after : undefined
  const terms = [`workspace = ${bind(workspace)}`, `collection = ${bind(scan.collection)}`]
  if (index !== undefined) terms.push(`index_name = ${bind(index)}`)
  else if (!scan.deleted) terms.push('data IS NOT NULL')
  if (from !== undefined && (!after || descending)) terms.push(`${key} >= ${bind(from)}`)
  if (below !== undefined && !(after && descending)) terms.push(`${key} < ${bind(below)}`)
  if (after) {
    const past = descending ? '<' : '>'
    terms.push(
      index === undefined
        ? `id ${past} ${bind(after.id)}`
        : `(key, id) ${past} (${bind(after.key)}, ${bind(after.id)})`,
    )
  }
  return `FROM ${prefix}${index === undefined ? 'records' : 'entries'} WHERE ${terms.join(' AND ')}`
}

function narrows(cursor: string, { from, below, descending }: Omit<Scan, 'limit'>): boolean {
  const comparedTo = (bound: string): number => Buffer.compare(Buffer.from(cursor), Buffer.from(bound))
  return descending ? below === undefined || comparedTo(below) < 0 : from === undefined || comparedTo(from) >= 0
}

/** The conditions of a log filter on who wrote, each starting with AND. */
export function logTerms(filter: LogFilter, bind: Dialect['bind']): string {
  let terms = filter.commitsOnly ? ' AND is_commit = 1' : ''
  for (const column of ['person', 'agent', 'session'] as const) {
    const value = filter[column]
    if (value !== undefined) terms += ` AND ${column} = ${bind(value)}`
  }
  return terms
}

/** Lists what `Snapshot.collections` gives, with one seek for each name however many rows there are. */
export async function listCollections(
  ask: (query: (dialect: Dialect) => string) => Promise<readonly (readonly unknown[])[]>,
): Promise<{ collection: string; indexes: string[] }[]> {
  async function distinct(table: string, column: string, collection?: string): Promise<string[]> {
    const names: string[] = []
    for (;;) {
      const last = names.at(-1)
      const [found] = await ask(
        ({ prefix, workspace, bind }) => `SELECT ${column} FROM ${prefix}${table} WHERE workspace = ${bind(workspace)}
          ${collection === undefined ? '' : `AND collection = ${bind(collection)}`}
          ${last === undefined ? '' : `AND ${column} > ${bind(last)}`} ORDER BY ${column} LIMIT 1`,
      )
      if (!found) return names
      names.push(found[0] as string)
    }
  }
  const listed = []
  for (const collection of await distinct('records', 'collection')) {
    listed.push({ collection, indexes: await distinct('entries', 'index_name', collection) })
  }
  return listed
}
