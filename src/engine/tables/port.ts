/** What a store gives the engine, so that collections can be mapped to tables of the same database. */

export interface TableName {
  schema?: string
  name: string
}

/** `other` is any type that is kept as its text. `any` is a SQLite column that has no type. */
export type ColumnKind =
  | 'integer'
  | 'bigint'
  | 'decimal'
  | 'float'
  | 'boolean'
  | 'text'
  | 'uuid'
  | 'json'
  | 'bytes'
  | 'date'
  | 'timestamp'
  | 'instant'
  | 'other'
  | 'any'

export interface Column {
  name: string
  /** As the database writes it. */
  type: string
  /** Of the value or, in an array, of its elements. */
  kind: ColumnKind
  isArray: boolean
  nullable: boolean
  /** What fills it when an insert leaves it out. A `sequence` does not notice values that are given. */
  filled: 'nothing' | 'default' | 'sequence' | 'computed'
  /** Whether its `=` may hold between texts that differ. */
  folds: boolean
  choices?: string[]
  maxLength?: number
  /** Digits after the point. */
  scale?: number
}

export type Ripple = 'none' | 'delete' | 'change'

export interface ForeignKey {
  name?: string
  from: TableName
  columns: string[]
  to: TableName
  targets: string[]
  /** What the database does to the rows that refer, when the row that they refer to goes or its key changes. */
  onDelete: Ripple
  onUpdate: Ripple
  deferred: boolean
}

export interface TableShape extends TableName {
  isView: boolean
  columns: Column[]
  primaryKey: string[]
  uniqueKeys: string[][]
  /** The columns of each named constraint and unique index. */
  constraints: { name: string; columns: string[] }[]
  outgoing: ForeignKey[]
  incoming: ForeignKey[]
  /** The database names one of these where a row of this table is at fault. */
  partitions: TableName[]
  hasTriggers: boolean
  hasUpdateTriggers: boolean
  hasRowSecurity: boolean
  /** A constraint of it resolves conflicts by itself, as SQLite's `ON CONFLICT REPLACE` does. */
  resolvesConflicts: boolean
}

/** A value as the database has it, with nothing lost. PostgreSQL's are all text. */
export type Cell = string | number | bigint | Uint8Array | null

/** A string is SQL as it stands. Only a `cell` may hold what a caller sent. */
export type Sql = string | { cell: Cell } | readonly Sql[]

/** For PostgreSQL's `set_config`, in force while a statement on a table runs. */
export type Settings = Readonly<Record<string, string>>

export interface Violation {
  kind: 'required' | 'unique' | 'check' | 'reference' | 'value' | 'denied' | 'raised'
  table?: TableName
  constraint?: string
  columns?: string[]
  /** The database's words. `detail` may quote rows that the caller cannot see, so it is never shown. */
  message: string
  detail?: string
}

/** The database refused a statement because of the data. The transaction can go on. */
export class Rejection extends Error {
  override name = 'Rejection'
  readonly violation: Violation

  constructor(violation: Violation) {
    super(violation.message)
    this.violation = violation
  }
}

/** Where the engines' SQL differs. */
export interface TableDialect {
  /** A select list whose rows `ask` gives as one cell for each of the columns, whatever the session's settings. */
  cells(columns: readonly Column[]): Sql
  /** A value for a column, with the column's type. */
  typed(column: Column, value: Sql): Sql
  /** A column's text, to be compared byte for byte. */
  text(column: Column): Sql
  contains(column: Column, part: Cell): Sql
  /** Ends a SELECT that locks its rows. It is empty where a writer holds the whole database. */
  lock: string
  /** Lets an insert give the value of an identity column. */
  overriding: string
  /** Runs the deferred checks now, where the engine can. */
  checkDeferred?: string
  /** Makes the rest of a transaction give up on any lock that it does not get at once, or nearly. */
  waitBriefly?: string
  /** Whether every value is sent as text, which the database then reads as the column's type or rejects. */
  parsesText: boolean
}

/** The application's tables, within one transaction. */
export interface TableAccess {
  readonly dialect: TableDialect
  /** The tables and views of the application's, without Waybill's own. */
  list(): Promise<TableName[]>
  /** A name matches exactly, or else whatever its case and underscores. It may be remembered for some seconds, unless `fresh` is asked for. */
  describe(table: TableName, fresh?: boolean): TableShape | undefined | Promise<TableShape | undefined>
  /**
   * Across a network: keeps an update for the next round trip. Unless it then writes one row and returns exactly
   * `cells`, the whole transaction fails.
   */
  holdUpdate?(update: Sql, cells: readonly Cell[]): void
  /**
   * Runs statements in one round trip, and gives the rows of each. On a `Rejection` the transaction is back at the
   * savepoint `fallback`, or else is as it was before the statement.
   */
  ask(statements: readonly Sql[], settings: Settings | undefined, fallback?: string): Promise<Cell[][][]>
  /** Runs a statement that gives no rows, no later than the next one that is asked. */
  hold(statement: string): void
}

export function identifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`
}

export function tableSql({ schema, name }: TableName): string {
  return schema === undefined ? identifier(name) : `${identifier(schema)}.${identifier(name)}`
}

export function sameTable(a: TableName, b: TableName): boolean {
  return a.name === b.name && a.schema === b.schema
}

export function rendered(sql: Sql, bind: (cell: Cell) => string): string {
  if (typeof sql === 'string') return sql
  if ('cell' in sql) return bind(sql.cell)
  let text = ''
  for (const part of sql) text += rendered(part, bind)
  return text
}

/** The one item with a name, or else the only one that has it apart from case and underscores. */
export function findNamed<T extends { name: string }>(items: readonly T[], name: string): T | undefined {
  const plain = (text: string): string => text.replaceAll('_', '').toLowerCase()
  const alike = items.filter((item) => plain(item.name) === plain(name))
  return alike.length === 1 ? alike[0] : alike.find((item) => item.name === name)
}
