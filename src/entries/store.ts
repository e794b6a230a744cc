export { openStore, type StoreLocation } from '../app/open-store.ts'
export { type CopyCounts, type CopyProgress, copyStore } from '../engine/move.ts'
export {
  type ChangeKey,
  type ChangeRow,
  emptyHead,
  type Head,
  type IndexEntry,
  type LogFilter,
  type LogRow,
  type OperationKey,
  OutcomeUnknown,
  type Range,
  type RecordKey,
  type RecordRow,
  type Scan,
  type Snapshot,
  type Store,
  StoreFault,
  type Turn,
  type Wanted,
  type Writes,
} from '../engine/store.ts'
export { WaybillError } from '../protocol/failure.ts'
export type { PostgresClient, PostgresPool } from '../stores/postgres/pool.ts'
export { openPostgresStore, type PostgresOptions } from '../stores/postgres/store.ts'
export { postgresDdl } from '../stores/postgres/tables.ts'
export { openSqliteStore, type SqliteOptions } from '../stores/sqlite/store.ts'
export { sqliteDdl } from '../stores/sqlite/tables.ts'
export { type StoreContractOptions, storeContract } from '../testing/store-contract.ts'
