import { createHash } from 'node:crypto'
import type { ChangeRow, Head, IndexEntry, LogRow, RecordRow, Store, Wanted, Writes } from '../engine/store.ts'

/** One promise of the port. `another` opens the same store again, as a second process would. */
export type Clause = (store: Store, another: () => Promise<Store>) => Promise<void>

export const nothing: Wanted = { operations: [], records: [] }

export const versionAt = (tx: number): string => createHash('sha256').update(String(tx)).digest('hex')

export function record(id: string, more: Partial<RecordRow> = {}): RecordRow {
  return { collection: 'tasks', id, revision: 1, schemaVersion: 1, tx: 1, position: 0, data: '{"a":1}', ...more }
}

export function change(tx: number, position: number, more: Partial<ChangeRow> = {}): ChangeRow {
  return { ...record('a', { tx, position }), previous: null, ...more }
}

export function entry(key: string, id: string, index = 'status'): IndexEntry {
  return { collection: 'tasks', index, key, id }
}

export function logged(tx: number, more: Partial<LogRow> = {}): LogRow {
  const who = { person: 'ada', agent: null, session: null, operationId: `op-${tx}` }
  return {
    tx,
    version: versionAt(tx),
    isCommit: true,
    time: 5_000_000_000 + tx,
    ...who,
    detail: '{}',
    answer: '[]',
    ...more,
  }
}

/** Entries of the log, with the head that follows them. */
export function appending(...log: LogRow[]): { log: LogRow[]; head: Head } {
  const { tx, version } = log.at(-1) as LogRow
  return { log, head: { tx, version, layout: null } }
}

export function save(store: Store, writes: Writes, workspace = 'main'): Promise<void> {
  return store.write(workspace, nothing, (turn) => turn.save(writes))
}

export function numbers(from: number, to: number): number[] {
  return Array.from({ length: to - from + 1 }, (_, at) => from + at)
}
