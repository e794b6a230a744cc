import { copyFileSync, readFileSync } from 'node:fs'
import pg from 'pg'
import { expect, test } from 'vitest'
import { callerOf, codesOf, open } from '../support/operations.ts'
import { stores } from '../support/stores.ts'
import { delivered, library, longTitle, now, operations } from './released/library.ts'

const fixture = (name: string) => new URL(`released/${name}`, import.meta.url)

async function restore(name: string, location: string) {
  if (name === 'sqlite') return copyFileSync(fixture('format-1.db'), location)
  const client = new pg.Client(location)
  await client.connect()
  await client.query(
    readFileSync(fixture('format-1.sql'), 'utf8').replace(
      /"?\breleased\b"?/g,
      `"${new URL(location).searchParams.get('schema')}"`,
    ),
  )
  await client.end()
}

test.each(stores.slice(0, 2))('a $name store of format 1 opens whole, and goes on', async ({ name, location }) => {
  const store = await location()
  await restore(name, store)
  const written = JSON.parse(readFileSync(fixture('format-1.json'), 'utf8'))
  const { host, data, send } = await open(library, { store, now })
  const ann = callerOf('ann')

  expect([await data('book.list'), await data('log')]).toEqual([written.records, written.log])
  for (const [at, operation] of operations.entries()) {
    const first = written.answers[at]
    expect(await host.apply(operation)).toEqual({ ...first, operation: { ...first.operation, repeated: true } })
  }
  for (const where of [{ title: longTitle }, { price: { gt: 0 } }, { tags: { contains: 'x' } }, { sequelOf: 'a' }]) {
    expect((await data('book.list', { where })).items).toMatchObject([{ id: 'b' }])
  }
  expect((await data('history', { collection: 'books', id: 'gone' })).items).toMatchObject([
    { after: null },
    { after: { title: 'Gone' } },
  ])
  const request = new Request('http://localhost/collections/books/a', {
    headers: { authorization: `Bearer ${written.token}` },
  })
  expect((await host.fetch(request)).status).toBe(200)

  const base = { target: { ref: 'main', version: written.answers[0].target.version } }
  expect(codesOf(await send({ kind: 'book.create', record: { title: '', isbn: '1', price: 0 } }, base))).toEqual([
    'unique-violation',
  ])
  expect((await data('proposal.accept', written.answers[3].proposal, ann)).affected).toEqual(
    written.answers[3].affected,
  )
  expect((await data('undo', { operation: 'operation-3', operationId: 'operation-5' }, ann)).affected).toEqual(['b'])
  delivered.length = 0
  await host.workEffects()
  expect([delivered, (await data('validate')).ok]).toEqual([[{ isbn: '1' }], true])
})
