import { quoted, type Refusal, refusal } from '../../protocol/refusal.ts'
import {
  type Column,
  type ForeignKey,
  identifier,
  Rejection,
  type Sql,
  sameTable,
  type TableName,
  tableSql,
  type Violation,
} from './port.ts'
import type { Rows } from './rows.ts'
import { pointerTo, type RowWrite } from './statements.ts'
import { joined, type Row } from './table.ts'
import { textOfCell } from './values.ts'

const names = (columns: readonly string[]): string => columns.map(identifier).join(', ')
const assigns = ({ assigned }: RowWrite, columns: readonly string[]): boolean =>
  [...assigned.keys()].some(({ name }) => columns.includes(name))

/** The refusal for what the database had against one write. It is the same for a dry run, which runs the same SQL. */
export async function refusalFor(rows: Rows, made: RowWrite, found: Violation): Promise<Refusal> {
  const { collection } = made.table
  const violation = await located(rows, made, found)
  const { kind, constraint, message } = violation
  const { shape } = made.table
  const own =
    !violation.table || [shape, ...shape.partitions].some((each) => sameTable(each, violation.table as TableName))
  const columns = own && made.action !== 'delete' ? (violation.columns ?? []) : []
  const fields = columns.flatMap((column) => made.table.fieldOf(column)?.name ?? [])
  const pointer = pointerTo(made, columns)
  const subject = fields.length > 0 ? fields.map(quoted).join(' and ') : `The ${collection.subject}`
  const more = { data: { fields, ...(constraint !== undefined && { constraint }) } }

  if (kind === 'denied') return refusal('not-permitted', pointer, `The database does not allow this: ${message}.`)
  if (kind === 'reference' && (made.action === 'delete' || !own)) {
    const where = violation.table ? ` in ${violation.table.name}` : ''
    return refusal('record-in-use', pointer, `A row${where} still refers to it. Change or delete that first.`, more)
  }
  if (kind === 'reference') return refusal('ref-missing', pointer, `${subject} names a row that is not there.`, more)
  if (
    kind === 'unique' &&
    columns.length === made.table.key.length &&
    made.table.key.every(({ name }) => columns.includes(name))
  )
    return refusal('id-duplicate', pointer, `Another ${collection.subject} has the same id.`, more)
  if (kind === 'unique') {
    const clash =
      fields.length > 0
        ? `has the same ${fields.join(' and ')}`
        : `conflicts with it, under ${quoted(constraint ?? 'a unique key')}`
    return refusal('unique-violation', pointer, `Another ${own ? collection.subject : 'row'} ${clash}.`, more)
  }
  if (kind === 'required' && fields.length > 0)
    return refusal('schema-invalid', pointer, `${subject} is required.`, more)
  if (kind === 'check' && constraint !== undefined)
    return refusal('schema-invalid', pointer, `${subject} does not pass the check ${quoted(constraint)}.`, more)
  return refusal('schema-invalid', pointer, `${subject} was refused by the database: ${quoted(message)}.`, more)
}

/** Finds the columns of a violation, where the database did not name them. */
async function located(rows: Rows, made: RowWrite, violation: Violation): Promise<Violation> {
  const { kind, table, constraint, columns } = violation
  if (columns) return violation
  if (kind === 'reference' && !table) return (await danglingAfter(rows, made, () => true)) ?? violation
  // A value is rejected by its type or its domain, with no word of the table.
  if (!table && (kind === 'value' || kind === 'check' || kind === 'required')) {
    const column = await unfitColumn(rows, made)
    return { ...violation, columns: column && [column.name] }
  }
  const shape = await rows.access.describe(table ?? made.table.shape, true)
  return { ...violation, columns: shape?.constraints.find(({ name }) => name === constraint)?.columns }
}

async function unfitColumn(rows: Rows, { assigned, table }: RowWrite): Promise<Column | undefined> {
  for (const [column, cell] of assigned) {
    const tooLong = column.maxLength !== undefined && [...String(cell ?? '')].length > column.maxLength
    if (
      tooLong ||
      (await rows.attempt(['SELECT 1 WHERE ', table.dialect.typed(column, { cell }), ' IS NULL'])) instanceof Rejection
    )
      return column
  }
  return undefined
}

/** The rows of a foreign key's table that refer to a row that is still there. */
export function referringTo(key: ForeignKey, parent: Sql): Sql {
  return [`(${names(key.columns)}) IN (SELECT ${names(key.targets)} FROM ${tableSql(key.to)} WHERE `, parent, ')']
}

export async function anyIn(rows: Rows, table: TableName, where: Sql): Promise<boolean> {
  const [found] = await rows.ask([[`SELECT 1 FROM ${tableSql(table)} AS source WHERE `, where, ' LIMIT 1']])
  return (found?.length ?? 0) > 0
}

/**
 * SQLite does not say which foreign key failed, and checks deferred ones only as it commits. This finds the one that a
 * write breaks, whether that write has been made or was rejected.
 */
export async function danglingAfter(
  rows: Rows,
  made: RowWrite,
  among: (key: ForeignKey) => boolean,
): Promise<Violation | undefined> {
  const { table, action, before, after, assigned } = made
  const broken = (key: ForeignKey): Violation => ({
    kind: 'reference',
    table: key.from,
    columns: key.columns,
    message: '',
  })
  const valuesOf = (columns: readonly string[], row: Row | undefined, given = assigned): Sql[] | undefined => {
    const cells = columns.map((name) => {
      const column = table.columns.find((each) => each.name === name)
      return column && (given.has(column) ? given.get(column) : row && table.cellOf(row, column))
    })
    return cells.some((cell) => cell === null || cell === undefined)
      ? undefined
      : cells.map((cell) => ({ cell: cell ?? null }))
  }
  const holds = (place: TableName, columns: readonly string[], values: Sql[]): Promise<boolean> =>
    anyIn(rows, place, [`(${names(columns)}) = (`, joined(values), ')'])

  for (const key of action === 'delete' ? [] : table.shape.outgoing.filter(among)) {
    const values = (action === 'insert' || assigns(made, key.columns)) && valuesOf(key.columns, after ?? before)
    if (!values || (await holds(key.to, key.targets, values))) continue
    if (!made.done || (await holds(key.from, key.columns, values))) return broken(key)
  }
  for (const key of action === 'insert' ? [] : table.shape.incoming.filter(among)) {
    const values = (action === 'delete' || assigns(made, key.targets)) && valuesOf(key.targets, before, new Map())
    if (!values || !(await holds(key.from, key.columns, values))) continue
    if (made.done ? !(await holds(key.to, key.targets, values)) : key.onDelete === 'none') return broken(key)
  }
  return undefined
}

/** The write that a deferred check has found fault with: the last that the constraint concerns, by its values if it can. */
export function culpritOf(writes: readonly RowWrite[], { table, constraint, detail = '' }: Violation): RowWrite {
  const concerned = writes.flatMap((made) => {
    const { shape } = made.table
    const own = table && sameTable(table, shape) ? shape.constraints.find(({ name }) => name === constraint) : undefined
    const incoming = shape.incoming.find(({ name }) => name === constraint)
    if (own && (made.action === 'insert' || assigns(made, own.columns)))
      return [{ made, row: made.after, columns: own.columns }]
    if (incoming && (made.action === 'delete' || assigns(made, incoming.targets)))
      return [{ made, row: made.before, columns: incoming.targets }]
    return []
  })
  const quotedThere = concerned.findLast(({ made, row, columns }) => {
    const cells = columns.map((name) => row?.cells[made.table.columns.findIndex((column) => column.name === name)])
    return detail.includes(`=(${cells.map((cell) => textOfCell(cell ?? '')).join(', ')})`)
  })
  return (quotedThere ?? concerned.at(-1))?.made ?? (writes.at(-1) as RowWrite)
}
