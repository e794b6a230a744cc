import { emptyHead, type Head, type LogRow, type Turn, type Wanted, type Writes } from '../../engine/store.ts'
import { changeCells, changeColumns, logCells, logColumns, recordCells, recordColumns } from '../rows.ts'
import { requestScrub } from './scrub.ts'
import type { Session } from './session.ts'
import { SqliteSnapshot } from './snapshot.ts'
import { place } from './tables.ts'
import { indexVersions } from './versions.ts'

const placeholders = (columns: string): string => columns.replace(/\w+/g, '?')

const addWorkspace = 'INSERT INTO waybill_workspaces (name, tx, version) VALUES (?, 0, ?) RETURNING workspace'
const setHead = 'UPDATE waybill_workspaces SET tx = ?, version = ?, layout = ? WHERE workspace = ?'
const dropIndex = 'DELETE FROM waybill_entries WHERE workspace = ? AND collection = ? AND index_name = ?'
const removeEntry = `${dropIndex} AND key = ? AND id = ?`
const addEntry = 'INSERT OR IGNORE INTO waybill_entries VALUES (?, ?, ?, ?, ?)'
const removeRecord = 'DELETE FROM waybill_records WHERE workspace = ? AND collection = ? AND id = ?'
const putRecord = `INSERT INTO waybill_records (workspace, ${recordColumns}) VALUES (?, ${placeholders(recordColumns)})
  ON CONFLICT DO UPDATE SET revision = excluded.revision, schema_version = excluded.schema_version,
    tx = excluded.tx, position = excluded.position, data = excluded.data`
const putFirstChange = `REPLACE INTO waybill_first_changes (place, ${changeColumns})
  VALUES (${place}, ${placeholders(changeColumns)})`
const putFurtherChange = `REPLACE INTO waybill_further_changes (workspace, ${changeColumns})
  VALUES (?, ${placeholders(changeColumns)})`
const addLog = `INSERT INTO waybill_log (place, workspace, ${logColumns}) VALUES (${place}, ?, ${placeholders(logColumns)})`
const amendLog = `UPDATE waybill_log SET detail = ?, answer = ? WHERE place = ${place}`

export class SqliteTurn extends SqliteSnapshot implements Turn {
  readonly found: Turn['found']
  readonly #name: string

  constructor(session: Session, name: string, wanted: Wanted) {
    super(session, name)
    this.#name = name
    this.found = {
      operations: wanted.operations.map((key) => this.operation(key)),
      records: wanted.records.map((key) => this.record(key)),
    }
  }

  async save(writes: Writes): Promise<void> {
    try {
      this.workspace ||= Number(this.session.get(addWorkspace, this.#name, emptyHead.version)?.[0])
      this.#saveEntries(writes)
      this.#saveRecords(writes)
      this.#saveLog(writes)
      if (writes.head) this.#moveHead(writes.head, writes.log?.at(-1))
      if (writes.scrub) requestScrub(this.session)
    } catch (error) {
      this.session.spoil(error)
      throw error
    }
  }

  #saveEntries({ dropIndexes = [], removeEntries = [], addEntries = [] }: Writes): void {
    const { session, workspace } = this
    for (const { collection, index } of dropIndexes) session.run(dropIndex, workspace, collection, index)
    for (const { collection, index, key, id } of removeEntries) {
      session.run(removeEntry, workspace, collection, index, key, id)
    }
    for (const { collection, index, key, id } of addEntries)
      session.run(addEntry, workspace, collection, index, key, id)
  }

  #saveRecords({ removeRecords = [], records = [], changes = [] }: Writes): void {
    const { session, workspace } = this
    for (const { collection, id } of removeRecords) session.run(removeRecord, workspace, collection, id)
    for (const row of records) session.run(putRecord, workspace, recordCells(row))
    for (const row of changes) {
      if (row.position === 0) session.run(putFirstChange, workspace, row.tx, changeCells(row))
      else session.run(putFurtherChange, workspace, changeCells(row))
    }
  }

  #saveLog({ log = [], amendLog: amendments = [] }: Writes): void {
    const { session, workspace, lastTx } = this
    for (const row of log) {
      session.run(addLog, workspace, row.tx, workspace, logCells(row))
      this.lastTx = Math.max(this.lastTx, row.tx)
    }
    indexVersions(session, workspace, lastTx, this.lastTx)
    for (const { tx, detail, answer } of amendments) session.run(amendLog, detail, answer, workspace, tx)
  }

  /** Nothing else can move the head while this connection holds the file's lock. */
  #moveHead(head: Head, last: LogRow | undefined): void {
    const followsFromLog =
      head.tx === last?.tx &&
      head.version === last.version &&
      head.tx > this.present.tx &&
      head.layout === this.present.layout
    if (!followsFromLog) this.session.run(setHead, head.tx, head.version, head.layout, this.workspace)
    this.present = head
  }
}
