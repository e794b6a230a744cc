import type Driver from 'better-sqlite3'
import {
  type Cell,
  identifier,
  Rejection,
  rendered,
  type Settings,
  type Sql,
  type TableAccess,
  type TableDialect,
  type TableName,
  type TableShape,
  tableSql,
  type Violation,
} from '../../../engine/tables/port.ts'
import { WaybillError } from '../../../protocol/failure.ts'
import { codeOf } from '../../faults.ts'
import { type Connection, faultOf } from '../connection.ts'
import type { Session } from '../session.ts'
import { describeTable, listTables, mentionedIn, tokensOf } from './catalog.ts'

const dialect: TableDialect = {
  cells: (columns) => columns.map(({ name }) => identifier(name)).join(', '),
  typed: (_, value) => value,
  text: ({ name }) => `${identifier(name)} COLLATE BINARY`,
  contains({ name, kind }, cell) {
    const column = `source.${identifier(name)}`
    if (kind !== 'json') return [`instr(${column}, `, { cell }, ') > 0']
    return [
      `EXISTS (SELECT 1 FROM json_each(iif(json_valid(${column}), ${column}, NULL)) WHERE value = `,
      { cell },
      " ->> '$')",
    ]
  },
  lock: '',
  overriding: '',
  parsesText: false,
}

/** What a connection has learnt under one version of the schema. */
interface Known {
  version: unknown
  shapes: Map<string, TableShape | undefined>
  statements: Map<string, Driver.Statement>
}

const known = new WeakMap<Connection, Known>()
const mostStatements = 500

export class SqliteAccess implements TableAccess {
  readonly dialect = dialect
  readonly #session: Session
  readonly #known: Known

  constructor(session: Session) {
    const version = session.get('PRAGMA schema_version')?.[0]
    const earlier = known.get(session.connection)
    this.#session = session
    this.#known =
      earlier && earlier.version === version ? earlier : { version, shapes: new Map(), statements: new Map() }
    known.set(session.connection, this.#known)
  }

  async list(): Promise<TableName[]> {
    return listTables(this.#session)
  }

  describe(table: TableName): TableShape | undefined {
    const { shapes } = this.#known
    const key = tableSql(table)
    if (!shapes.has(key)) shapes.set(key, describeTable(this.#session, table))
    return shapes.get(key)
  }

  hold(statement: string): void {
    this.#session.run(statement)
  }

  async ask(statements: readonly Sql[], settings: Settings | undefined): Promise<Cell[][][]> {
    if (settings)
      throw new WaybillError('configuration', 'SQLite has no row-level security. Use scopes, or PostgreSQL.')
    this.#session.check()
    return statements.map((statement) => this.#run(statement))
  }

  #run(statement: Sql): Cell[][] {
    const cells: Cell[] = []
    const sql = rendered(statement, (cell) => {
      cells.push(cell)
      return '?'
    })
    try {
      return this.#prepared(sql).all(cells) as Cell[][]
    } catch (error) {
      throw this.#failure(error as Error, sql)
    }
  }

  /** Filters make any number of different statements, so these are not kept with the store's own. */
  #prepared(sql: string): Driver.Statement {
    const { statements } = this.#known
    if (statements.size > mostStatements) statements.clear()
    const statement = statements.get(sql) ?? this.#session.connection.driver.prepare(sql).raw().safeIntegers()
    statements.set(sql, statement)
    return statement
  }

  #failure(error: Error, sql: string): unknown {
    const { driver, file } = this.#session.connection
    const violation = this.#violationOf(error, sql)
    if (driver.inTransaction) return violation ? new Rejection(violation) : faultOf(file, error)
    // RAISE(ROLLBACK) ends the transaction, so there is nothing left to answer from.
    const fault = violation
      ? new WaybillError('schema-invalid', `The database refused the operation: ${error.message}.`)
      : faultOf(file, error)
    this.#session.spoil(fault)
    return fault
  }

  #violationOf({ message, ...error }: Error, sql: string): Violation | undefined {
    const code = /^SQLITE_(?:CONSTRAINT_?(\w*)|MISMATCH|TOOBIG)$/.exec(codeOf(error))
    if (!code) return undefined
    const subject = message.replace(/^.*?(failed:|column) /s, '')
    const shapes = [...this.#known.shapes.values()].filter((shape) => shape !== undefined)
    if (/^FOREIGN KEY/.test(message)) return { kind: 'reference', message }
    if (code[1] === 'TRIGGER') return { kind: 'raised', message }
    if (code[1] === 'CHECK') {
      const shape = shapes.find((each) => sql.includes(` ${tableSql(each)} `))
      const named = shape?.constraints.find(({ name }) => name === subject)
      return {
        kind: 'check',
        constraint: subject,
        columns: named?.columns ?? mentionedIn(tokensOf(subject), shape?.columns ?? []),
        message,
      }
    }
    const kind =
      code[1] === 'NOTNULL' ? 'required' : /^(UNIQUE|PRIMARYKEY|ROWID)$/.test(code[1] ?? '') ? 'unique' : 'value'
    const table = shapes.find(({ name }) => subject.startsWith(`${name}.`))
    const columns = table ? `, ${subject}`.split(`, ${table.name}.`).slice(1) : []
    return { kind, table, columns, constraint: /^index '(.*)'$/.exec(subject)?.[1], message }
  }
}
