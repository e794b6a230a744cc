import { randomBytes } from 'node:crypto'
import Database from 'better-sqlite3'
import pg from 'pg'
import { afterAll } from 'vitest'
import { type Answer, refusalsOf } from 'waybill'
import { newFile } from '../support/operations.ts'
import { sql } from '../support/postgres.ts'
import { postgresStores } from '../support/stores.ts'

const cleanUps: (() => unknown)[] = []
afterAll(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp()
})

/** A database as another program uses it. In its SQL, `@name` is one of the application's tables. */
export interface Plain {
  location: string
  table(name: string): string | { schema: string; name: string }
  run(text: string): Promise<void>
  rows(text: string): Promise<Record<string, unknown>[]>
}

async function sqlite(): Promise<Plain> {
  const location = newFile()
  const database = new Database(location)
  cleanUps.push(() => database.close())
  const placed = (text: string) => text.replace(/@(?=["\w]+[\s(;]|["\w]+$)/g, '')
  return {
    location,
    table: (name) => name,
    run: async (text) => void database.exec(placed(text)),
    rows: async (text) => database.prepare(placed(text)).all() as never,
  }
}

/** The tables share the schema that the store is given, so it is never `public`. */
async function postgres(location: string): Promise<Plain> {
  const schema = new URL(location).searchParams.get('schema') as string
  const pool = new pg.Pool({ connectionString: location, max: 4 })
  cleanUps.push(() => pool.end())
  await pool.query(`CREATE SCHEMA ${schema}`)
  const query = (text: string) => pool.query(text.replace(/@(?=["\w]+[\s(;,)[]|["\w]+$)/g, `${schema}.`))
  return {
    location,
    table: (name) => ({ schema, name }),
    run: async (text) => void (await query(text)),
    rows: async (text) => (await query(text)).rows,
  }
}

const onPostgres = postgresStores.map(({ name, location }) => ({
  name,
  engine: 'postgres' as const,
  create: async () => postgres(await location()),
}))

export const databases = [{ name: 'sqlite', engine: 'sqlite' as const, create: sqlite }, ...onPostgres]
export const engines = databases.filter(({ name }) => name !== 'pgbouncer')
export const postgresOnly = onPostgres.filter(({ name }) => name === 'postgres')

/** The location of a whole empty database, for tables that are named with no schema. */
export async function emptyDatabase(engine: 'sqlite' | 'postgres') {
  if (engine === 'sqlite') return newFile()
  const server = await postgresStores[0].location()
  const url = new URL(server)
  const name = `shop_${randomBytes(6).toString('hex')}`
  await sql(server, `CREATE DATABASE ${name}`)
  cleanUps.push(() => sql(server, `DROP DATABASE ${name} WITH (FORCE)`))
  url.pathname = `/${name}`
  url.searchParams.delete('schema')
  return url.href
}

/** Runs SQL on a whole database, and gives the rows if it is one query. */
export async function runOn(location: string, text: string) {
  if (location.startsWith('postgres')) return sql(location, text)
  const database = new Database(location)
  try {
    return /^SELECT/.test(text) ? database.prepare(text).all() : void database.exec(text)
  } finally {
    database.close()
  }
}

export const placesOf = (answer: Answer) => refusalsOf(answer).map(({ code, pointer }) => `${code} ${pointer}`.trim())
export const resultOf = (answer: Answer, at = 0) => (answer.results[at] as { result: never }).result
