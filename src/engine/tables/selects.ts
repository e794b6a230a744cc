import type { Json } from '../../json/value.ts'
import type { Filter, Selection } from '../../processor/selection.ts'
import { WaybillError } from '../../protocol/failure.ts'
import { quoted } from '../../protocol/refusal.ts'
import { type Cell, type Column, identifier, type Sql } from './port.ts'
import { joined, namesOf, type Row, type Table } from './table.ts'
import { encode } from './values.ts'

/** Rows that a batch has written, each with its key and the state to show in its place. */
export type Earlier = readonly { key: readonly Cell[]; row: Row | undefined }[]

const signs = { gt: '>', gte: '>=', lt: '<', lte: '<=' } as const

/**
 * The statements whose rows, one after another, are a selection. Each is a range that an index can serve, which is why
 * the NULLs of the ordering column, which come first, have one of their own.
 */
export function pagesOf(table: Table, selection: Selection, earlier: Earlier): ((limit: number) => Sql)[] {
  const { order, after } = selection
  const column = order.field === 'id' ? undefined : columnFor(table, order.field, 'ordered')
  if (column && (column.isArray || column.kind === 'json')) throw unusable(table, order.field, 'ordered')
  const page =
    (columns: readonly Column[], terms: Sql[]) =>
    (limit: number): Sql => [
      'SELECT ',
      table.cells,
      matching(table, selection.filters, earlier, terms),
      ` ORDER BY ${table.ordered(columns, order.descending ? ' DESC' : '')}`,
      Number.isFinite(limit) ? ` LIMIT ${Math.floor(limit)}` : '',
    ]
  const beyond = (columns: readonly Column[], cells: (Cell | undefined)[]): Sql[] => {
    if (cells.includes(undefined)) throw new WaybillError('usage', 'This is not a cursor of this list.')
    return [[`(${namesOf(columns)}) ${order.descending ? '<' : '>'} `, table.tuple(cells as Cell[], columns)]]
  }
  const key = after && (table.keyOf(after.id) ?? [undefined])
  if (!column) return [page(table.key, key ? beyond(table.key, key) : [])]

  const amongNulls = after?.value === null
  const columns = [column, ...table.key]
  const past = key && !amongNulls ? beyond(columns, [table.sought(column, after.value), ...key]) : []
  if (!column.nullable) return [page(columns, past)]
  const name = identifier(column.name)
  const values = page(columns, [`${name} IS NOT NULL`, ...past])
  const nulls = page(table.key, [`${name} IS NULL`, ...(key && amongNulls ? beyond(table.key, key) : [])])
  if (order.descending) return amongNulls ? [nulls] : [values, nulls]
  return after && !amongNulls ? [values] : [nulls, values]
}

export function countOf(table: Table, filters: readonly Filter[], earlier: Earlier): Sql {
  return ['SELECT count(*)', matching(table, filters, earlier, [])]
}

function matching(table: Table, filters: readonly Filter[], earlier: Earlier, more: Sql[]): Sql {
  const keyed = table.key.filter((column) => column.nullable).map(({ name }) => `${identifier(name)} IS NOT NULL`)
  const terms = [...filters.map((filter) => termOf(table, filter)), ...keyed, ...more]
  return [' FROM ', sourceOf(table, earlier), ' AS source', terms.length > 0 ? [' WHERE ', joined(terms, ' AND ')] : '']
}

function sourceOf(table: Table, earlier: Earlier): Sql {
  if (earlier.length === 0) return table.sql
  const { columns, dialect } = table
  const rest = [`SELECT ${namesOf(columns)} FROM ${table.sql} WHERE NOT `, table.hasKey(earlier.map(({ key }) => key))]
  const tuples = earlier.flatMap(({ row }) => {
    if (!row) return []
    const values = columns.map((column) => dialect.typed(column, { cell: table.sent(row, column) }))
    return [['(', joined(values), ')']]
  })
  return [
    '(',
    rest,
    tuples.length > 0 ? [' UNION ALL SELECT * FROM (VALUES ', joined(tuples), ') AS earlier'] : '',
    ')',
  ]
}

function termOf(table: Table, { field, operator, value }: Filter): Sql {
  if (field === 'id') return idTerm(table, operator, value)
  const column = columnFor(table, field, 'filtered')
  if (operator === 'eq') return among(table, column, [value])
  if (operator === 'ne') return ['(', among(table, column, [value]), ') IS NOT TRUE']
  if (operator === 'in') return among(table, column, Array.isArray(value) ? value : [])
  const { dialect } = table
  if (operator === 'contains') {
    const plain = { ...column, isArray: false }
    const part =
      column.isArray || column.kind === 'json'
        ? table.sought(plain, value)
        : encode({ ...plain, kind: 'text' }, value, dialect)
    return part === undefined || part === null ? 'FALSE' : dialect.contains(column, part)
  }
  if (column.kind === 'json') throw unusable(table, field, 'compared')
  const bound = encode(column, value, dialect)
  return bound === undefined
    ? 'FALSE'
    : [`${identifier(column.name)} ${signs[operator]} `, table.operand(column, bound)]
}

/** A scope is judged on records too, where text is equal only to itself, so it is here whatever the collation. */
function among(table: Table, column: Column, values: readonly Json[]): Sql {
  const name = identifier(column.name)
  const cells = values
    .map((value) => (value === null ? undefined : table.sought(column, value)))
    .filter((cell) => cell !== undefined)
  const list = ['(', joined(cells.map((cell) => table.operand(column, cell))), ')']
  const exactly = column.folds ? [' AND ', table.dialect.text(column), ' IN ', list] : ''
  const subject = column.kind === 'json' && !column.isArray && table.dialect.parsesText ? `${name}::jsonb` : name
  const terms: Sql[] = cells.length > 0 ? [[`${subject} IN `, list, exactly]] : []
  if (values.includes(null)) terms.push(`${name} IS NULL`)
  return terms.length > 0 ? ['(', joined(terms, ' OR '), ')'] : 'FALSE'
}

function idTerm(table: Table, operator: Filter['operator'], value: Json): Sql {
  const ids = (operator === 'in' ? [value].flat() : [value]).filter((id) => typeof id === 'string')
  const [column, ...others] = table.key as [Column, ...Column[]]
  if (column.folds && others.length === 0 && (operator === 'eq' || operator === 'in')) return among(table, column, ids)
  const keys = ids.map((id) => table.keyOf(id)).filter((key) => key !== undefined)
  if (operator === 'eq' || operator === 'in') return table.hasKey(keys)
  if (operator === 'ne') return ['NOT ', table.hasKey(keys)]
  if (operator !== 'contains') {
    return keys[0] ? [`(${namesOf(table.key)}) ${signs[operator]} `, table.tuple(keys[0])] : 'FALSE'
  }
  const [part] = ids
  if (part === undefined || part.includes('\0')) return 'FALSE'
  return [
    '(',
    joined(
      table.key.map((each) => table.dialect.contains(each, part)),
      ' OR ',
    ),
    ')',
  ]
}

function columnFor(table: Table, name: string, use: string): Column {
  const field = table.fields.find((each) => each.name === name)
  if (!field) throw unusable(table, name, use)
  return field.column
}

function unusable({ collection }: Table, field: string, use: string): WaybillError {
  return new WaybillError('usage', `${collection.name} is an existing table, and cannot be ${use} by ${quoted(field)}.`)
}
