import type { Store } from '../engine/store.ts'
import { WaybillError } from '../protocol/failure.ts'
import type { PostgresPool } from '../stores/postgres/pool.ts'

/** The path of a SQLite file, a `postgres://` URL, a `pg` Pool, or a store that is open already. */
export type StoreLocation = string | PostgresPool | Store

/** Loads only the store that the location needs. Nothing is connected to or created until the store is used. */
export async function openStore(location: StoreLocation): Promise<Store> {
  if (typeof location === 'string') {
    const text = location.trim()
    if (/^postgres(ql)?:\/\//i.test(text)) return openPostgres(text)
    // A mistyped URL must not become a new, empty file, with a password for its name.
    if (!/:\/\/|^(postgres(ql)?|sqlite|file):|\b(password|dbname)=/i.test(text)) {
      return (await import('../stores/sqlite/store.ts')).openSqliteStore(text)
    }
  } else if (typeof location === 'object' && location !== null) {
    if ('workspaces' in location) return location
    if ('connect' in location && !('connection' in location)) return openPostgres(location)
  }
  throw new WaybillError(
    'configuration',
    'A store is the path of a SQLite file, a URL that starts with postgres://, a pg Pool (not a Client), or a Store.',
  )
}

async function openPostgres(source: string | PostgresPool): Promise<Store> {
  return (await import('../stores/postgres/store.ts')).openPostgresStore(source)
}
