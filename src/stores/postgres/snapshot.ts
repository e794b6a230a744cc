import {
  type ChangeKey,
  type ChangeRow,
  emptyHead,
  type Head,
  type LogFilter,
  type LogRow,
  type OperationKey,
  type Range,
  type RecordKey,
  type RecordRow,
  type Scan,
  type Snapshot,
  type Turn,
  type Wanted,
} from '../../engine/store.ts'
import { checkFormat } from '../format.ts'
import { countQuery, type Dialect, listCollections, logTerms, scanQuery } from '../queries.ts'
import { type Cells, changeColumns, changeOf, logColumns, logOf, recordOf, scannedOf } from '../rows.ts'
import { literal, tuples } from './literal.ts'
import type { Session } from './session.ts'
import { formatVersion, workspaceApart } from './tables.ts'

/** Where a workspace's rows are. */
export interface Place {
  location: string
  prefix: string
  workspace: string
}

/** A table, and the columns that follow the workspace in its primary key. */
export interface PrimaryKey {
  table: string
  columns: readonly string[]
}

const changeKey: PrimaryKey = { table: 'changes', columns: ['tx', 'position'] }

const array = (texts: string[]): string => (texts.length > 0 ? `ARRAY[${texts.map(literal).join()}]` : 'NULL')

export class PostgresSnapshot implements Snapshot {
  protected readonly session: Session
  protected readonly prefix: string
  /** As SQL. */
  protected readonly workspace: string
  /** Null while the workspace has no row. */
  protected storedHead: Promise<Head | null> | undefined
  readonly #place: Place

  constructor(session: Session, place: Place) {
    this.session = session
    this.prefix = place.prefix
    this.workspace = literal(place.workspace)
    this.#place = place
  }

  async head(): Promise<Head> {
    return (await this.loadHead()) ?? emptyHead
  }

  async records(keys: readonly RecordKey[]): Promise<(RecordRow | undefined)[]> {
    return keys.length > 0 ? (await this.lookUp({ operations: [], records: keys })).records : []
  }

  async scan(scan: Scan): Promise<{ key: string; row: RecordRow }[]> {
    return (await this.#askInOrder(scanQuery(scan, this.#dialect()))).map(scannedOf)
  }

  async count(range: Range): Promise<number> {
    return Number((await this.#ask(countQuery(range, this.#dialect())))[0]?.[0])
  }

  async operations(keys: readonly OperationKey[]): Promise<(LogRow | undefined)[]> {
    return keys.length > 0 ? (await this.lookUp({ operations: keys, records: [] })).operations : []
  }

  async log(filter: LogFilter): Promise<LogRow[]> {
    const isIndexed = filter.agent !== undefined || filter.session !== undefined
    // A session is narrower than its agent, so the collation keeps the planner off the agent's index.
    const terms =
      filter.agent !== undefined && filter.session !== undefined
        ? `${logTerms({ ...filter, agent: undefined }, literal)} AND agent COLLATE "POSIX" = ${literal(filter.agent)}`
        : logTerms(filter, literal)
    const rows = await this.#askInOrder(`SELECT ${logColumns} FROM ${this.prefix}log
      WHERE ${isIndexed ? workspaceApart : 'workspace'} = ${this.workspace} AND tx > ${literal(filter.after ?? 0)}
      ${filter.before === undefined ? '' : `AND tx < ${literal(filter.before)}`}${terms}
      ORDER BY tx ${filter.descending ? 'DESC' : 'ASC'} LIMIT ${literal(filter.limit)}`)
    return rows.map(logOf)
  }

  async findVersion(version: string): Promise<number | undefined> {
    const [found] = await this.#ask(`SELECT tx FROM ${this.prefix}log
      WHERE version = ${literal(version)} AND is_commit = 1 AND ${workspaceApart} = ${this.workspace}`)
    return found && Number(found[0])
  }

  async changes(keys: readonly ChangeKey[]): Promise<(ChangeRow | undefined)[]> {
    const found: (ChangeRow | undefined)[] = keys.map(() => undefined)
    if (keys.length === 0) return found
    const seek = this.seek(
      changeKey,
      keys.map((key) => [key.tx, key.position]),
      changeColumns,
    )
    for (const cells of await this.#ask(`SELECT found.*, at ${seek}`)) found[Number(cells.at(-1))] = changeOf(cells)
    return found
  }

  async changesFrom(from: ChangeKey, lastTx: number, limit: number): Promise<ChangeRow[]> {
    const rows =
      await this.#askInOrder(`SELECT ${changeColumns} FROM ${this.prefix}changes WHERE workspace = ${this.workspace}
      AND (tx, position) >= (${literal(from.tx)}, ${literal(from.position)}) AND tx <= ${literal(lastTx)}
      ORDER BY tx, position LIMIT ${literal(limit)}`)
    return rows.map(changeOf)
  }

  collections(): Promise<{ collection: string; indexes: string[] }[]> {
    return listCollections((query) => this.#askInOrder(query(this.#dialect())))
  }

  /** The head comes with the first statement of every transaction, so that none uses a store of a later format. */
  protected loadHead(): Promise<Head | null> {
    this.storedHead ??= this.#callLookUp({ operations: [], records: [] }).then((rows) => this.#headOf(rows))
    return this.storedHead
  }

  protected async lookUp(wanted: Wanted): Promise<Turn['found']> {
    const call = this.#callLookUp(wanted)
    this.storedHead ??= call.then((rows) => this.#headOf(rows))
    const [rows] = await Promise.all([call, this.storedHead])
    const operations: (LogRow | undefined)[] = wanted.operations.map(() => undefined)
    const records: (RecordRow | undefined)[] = wanted.records.map(() => undefined)
    for (const cells of rows) {
      const slot = Number(cells.at(-1))
      if (slot < 0) operations[-slot - 1] = logOf(cells)
      if (slot > 0) records[slot - 1] = recordOf(cells)
    }
    return { operations, records }
  }

  /** A FROM clause of `wanted` keys, numbered `at`, and the rows `found` for them. It seeks, whatever the statistics. */
  protected seek({ table, columns }: PrimaryKey, keys: readonly Cells[], selected: string): string {
    const matches = columns.map((column) => `${column} = wanted.${column}`).join(' AND ')
    return `FROM (VALUES ${tuples(keys, (at) => at)}) AS wanted (at, ${columns.join()}), LATERAL (
      SELECT ${selected} FROM ${this.prefix}${table} WHERE workspace = ${this.workspace} AND ${matches} LIMIT 1) AS found`
  }

  #callLookUp({ operations, records }: Wanted): Promise<Cells[]> {
    return this.session.query(`SELECT * FROM ${this.prefix}look_up(${this.workspace},
      ${array(operations.map((key) => key.person))}, ${array(operations.map((key) => key.operationId))},
      ${array(records.map((key) => key.collection))}, ${array(records.map((key) => key.id))})`)
  }

  #headOf([cells = []]: Cells[]): Head | null {
    const [tx, version, layout, format] = cells
    checkFormat(this.#place.location, Number(format), formatVersion)
    return tx === null ? null : ({ tx: Number(tx), version, layout } as Head)
  }

  async #ask(query: string): Promise<Cells[]> {
    return (await Promise.all([this.loadHead(), this.session.query(query)]))[1]
  }

  /** A bitmap scan reads a whole range to give its first page, and is chosen when statistics lag behind an import. */
  async #askInOrder(query: string): Promise<Cells[]> {
    this.session.hold('SET LOCAL enable_bitmapscan = off')
    return this.#ask(query)
  }

  #dialect(): Dialect {
    const joinRecord = `, LATERAL (SELECT revision, schema_version, tx, position, data FROM ${this.prefix}records
      WHERE workspace = page.workspace AND collection = page.collection AND id = page.id LIMIT 1) AS record`
    return { prefix: this.prefix, workspace: this.#place.workspace, joinRecord, bind: literal }
  }
}
