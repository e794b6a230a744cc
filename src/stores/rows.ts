import type { ChangeRow, LogRow, RecordRow } from '../engine/store.ts'

/** One row as a driver gives it. A number may come as text. */
export type Cells = readonly (string | number | null)[]

export const recordColumns = 'collection, id, revision, schema_version, tx, position, data'
export const changeColumns = `${recordColumns}, previous_tx, previous_position`
export const logColumns = 'tx, version, is_commit, time, person, agent, session, operation_id, detail, answer'

export function recordCells(row: RecordRow): Cells {
  return [row.collection, row.id, row.revision, row.schemaVersion, row.tx, row.position, row.data]
}

export function recordOf(cells: Cells): RecordRow {
  return {
    collection: cells[0] as string,
    id: cells[1] as string,
    revision: Number(cells[2]),
    schemaVersion: Number(cells[3]),
    tx: Number(cells[4]),
    position: Number(cells[5]),
    data: cells[6] as string | null,
  }
}

export function changeCells(row: ChangeRow): Cells {
  const { collection, id, revision, schemaVersion, tx, position, data, previous } = row
  return [collection, id, revision, schemaVersion, tx, position, data, previous?.tx ?? null, previous?.position ?? null]
}

export function changeOf(cells: Cells): ChangeRow {
  const previous = cells[7] === null ? null : { tx: Number(cells[7]), position: Number(cells[8]) }
  return Object.assign(recordOf(cells), { previous })
}

export function logCells(row: LogRow): Cells {
  const { tx, version, isCommit, time, person, agent, session, operationId, detail, answer } = row
  return [tx, version, isCommit ? 1 : 0, time, person, agent, session, operationId, detail, answer]
}

export function logOf(cells: Cells): LogRow {
  return {
    tx: Number(cells[0]),
    version: cells[1] as string,
    isCommit: Number(cells[2]) === 1,
    time: Number(cells[3]),
    person: cells[4] as string,
    agent: cells[5] as string | null,
    session: cells[6] as string | null,
    operationId: cells[7] as string | null,
    detail: cells[8] as string,
    answer: cells[9] as string | null,
  }
}

/** A row of a scan is a record's cells, then its key. */
export function scannedOf(cells: Cells): { key: string; row: RecordRow } {
  return { key: cells[7] as string, row: recordOf(cells) }
}
