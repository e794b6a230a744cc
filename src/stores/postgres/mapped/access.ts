import type { DatabaseError } from 'pg'
import {
  type Cell,
  type Column,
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
import { unavailable } from '../../faults.ts'
import { sqlState } from '../faults.ts'
import type { Session } from '../session.ts'
import { describeTable, listTables } from './catalog.ts'

/** Unlike Waybill's own text, the application's is kept with no escapes of ours in it. */
const literal = (cell: Cell): string => (cell === null ? 'NULL' : `E'${String(cell).replace(/['\\]/g, '$&$&')}'`)

/** JSON writes dates one way whatever `DateStyle` is, and an instant is given in UTC whatever the time zone. */
function exactText(kind: Column['kind'], value: string): string {
  if (kind === 'date' || kind === 'timestamp') return `to_json(${value}) #>> '{}'`
  if (kind === 'instant')
    return `regexp_replace(to_json(${value} AT TIME ZONE 'UTC') #>> '{}', '(:[0-9.]+)( BC)?$', E'\\\\1Z\\\\2')`
  return kind === 'bytes' ? `encode(${value}, 'hex')` : `${value}::text`
}

function cellText({ name, kind, isArray }: Column): string {
  const value = identifier(name)
  if (!isArray) return exactText(kind, value)
  const plain = `to_json(${value}::text[])::text`
  if (exactText(kind, 'item') === 'item::text') return plain
  const items = `SELECT ${exactText(kind, 'item')} FROM unnest(${value}) WITH ORDINALITY AS items (item, at) ORDER BY at`
  return `CASE WHEN array_ndims(${value}) = 1 THEN to_json(ARRAY(${items}))::text ELSE ${plain} END`
}

const dialect: TableDialect = {
  // One JSON array holds the row, so that no control character in it is taken for an escape of the store's.
  cells: (columns) => `to_json(ARRAY[${columns.map(cellText).join(', ')}]) AS waybill_cells`,
  typed: (column, value) => ['CAST(', value, ` AS ${column.type})`],
  text: ({ name }) => `${identifier(name)}::text COLLATE "C"`,
  contains(column, cell) {
    const name = identifier(column.name)
    if (column.isArray) return [`${name} @> CAST(ARRAY[`, { cell }, `] AS ${column.type})`]
    if (column.kind === 'json') return [`${name}::jsonb @> `, { cell: `[${cell}]` }]
    return [`strpos((${exactText(column.kind, name)}) COLLATE "C", `, { cell }, ') > 0']
  },
  lock: 'FOR UPDATE',
  overriding: 'OVERRIDING SYSTEM VALUE',
  checkDeferred: 'SET CONSTRAINTS ALL IMMEDIATE',
  waitBriefly: "SET LOCAL lock_timeout = '50ms'",
  parsesText: true,
}

function cellsOf(json: string): Cell[] {
  const parsed = JSON.parse(json)
  return Array.isArray(parsed) ? parsed : [parsed]
}

const violations: [RegExp, Violation['kind']][] = [
  [/^23502/, 'required'],
  [/^(23503|23001)/, 'reference'],
  [/^(23505|23P01)/, 'unique'],
  [/^23/, 'check'],
  [/^(22|428C9|54000)/, 'value'],
  [/^(42501|44000)/, 'denied'],
  [/^(P0|[6-9I-OQ-WYZ])/, 'raised'],
]

function violationOf(error: unknown): Violation | undefined {
  const kind = violations.find(([pattern]) => pattern.test(sqlState(error) ?? ''))?.[1]
  if (!kind) return undefined
  const { schema, table, column, constraint, message, detail } = error as DatabaseError
  const place = table === undefined ? undefined : { schema, name: table }
  return { kind, table: place, columns: column === undefined ? undefined : [column], constraint, message, detail }
}

/** How long a migration that adds a trigger or a column can go unnoticed. */
const rememberedMs = 5000

/** What is known of a database's tables, from one transaction to the next. */
interface Known {
  shapes: Map<string, { shape: TableShape; until: number }>
  /** Whether any has a column whose text a session's settings could round. */
  hasFloats: boolean
}

export function tablesAt(location: string): (session: Session) => TableAccess {
  const known: Known = { shapes: new Map(), hasFloats: false }
  return (session) => new PostgresAccess(session, known, location)
}

class PostgresAccess implements TableAccess {
  readonly dialect = dialect
  readonly #session: Session
  readonly #known: Known
  readonly #location: string
  #inForce: Settings | undefined

  constructor(session: Session, known: Known, location: string) {
    this.#session = session
    this.#known = known
    this.#location = location
  }

  list(): Promise<TableName[]> {
    return listTables(this.#session)
  }

  describe(table: TableName, fresh = false): TableShape | Promise<TableShape | undefined> {
    const key = tableSql(table)
    const kept = this.#known.shapes.get(key)
    const known = kept && !fresh && performance.now() < kept.until ? kept.shape : undefined
    return (
      known ??
      describeTable(this.#session, table).then((shape) => {
        if (shape) this.#known.shapes.set(key, { shape, until: performance.now() + rememberedMs })
        this.#known.hasFloats ||= shape?.columns.some(({ kind }) => kind === 'float' || kind === 'other') ?? false
        return shape
      })
    )
  }

  hold(statement: string): void {
    this.#session.hold(statement)
  }

  holdUpdate(update: Sql, cells: readonly Cell[]): void {
    this.#enter(undefined)
    this.#session.hold(`WITH written AS (${rendered(update, literal)})
      SELECT 1 / count(*) FROM written WHERE waybill_cells::text = ${literal(JSON.stringify(cells))}`)
  }

  async ask(statements: readonly Sql[], settings: Settings | undefined, fallback?: string): Promise<Cell[][][]> {
    const session = this.#session
    this.#enter(settings)
    const texts = statements.map((statement) => rendered(statement, literal))
    const asked = texts.map((text) => session.query(text))
    // The caller's role is for the application's tables alone.
    if (settings?.role !== undefined) session.hold("SELECT set_config('role', current_setting('waybill.role'), true)")
    try {
      return (await Promise.all(asked)).map((rows) => rows.map(([cell]) => cellsOf(cell as string)))
    } catch (fault) {
      const error = sqlState(fault) ? fault : (fault as Error).cause
      if (/^42(703|P01|883|804)/.test(sqlState(error) ?? '')) {
        this.#known.shapes.clear()
        throw unavailable(this.#location, `a table is not as it was mapped (${(error as Error).message})`)
      }
      const violation = violationOf(error)
      if (!violation) throw fault
      if (fallback) await session.recover(`ROLLBACK TO ${fallback}`)
      throw new Rejection(violation)
    }
  }

  /** Settings are made for each trip, since a rollback may have undone them, and an earlier caller's are emptied. */
  #enter(settings: Settings | undefined): void {
    if (!settings && !this.#inForce && !this.#known.hasFloats) return
    const emptied = Object.keys(this.#inForce ?? {}).flatMap((name) => (name === 'role' ? [] : [[name, '']]))
    this.#inForce = { ...Object.fromEntries(emptied), ...settings }
    const calls = Object.entries({ ...this.#inForce, ...(this.#known.hasFloats && { extra_float_digits: '3' }) }).map(
      ([name, value]) => `set_config(${literal(name)}, ${literal(value)}, true)`,
    )
    if (settings?.role !== undefined)
      this.#session.hold("SELECT set_config('waybill.role', current_setting('role'), true)")
    if (calls.length > 0) this.#session.hold(`SELECT ${calls.join(', ')}`)
  }
}
