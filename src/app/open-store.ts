import type { Store } from '../engine/store.ts'
import { WaybillError } from '../protocol/failure.ts'
import type { PostgresPool } from '../stores/postgres/pool.ts'

/** The path of a SQLite file, a `postgres://` URL, a `pg` Pool, or a store that is open already. */
export type StoreLocation = string | PostgresPool | Store

/** `HOST:PORT`, or a host that could be nothing else, with any path. One letter before a colon is a drive. */
const address = /^(([\w-][\w.-]+|\[[\da-f:.]+\]):\d{1,5}(\/[\w./-]*)?|localhost|\d+(\.\d+){3})$/i

/** Loads only the store that the location needs. Nothing is connected to or created until the store is used. */
export async function openStore(location: StoreLocation): Promise<Store> {
  if (typeof location === 'string') {
    const text = location.trim()
    if (/^postgres(ql)?:\/\//i.test(text)) return openPostgres(text)
    if (address.test(text)) throw schemeMissing(text)
    // A mistyped URL must not become a new, empty file, with a password for its name.
    if (!/:\/\/|^(postgres(ql)?|sqlite|file|https?):|\b(password|dbname)=/i.test(text)) {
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

function schemeMissing(text: string): WaybillError {
  const others = `A database starts with postgres://, and a SQLite file of that name is ./${text}.`
  return new WaybillError('configuration', `"${text}" has no scheme. Did you mean http://${text}? ${others}`)
}

async function openPostgres(source: string | PostgresPool): Promise<Store> {
  return (await import('../stores/postgres/store.ts')).openPostgresStore(source)
}
