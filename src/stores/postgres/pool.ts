import type { PoolConfig } from 'pg'
import { WaybillError } from '../../protocol/failure.ts'

/** What the store needs of a `pg` Pool. */
export interface PostgresPool {
  connect(): Promise<PostgresClient>
  on(event: 'error', listener: () => void): unknown
  removeListener(event: 'error', listener: () => void): unknown
}

export interface PostgresClient {
  query(config: { text: string }): Promise<unknown>
  release(destroy?: boolean): void
  on(event: 'error', listener: (error: Error) => void): unknown
  removeListener(event: 'error', listener: (error: Error) => void): unknown
}

const urlParts = /^postgres(?:ql)?:\/\/(?:[^/?#]*@)?([^/?#@]*(?:\/[^?#@]*)?)(?:\?((?:[^=@#]*=[^#]*)?))?$/i

/** The location names the host and the database, and leaves out the parts of a URL that can hold a secret. */
export function readUrl(url: string): { location: string; schema: string | undefined } {
  const parts = urlParts.exec(url)
  if (!parts) throw malformedUrl()
  return { location: `postgres://${parts[1]}`, schema: new URLSearchParams(parts[2]).get('schema') ?? undefined }
}

export function locationOf(pool: PostgresPool): string {
  const { connectionString, host = '', port, database = '' } = (pool as { options?: PoolConfig }).options ?? {}
  const named = connectionString ? urlParts.exec(connectionString)?.[1] : `${host}${port ? `:${port}` : ''}/${database}`
  return named && named !== '/' ? `postgres://${named}` : "the application's pool"
}

export function malformedUrl(): WaybillError {
  return new WaybillError(
    'configuration',
    "The store's URL is not of the form postgres://user:password@host:5432/database. " +
      'Percent-encode any / ? # or % in the password.',
  )
}

export async function createPool(
  url: string,
  max: number,
  timeoutMs: number,
): Promise<PostgresPool & { end(): Promise<void> }> {
  const { default: pg } = await import('pg')
  return new pg.Pool({
    connectionString: url,
    max,
    connectionTimeoutMillis: timeoutMs,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    allowExitOnIdle: true,
    fallback_application_name: 'waybill',
  })
}
