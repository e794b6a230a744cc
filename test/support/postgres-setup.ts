import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { findPgBouncer, findPostgres, sql, startCluster, startPgBouncer } from './postgres.ts'

/** Which of the stores behind a server can run here. It says what cannot, which in CI is a failure. */
function availableStores(given: string | undefined) {
  const skipped = (message: string) => {
    if (process.env.CI === 'true') throw new Error(`CI skips nothing. ${message}`)
    console.warn(`Skipping some tests. ${message}`)
  }
  if (!findPostgres()) {
    const what = given ? 'The tests that restart PostgreSQL need' : 'The PostgreSQL and PgBouncer tests need'
    const otherwise = given ? '' : ', or set WAYBILL_TEST_POSTGRES to the URL of a database'
    skipped(`${what} its server programs. On Debian, run "apt-get install postgresql pgbouncer"${otherwise}.`)
    if (!given) return []
  }
  if (findPgBouncer()) return ['postgres', 'pgbouncer']
  skipped('The PgBouncer tests need that program. On Debian, run "apt-get install pgbouncer".')
  return ['postgres']
}

/** Hands out fresh stores, each a schema, to the test workers. A server starts when a test first asks for it. */
export default async function setup() {
  const given = process.env.WAYBILL_TEST_POSTGRES || undefined
  process.env.WAYBILL_TEST_STORES = availableStores(given).join()

  const schemas: string[] = []
  let database: Promise<{ url: string; destroy(): Promise<void> }> | undefined
  let pooler: typeof database

  async function borrow(url: string) {
    const destroy = async () => {
      for (const schema of schemas) await sql(url, `DROP SCHEMA IF EXISTS ${schema} CASCADE`)
    }
    return { url, destroy }
  }

  async function freshLocation(pooled: boolean) {
    database ??= given ? borrow(given) : startCluster({ fsync: 'off', max_connections: '300' })
    if (pooled) pooler ??= database.then(({ url }) => startPgBouncer(url))
    const { url } = await (pooled && pooler ? pooler : database)
    const schema = `waybill_test_${randomBytes(6).toString('hex')}`
    schemas.push(schema)
    return `${url}${url.includes('?') ? '&' : '?'}schema=${schema}`
  }

  const desk = createServer((request, response) => {
    freshLocation(request.url === '/pgbouncer').then(
      (location) => response.writeHead(200, { connection: 'close' }).end(location),
      (error) => response.writeHead(500, { connection: 'close' }).end(String(error)),
    )
  }).listen(0, '127.0.0.1')
  await once(desk, 'listening')
  process.env.WAYBILL_TEST_DESK = `http://127.0.0.1:${(desk.address() as AddressInfo).port}`

  return async () => {
    desk.close()
    for (const server of [pooler, database]) await (await server?.catch(() => undefined))?.destroy()
  }
}
