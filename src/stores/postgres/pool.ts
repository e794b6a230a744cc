import type { Client, PoolConfig } from 'pg'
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

const passwordRequests = ['authenticationSASL', 'authenticationMD5Password', 'authenticationCleartextPassword']
const noPassword = 'the server asks for a password, and none was given. Set PGPASSWORD, or put it in the URL'

/** `pg` leaves the socket of a failed connection open, which keeps the process alive until the server gives up. */
function closingOnFailure(Base: typeof Client): PoolConfig['Client'] {
  return class extends Base {
    override connect(callback?: unknown): never {
      // The pool always passes a callback, and takes no promise.
      const done = callback as (error: Error) => void
      let wasAsked = false
      for (const request of passwordRequests) {
        this.connection.once(request, () => {
          wasAsked = true
        })
      }
      return super.connect((error: Error) => {
        if (error) this.connection.stream.destroy()
        done(error && wasAsked && !this.password ? new Error(noPassword, { cause: error }) : error)
      }) as never
    }
  }
}

export async function createPool(
  url: string,
  max: number,
  timeoutMs: number,
): Promise<PostgresPool & { end(): Promise<void> }> {
  const { default: pg } = await import('pg')
  return new pg.Pool({
    Client: closingOnFailure(pg.Client),
    connectionString: url,
    max,
    connectionTimeoutMillis: timeoutMs,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    allowExitOnIdle: true,
    fallback_application_name: 'waybill',
  })
}
