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
import { countQuery, type Dialect, listCollections, logTerms, scanQuery } from '../queries.ts'
import { type Cells, changeColumns, changeOf, logColumns, logOf, recordColumns, recordOf, scannedOf } from '../rows.ts'
import type { Session } from './session.ts'
import { greatestTx, place } from './tables.ts'
import { findVersion } from './versions.ts'

/** The head is the log's last entry, unless the workspace's row is as new. So most commits leave that row alone. */
const selectHead = `SELECT own.workspace, own.tx, own.version, layout, last.tx, last.version
  FROM waybill_workspaces AS own LEFT JOIN waybill_log AS last ON last.place = (
    SELECT max(place) FROM waybill_log WHERE place BETWEEN own.workspace << 40 AND own.workspace << 40 | ${greatestTx})
  WHERE name = ?`
const selectRecord = `SELECT ${recordColumns} FROM waybill_records WHERE workspace = ? AND collection = ? AND id = ?`
const selectOperation = `SELECT ${logColumns} FROM waybill_log WHERE workspace = ? AND person = ? AND operation_id = ?`
const selectFirstChange = `SELECT ${changeColumns} FROM waybill_first_changes WHERE place = ${place}`
const furtherChanges = `SELECT ${changeColumns} FROM waybill_further_changes WHERE workspace = ?`
const selectFurtherChange = `${furtherChanges} AND tx = ? AND position = ?`
const selectFurtherChanges = `${furtherChanges} AND (tx, position) >= (?, ?) AND tx <= ? ORDER BY tx, position LIMIT ?`
const selectFirstChanges = `SELECT ${changeColumns} FROM waybill_first_changes WHERE place BETWEEN ${place} AND ${place}
  ORDER BY place LIMIT ?`
const joinRecord = 'CROSS JOIN waybill_records USING (workspace, collection, id)'

const withinLog = (tx: number): number => Math.max(0, Math.min(tx, greatestTx))

export class SqliteSnapshot implements Snapshot {
  protected readonly session: Session
  /** The workspace's number, or 0 (which no row has) until it is written to. */
  protected workspace = 0
  protected present: Head = emptyHead
  protected lastTx = 0

  constructor(session: Session, name: string) {
    this.session = session
    const cells = session.get(selectHead, name)
    if (!cells) return
    const [workspace, tx, version, layout, lastTx, lastVersion] = cells
    this.workspace = Number(workspace)
    this.lastTx = Number(lastTx)
    this.present = (
      this.lastTx > Number(tx) ? { tx: lastTx, version: lastVersion, layout } : { tx, version, layout }
    ) as Head
  }

  async head(): Promise<Head> {
    return this.present
  }

  async records(keys: readonly RecordKey[]): Promise<(RecordRow | undefined)[]> {
    return keys.map((key) => this.record(key))
  }

  async scan(scan: Scan): Promise<{ key: string; row: RecordRow }[]> {
    return this.#ask((dialect) => scanQuery(scan, dialect)).map(scannedOf)
  }

  async count(range: Range): Promise<number> {
    return Number(this.#ask((dialect) => countQuery(range, dialect))[0]?.[0])
  }

  async operations(keys: readonly OperationKey[]): Promise<(LogRow | undefined)[]> {
    return keys.map((key) => this.operation(key))
  }

  async log(filter: LogFilter): Promise<LogRow[]> {
    const by = (['session', 'agent'] as const).find((column) => filter[column] !== undefined)
    return this.#ask(({ workspace, bind }) => {
      for (const tx of [filter.after ?? 0, filter.before ?? greatestTx]) {
        bind(workspace)
        bind(withinLog(tx))
      }
      return `SELECT ${logColumns} FROM waybill_log ${by ? `INDEXED BY waybill_log_${by}` : 'NOT INDEXED'}
        WHERE place > ${place} AND place < ${place}${logTerms(filter, bind)}
        ORDER BY place ${filter.descending ? 'DESC' : 'ASC'} LIMIT ${bind(filter.limit)}`
    }).map(logOf)
  }

  async findVersion(version: string): Promise<number | undefined> {
    return findVersion(this.session, this.workspace, this.lastTx, version)
  }

  async changes(keys: readonly ChangeKey[]): Promise<(ChangeRow | undefined)[]> {
    return keys.map(({ tx, position }) => {
      const cells =
        position === 0
          ? this.session.get(selectFirstChange, this.workspace, withinLog(tx))
          : this.session.get(selectFurtherChange, this.workspace, tx, position)
      return cells && changeOf(cells)
    })
  }

  async changesFrom(from: ChangeKey, lastTx: number, limit: number): Promise<ChangeRow[]> {
    const { session, workspace } = this
    const firstTx = withinLog(from.position > 0 ? from.tx + 1 : from.tx)
    const first = session.all(selectFirstChanges, workspace, firstTx, workspace, withinLog(lastTx), limit).map(changeOf)
    const furthest = first[limit - 1]?.tx ?? lastTx
    const further = session.all(selectFurtherChanges, workspace, from.tx, from.position, furthest, limit).map(changeOf)
    return [...first, ...further].sort((a, b) => a.tx - b.tx || a.position - b.position).slice(0, limit)
  }

  collections(): Promise<{ collection: string; indexes: string[] }[]> {
    return listCollections(async (query) => this.#ask(query))
  }

  protected record({ collection, id }: RecordKey): RecordRow | undefined {
    const cells = this.session.get(selectRecord, this.workspace, collection, id)
    return cells && recordOf(cells)
  }

  protected operation({ person, operationId }: OperationKey): LogRow | undefined {
    const cells = this.session.get(selectOperation, this.workspace, person, operationId)
    return cells && logOf(cells)
  }

  #ask(query: (dialect: Dialect) => string): Cells[] {
    const values: unknown[] = []
    const bind = (value: unknown): string => {
      values.push(value)
      return '?'
    }
    return this.session.all(query({ prefix: 'waybill_', workspace: this.workspace, joinRecord, bind }), values)
  }
}
