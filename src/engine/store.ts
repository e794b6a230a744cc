import { WaybillError } from '../protocol/failure.ts'
import type { TableAccess } from './tables/port.ts'

/**
 * The store port. A store keeps rows and orders text by its UTF-8 bytes; it never looks inside JSON.
 * Proposals, events and tokens are records of collections whose names start with `$`, so they need nothing more.
 *
 * A store throws a `StoreFault` (`store-busy` or `store-unavailable`, with no password in it) when it cannot go on.
 */
export interface Store {
  /** Runs `work` on one committed snapshot. It never waits for a writer, and creates nothing. */
  read<T>(workspace: string, work: (snapshot: Snapshot) => Promise<T>): Promise<T>
  /**
   * Runs `work` under the workspace's lock, and resolves once what it saved is durable. Writers take turns, across
   * processes too. If `work` throws, none of its writes remain and the same error comes out. If the store cannot
   * tell whether the commit happened, it throws `OutcomeUnknown`.
   */
  write<T>(workspace: string, wanted: Wanted, work: (turn: Turn) => Promise<T>): Promise<T>
  /** Like `read`, with the application's own tables too. A store that has this also heeds `Wanted.tables`. */
  withTables?<T>(
    workspace: string,
    use: TableUse,
    work: (snapshot: Snapshot, tables: TableAccess) => Promise<T>,
  ): Promise<T>
  /** Every workspace that has been written to. */
  workspaces(): Promise<string[]>
  /** Where it is and how it is doing, for `doctor`. It creates nothing and names no secret. */
  describe(): Promise<{ engine: string; location: string; formatVersion: number | null }>
  /** Throws what would stop the next write, such as a missing driver or privilege, for `doctor`. It creates nothing. */
  checkWritable?(): Promise<void>
  /** Waits for the turns under way, then lets go of what the store opened itself. */
  close(): Promise<void>
}

/** A rehearsal may write to the application's tables, and is always rolled back. */
export type TableUse = 'read' | 'rehearse'

/** A fault whose message says where the store is, which only those who can open the store may learn. */
export class StoreFault extends WaybillError {}

/** The commit may or may not have happened. */
export class OutcomeUnknown extends Error {
  override name = 'OutcomeUnknown'
}

export interface Head {
  /** The newest entry of the log, or 0. */
  tx: number
  version: string
  /** The engine's account of the schema versions and indexes that the records are kept under. */
  layout: string | null
}

/** The head of a workspace that nothing has been written to. */
export const emptyHead: Head = { tx: 0, version: '0'.repeat(64), layout: null }

export interface RecordKey {
  collection: string
  id: string
}

export interface OperationKey {
  person: string
  operationId: string
}

/** Names one change: its entry of the log, and its place among that entry's changes, from 0. */
export interface ChangeKey {
  tx: number
  position: number
}

/** A record as it is now. `tx` and `position` name its last change; they are 0 where no history is kept. */
export interface RecordRow extends RecordKey, ChangeKey {
  revision: number
  schemaVersion: number
  /** JSON text. Null for a deleted record, whose row stays so that its revisions go on. */
  data: string | null
}

/** A record as one change left it. Following `previous` walks its history, so history needs no index. */
export interface ChangeRow extends RecordRow {
  previous: ChangeKey | null
}

/** One entry of an index. A key holds no NUL and takes at most 1,200 bytes; an id at most 1,024. */
export interface IndexEntry extends RecordKey {
  index: string
  key: string
}

export interface LogRow {
  tx: number
  /** The head's version after this entry. */
  version: string
  /** Whether this entry made that version. */
  isCommit: boolean
  /** Seconds since 1970. */
  time: number
  person: string
  agent: string | null
  session: string | null
  /** Unique with `person` in a workspace, for good. */
  operationId: string | null
  /** JSON text. */
  detail: string
  /** JSON text, or null once pruned. */
  answer: string | null
}

/** A stretch of an index in the order of (key, id). With no index it is the records in id order, and a key is an id. */
export interface Range {
  collection: string
  index?: string
  /** The least key, included. */
  from?: string
  /** The key to stop before. */
  below?: string
}

export interface Scan extends Range {
  descending?: boolean
  /** Go on after this entry, in the direction of the scan. */
  after?: { key: string; id: string }
  limit: number
  /** With no index: give the rows of deleted records too. */
  deleted?: boolean
}

export interface LogFilter {
  /** Only entries with a tx above `after` and below `before`. */
  after?: number
  before?: number
  person?: string
  agent?: string
  session?: string
  commitsOnly?: boolean
  descending?: boolean
  limit: number
}

/** Reads may be made at the same time, and none may be made once the snapshot's `work` has ended. */
export interface Snapshot {
  head(): Promise<Head>
  /** A row or nothing for each key, in order. Deleted records have rows. */
  records(keys: readonly RecordKey[]): Promise<(RecordRow | undefined)[]>
  scan(scan: Scan): Promise<{ key: string; row: RecordRow }[]>
  /** How many entries `scan` would give with no limit. */
  count(range: Range): Promise<number>
  operations(keys: readonly OperationKey[]): Promise<(LogRow | undefined)[]>
  /** Filtering by agent or session costs what it finds, not the length of the log. */
  log(filter: LogFilter): Promise<LogRow[]>
  /** The tx of the commit that made a version. */
  findVersion(version: string): Promise<number | undefined>
  /** A row or nothing for each key, in order. */
  changes(keys: readonly ChangeKey[]): Promise<(ChangeRow | undefined)[]>
  /** In the order of (tx, position): up to `limit` changes from `from` on, no further than the entry `lastTx`. */
  changesFrom(from: ChangeKey, lastTx: number, limit: number): Promise<ChangeRow[]>
  /** Every collection that has rows, with those of its indexes that have entries, in order. */
  collections(): Promise<{ collection: string; indexes: string[] }[]>
}

/** What a turn will need first, so that a store across a network can fetch it with the lock. */
export interface Wanted {
  operations: readonly OperationKey[]
  records: readonly RecordKey[]
  /** Gets the application's own tables as the turn begins. What it asks for at once comes with the lock. */
  tables?(tables: TableAccess): Promise<void>
}

/** Applied in the order of these members. Within one of them, no row's key comes twice. */
export interface Writes {
  /** Indexes to empty. */
  dropIndexes?: readonly { collection: string; index: string }[]
  /** Entries that are not there are passed over. */
  removeEntries?: readonly IndexEntry[]
  /** Entries that are there already are passed over. */
  addEntries?: readonly IndexEntry[]
  /** Rows to remove with no trace. */
  removeRecords?: readonly RecordKey[]
  /** Inserted or replaced. */
  records?: readonly RecordRow[]
  /** Inserted, or replaced by (tx, position). */
  changes?: readonly ChangeRow[]
  /** New entries. A tx or an operation that is there already fails the turn. */
  log?: readonly LogRow[]
  /** New `detail` and `answer` for entries that are there. */
  amendLog?: readonly Pick<LogRow, 'tx' | 'detail' | 'answer'>[]
  /** Moved by compare-and-swap from the head that the turn last saw. */
  head?: Head
  /** What these writes replace must not linger in the store's files, as far as the engine allows. */
  scrub?: boolean
}

export interface Turn extends Snapshot {
  /** What was wanted, in its order, as it was when the lock had been taken. */
  found: { operations: (LogRow | undefined)[]; records: (RecordRow | undefined)[] }
  /** Later reads of this turn see the writes. A store may hold them back until its next statement or the commit. */
  save(writes: Writes): Promise<void>
}
