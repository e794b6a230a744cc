import type { Collection } from '../../define/collection.ts'
import { fieldIn } from '../../define/fields.ts'
import type { TableMapping } from '../../define/table.ts'
import { sha256 } from '../../json/canonical.ts'
import { nearest } from '../../json/nearest.ts'
import { admits, alternatives, childSchemas, type JsonSchema, type JsonType, propertiesOf } from '../../json/schema.ts'
import { type Json, member, setMember } from '../../json/value.ts'
import type { State } from '../../processor/source.ts'
import type { WireRecord } from '../../protocol/answer.ts'
import { DefinitionError } from '../../protocol/failure.ts'
import {
  type Cell,
  type Column,
  findNamed,
  identifier,
  type Sql,
  type TableDialect,
  type TableShape,
  tableSql,
} from './port.ts'
import { decode, encode, isInt64, isWhole, textOfCell } from './values.ts'

/** A row as a record, with the cells that it was made from. Revisions are history's alone, so here they are 0. */
export interface Row extends State {
  record: WireRecord
  cells: readonly Cell[]
}

export interface MappedField {
  name: string
  column: Column
  asNumber: boolean
  /** Whether NULL is shown as `null`. Otherwise the field is absent. */
  showsNull: boolean
}

export const joined = (parts: readonly Sql[], between = ', '): Sql[] =>
  parts.flatMap((part, at) => (at > 0 ? [between, part] : [part]))
export const namesOf = (columns: readonly Column[]): string => columns.map(({ name }) => identifier(name)).join(', ')

/** A collection's mapping, checked against what the database says of its table. */
export class Table {
  readonly collection: Collection
  readonly mapping: TableMapping
  readonly shape: TableShape
  readonly dialect: TableDialect
  readonly key: readonly Column[]
  readonly fields: readonly MappedField[]
  /** Every column that is read: the key, then the other fields. */
  readonly columns: readonly Column[]
  readonly sql: string
  readonly cells: Sql

  constructor(collection: Collection, shape: TableShape, dialect: TableDialect) {
    this.collection = collection
    this.mapping = collection.table as TableMapping
    this.shape = shape
    this.dialect = dialect
    this.key = this.mapping.key.map((name) => this.columnNamed(name))
    this.fields = [...propertiesOf(collection.recordSchema).keys()]
      .filter((name) => !collection.stamped.includes(name))
      .map((name) => this.mapField(name))
    this.columns = [...new Set([...this.key, ...this.fields.map(({ column }) => column)])]
    this.sql = tableSql(shape)
    this.cells = dialect.cells(this.columns)
    this.assertSound()
  }

  /** The columns whose values a record does not hold, and the database could not make again. */
  get unmapped(): Column[] {
    return this.shape.columns.filter((column) => column.filled !== 'computed' && !this.columns.includes(column))
  }

  fieldOf(column: string | undefined): MappedField | undefined {
    return this.fields.find((field) => field.column.name === column)
  }

  cellOf(row: Row, column: Column): Cell {
    return row.cells[this.columns.indexOf(column)] as Cell
  }

  /** A row's cell as it is sent back. Only arrays and bytes are read in another form than they are written. */
  sent(row: Row, column: Column): Cell {
    const cell = this.cellOf(row, column)
    const differs = typeof cell === 'string' && this.dialect.parsesText && (column.isArray || column.kind === 'bytes')
    return differs ? (encode(column, decode(column, cell, false), this.dialect) as Cell) : cell
  }

  rowOf(cells: readonly Cell[]): Row {
    const lossless = cells.map((cell) =>
      typeof cell === 'string' || cell === null ? cell : [textOfCell(cell), typeof cell],
    )
    const record: WireRecord = { id: this.idOf(cells), hash: sha256(JSON.stringify(lossless)).slice(0, 32) }
    const row = { revision: 0, record, cells }
    for (const { name, column, asNumber, showsNull } of this.fields) {
      const cell = this.cellOf(row, column)
      if (cell !== null || showsNull)
        setMember<Json>(record, name, cell === null ? null : decode(column, cell, asNumber))
    }
    return row
  }

  /** The key as text. The parts of a composite one stand between commas, with `%` and `,` percent-encoded. */
  idOf(cells: readonly Cell[]): string {
    const parts = this.key.map((_, at) => textOfCell(cells[at] ?? ''))
    return parts.length === 1
      ? (parts[0] as string)
      : parts.map((part) => part.replace(/[%,]/g, encodeURIComponent)).join()
  }

  /** The key that an id stands for, or nothing if no row can have it. */
  keyOf(id: string): Cell[] | undefined {
    const parts =
      this.key.length === 1 ? [id] : id.split(',').map((part) => part.replace(/%2[5C]/g, decodeURIComponent))
    if (parts.length !== this.key.length) return undefined
    const cells = this.key.map((column, at) => this.sought(column, parts[at] as string))
    return cells.includes(undefined) ? undefined : (cells as Cell[])
  }

  /** A value to look for in a column, or `undefined` if it is plain that no row has it. */
  sought(column: Column, value: Json): Cell | undefined {
    if (this.dialect.parsesText && !column.isArray) {
      const text = String(value)
      if (isWhole(column) && !isInt64(text)) return undefined
      if (column.kind === 'uuid' && !/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(text)) return undefined
      if (column.choices && !column.choices.includes(text)) return undefined
    }
    return encode(column, value, this.dialect)
  }

  /** A cell to compare a column with. A bare number compares with any size of integer, where quoted text may overflow. */
  operand(column: Column, cell: Cell): Sql {
    return isWhole(column) && typeof cell === 'string' && /^-?\d+(\.\d+)?$/.test(cell) ? `(${cell})` : { cell }
  }

  tuple(key: readonly Cell[], columns = this.key): Sql {
    return ['(', joined(columns.map((column, at) => this.operand(column, key[at] as Cell))), ')']
  }

  hasKey(keys: readonly (readonly Cell[])[]): Sql {
    const [only] = keys
    if (!only) return 'FALSE'
    if (keys.length === 1) return [`(${namesOf(this.key)}) = `, this.tuple(only)]
    if (this.key.length === 1) return [`${namesOf(this.key)} IN (`, joined(keys.map((key) => this.tuple(key))), ')']
    const half = keys.length >> 1
    return ['(', this.hasKey(keys.slice(0, half)), ' OR ', this.hasKey(keys.slice(half)), ')']
  }

  is(...rows: Row[]): Sql {
    return this.hasKey(rows.map((row) => this.key.map((column) => this.sent(row, column))))
  }

  /** Rows are locked in the order in which they are given. */
  select(where: Sql, lock = false): Sql {
    const locking = lock && this.dialect.lock ? ` ORDER BY ${this.ordered(this.key)} ${this.dialect.lock}` : ''
    return ['SELECT ', this.cells, ` FROM ${this.sql} AS source WHERE `, where, locking]
  }

  /** A bare name in ORDER BY could mean a column of the select list. */
  ordered(columns: readonly Column[], direction = ''): string {
    return columns.map(({ name }) => `source.${identifier(name)}${direction}`).join(', ')
  }

  private columnNamed(name: string): Column {
    const column = findNamed(this.shape.columns, name)
    if (column) return column
    const near = nearest(
      name,
      this.shape.columns.map((each) => each.name),
    )
    return this.fail(
      `has no column "${name}".${near ? ` Name "${near}" in columns or key.` : ' Run waybill introspect to see its columns.'}`,
    )
  }

  private mapField(name: string): MappedField {
    const { recordSchema } = this.collection
    const column = this.columnNamed(member(this.mapping.columns, name) ?? name)
    const { values = [], holds } = fieldIn(recordSchema, name) ?? {}
    const innermost = (options: JsonSchema[], depth = 0): JsonSchema[] =>
      options.flatMap((option) =>
        option.type === 'array' && depth < 6
          ? innermost(
              childSchemas([option], 0).flatMap((item) => alternatives(item, recordSchema)),
              depth + 1,
            )
          : [option],
      )
    const takes = (type: JsonType): boolean => innermost(values).some((option) => admits(option, type))
    const textFirst = takes('string') && (column.kind === 'bigint' || column.kind === 'decimal')
    const required = recordSchema.required?.includes(name) ?? false
    const showsNull = required && (holds === 'list' || takes('null'))
    return { name, column, asNumber: (takes('number') || takes('integer')) && !textFirst, showsNull }
  }

  private assertSound(): void {
    const { shape, key, fields } = this
    const within = (columns: string[]): boolean =>
      columns.length > 0 && columns.every((name) => key.some((column) => column.name === name))
    if (shape.isView) this.fail('is a view. Map the tables beneath it.')
    if (![shape.primaryKey, ...shape.uniqueKeys].some(within))
      this.fail(`has no primary or unique key on ${namesOf(key)}, so one id could name several rows.`)
    const twice = fields.find((field) => this.fieldOf(field.column.name) !== field)
    if (twice) this.fail(`has its column "${twice.column.name}" mapped to two fields. Remove one.`)
  }

  private fail(message: string): never {
    throw new DefinitionError(`The table ${tableSql(this.shape)} of "${this.collection.name}" ${message}`)
  }
}
