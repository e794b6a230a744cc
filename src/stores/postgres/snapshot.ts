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
} from '../../engine/store.ts'
import { checkFormat } from '../format.ts'
import { countQuery, type Dialect, listCollections, logTerms, scanQuery } from '../queries.ts'
import { type Cells, changeColumns, changeOf, logColumns, logOf, recordColumns, recordOf, scannedOf } from '../rows.ts'
import { literal, tuples } from './literal.ts'
import type { Session } from './session.ts'
import { formatVersion, workspaceApart } from './tables.ts'

/** Where a workspace's rows are. */
export interface Place {
  location: string
  prefix: string
  workspace: string
}

/** A table, how its unique index names the workspace, and the other columns of that index. */
export interface UniqueKey {
  table: string
  workspace: string
  columns: readonly string[]
}

export const recordKey: UniqueKey = { table: 'records', workspace: 'workspace', columns: ['collection', 'id'] }
const changeKey: UniqueKey = { table: 'changes', workspace: 'workspace', columns: ['tx', 'position'] }
const operationKey: UniqueKey = { table: 'log', workspace: workspaceApart, columns: ['person', 'operation_id'] }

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

  records(keys: readonly RecordKey[]): Promise<(RecordRow | undefined)[]> {
    return this.#find(
      recordKey,
      keys.map((key) => [key.collection, key.id]),
      recordColumns,
      recordOf,
    )
  }

  async scan(scan: Scan): Promise<{ key: string; row: RecordRow }[]> {
    return (await this.#ask(scanQuery(scan, this.#dialect()))).map(scannedOf)
  }

  async count(range: Range): Promise<number> {
    return Number((await this.#ask(countQuery(range, this.#dialect())))[0]?.[0])
  }

  operations(keys: readonly OperationKey[]): Promise<(LogRow | undefined)[]> {
    return this.#find(
      operationKey,
      keys.map((key) => [key.person, key.operationId]),
      logColumns,
      logOf,
    )
  }

  async log(filter: LogFilter): Promise<LogRow[]> {
    const isIndexed = filter.agent !== undefined || filter.session !== undefined
    const rows = await this.#ask(`SELECT ${logColumns} FROM ${this.prefix}log
      WHERE ${isIndexed ? workspaceApart : 'workspace'} = ${this.workspace} AND tx > ${literal(filter.after ?? 0)}
      ${filter.before === undefined ? '' : `AND tx < ${literal(filter.before)}`}${logTerms(filter, literal)}
      ORDER BY tx ${filter.descending ? 'DESC' : 'ASC'} LIMIT ${literal(filter.limit)}`)
    return rows.map(logOf)
  }

  async findVersion(version: string): Promise<number | undefined> {
    const [found] = await this.#ask(`SELECT tx FROM ${this.prefix}log
      WHERE version = ${literal(version)} AND is_commit = 1 AND ${workspaceApart} = ${this.workspace}`)
    return found && Number(found[0])
  }

  changes(keys: readonly ChangeKey[]): Promise<(ChangeRow | undefined)[]> {
    return this.#find(
      changeKey,
      keys.map((key) => [key.tx, key.position]),
      changeColumns,
      changeOf,
    )
  }

  async changesFrom(from: ChangeKey, lastTx: number, limit: number): Promise<ChangeRow[]> {
    const rows = await this.#ask(`SELECT ${changeColumns} FROM ${this.prefix}changes WHERE workspace = ${this.workspace}
      AND (tx, position) >= (${literal(from.tx)}, ${literal(from.position)}) AND tx <= ${literal(lastTx)}
      ORDER BY tx, position LIMIT ${literal(limit)}`)
    return rows.map(changeOf)
  }

  collections(): Promise<{ collection: string; indexes: string[] }[]> {
    return listCollections((query) => this.#ask(query(this.#dialect())))
  }

  /** Goes with the first statement of every transaction, so that none uses a store of a later format. */
  protected loadHead(): Promise<Head | null> {
    this.storedHead ??= Promise.all([
      this.session.query(`SELECT version FROM ${this.prefix}format`),
      this.session.query(
        `SELECT tx, version, layout FROM ${this.prefix}workspaces WHERE workspace = ${this.workspace}`,
      ),
    ]).then(([[format], [cells]]) => {
      checkFormat(this.#place.location, Number(format?.[0]), formatVersion)
      return cells ? ({ tx: Number(cells[0]), version: cells[1], layout: cells[2] } as Head) : null
    })
    return this.storedHead
  }

  /** A FROM clause of `wanted` keys, numbered `at`, and the rows `found` for them. It seeks, whatever the statistics. */
  protected seek(key: UniqueKey, keys: readonly Cells[], selected: string): string {
    const found = this.#selectOne(key, selected, (at) => `wanted.${key.columns[at]}`)
    return `FROM (VALUES ${tuples(keys, (at) => at)}) AS wanted (at, ${key.columns.join()}),
      LATERAL (${found} LIMIT 1) AS found`
  }

  async #find<Row>(
    key: UniqueKey,
    keys: readonly Cells[],
    columns: string,
    rowOf: (cells: Cells) => Row,
  ): Promise<(Row | undefined)[]> {
    const found = new Array<Row | undefined>(keys.length).fill(undefined)
    if (keys.length === 0) return found
    if (keys.length === 1) {
      // A lone key is the usual case, and this is much quicker to plan.
      const [cells] = await this.#ask(this.#selectOne(key, columns, (at) => literal(keys[0]?.[at] ?? null)))
      return [cells && rowOf(cells)]
    }
    const rows = await this.#ask(`SELECT found.*, at ${this.seek(key, keys, columns)}`)
    for (const cells of rows) found[Number(cells.at(-1))] = rowOf(cells)
    return found
  }

  #selectOne(key: UniqueKey, selected: string, valueAt: (at: number) => string): string {
    const matches = key.columns.map((column, at) => `${column} = ${valueAt(at)}`).join(' AND ')
    return `SELECT ${selected} FROM ${this.prefix}${key.table} WHERE ${key.workspace} = ${this.workspace} AND ${matches}`
  }

  async #ask(query: string): Promise<Cells[]> {
    return (await Promise.all([this.loadHead(), this.session.query(query)]))[1]
  }

  #dialect(): Dialect {
    const joinRecord = `, LATERAL (SELECT revision, schema_version, tx, position, data FROM ${this.prefix}records
      WHERE workspace = page.workspace AND collection = page.collection AND id = page.id LIMIT 1) AS record`
    return { prefix: this.prefix, workspace: this.#place.workspace, joinRecord, bind: literal }
  }
}
