import pg from 'pg'
import { describe, expect, onTestFinished, test } from 'vitest'
import { defineApp, defineTable } from 'waybill'
import * as z from 'zod'
import { codesOf, open } from '../support/operations.ts'
import { databases, postgresOnly, resultOf } from './databases.ts'

/** Counters that have each been written once, so that their table is known. */
async function openCounters({ create }: (typeof databases)[number], more = '') {
  const plain = await create()
  await plain.run(`CREATE TABLE @counter (id integer PRIMARY KEY, n integer CHECK (n >= 0));
    INSERT INTO @counter VALUES (1, 0), (2, 0), (3, 0), (4, 0), (5, 0); ${more}`)
  const counters = defineTable({
    name: 'counters',
    subject: 'counter',
    table: plain.table('counter'),
    key: 'id',
    schema: z.object({ n: z.int() }),
    kinds: { update: true, create: true },
  })
  const decide = ({ changes: [{ after }] }) => (after.n === 13 ? 'refuse' : after.n === 66 ? 'nonsense' : 'allow')
  const app = defineApp({ name: 'counts', version: '1.0.0', collections: [counters], policy: { decide } })
  const opened = await open(app, { store: plain.location })
  const hashes = new Map<string, string>()
  const set = (id: string, n: number) =>
    opened.send({ kind: 'counter.update', id, expectedHash: hashes.get(id), patch: { n } })
  for (const { id, hash } of await opened.all('counters')) hashes.set(id, hash)
  await set('1', 0)
  const values = async () => (await plain.rows('SELECT n FROM @counter ORDER BY id')).map(({ n }) => n)
  return { ...opened, plain, set, values }
}

describe.each(databases)('$name', (database) => {
  test('operations that arrive together are each answered as if they had come alone', async () => {
    const { set, send, values, data } = await openCounters(database)
    const create = () => send({ kind: 'counter.create', id: '6', record: { n: 6 } })
    const answers = await Promise.all([
      set('1', 1),
      set('1', 2),
      set('2', -1),
      set('3', 13),
      set('3', 3),
      create(),
      create(),
      set('2', 2),
    ])
    expect(answers.map((answer) => codesOf(answer).join())).toEqual([
      '',
      'hash-conflict',
      'schema-invalid',
      'not-permitted',
      '',
      '',
      'id-duplicate',
      '',
    ])
    expect(await values()).toEqual([1, 2, 3, 0, 0, 6])
    expect(resultOf(answers[4])).toEqual(await data('counter.show', { id: '3' }))
  })

  test('a fault in one of them leaves nothing of it, and the others are applied once', async () => {
    const { set, values, data } = await openCounters(database)
    const settled = await Promise.allSettled([set('1', 1), set('2', 66), set('3', 3)])
    expect(settled.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled'])
    expect([await values(), (await data('log')).items.length]).toEqual([[1, 0, 3, 0, 0], 3])
  })
})

describe.each(postgresOnly)('$name', (database) => {
  test('they share a transaction only where no trigger could notice', async () => {
    const transactions = async (more: string) => {
      const { set, plain } = await openCounters(database, more)
      await Promise.all(['1', '2', '3'].map((id) => set(id, 1)))
      return (await plain.rows('SELECT DISTINCT xmin::text FROM @log WHERE tx > 1')).length
    }
    expect(await transactions('')).toBe(1)
    expect(
      await transactions(
        'CREATE TRIGGER any_ BEFORE UPDATE ON @counter FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()',
      ),
    ).toBe(3)
  })

  test.each([
    ['changes', 'NEW.n := NEW.n * 10; RETURN NEW', [10, 20, 30]],
    ['cancels', 'RETURN NULL', [0, 0, 0]],
  ])('a trigger that was added a moment ago and %s their rows is noticed', async (_, body, wanted) => {
    const { set, plain, values } = await openCounters(database)
    await plain.run(`CREATE FUNCTION @meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ${body}; END $$;
      CREATE TRIGGER meddle BEFORE UPDATE ON @counter FOR EACH ROW EXECUTE FUNCTION @meddle()`)
    const answers = await Promise.all([1, 2, 3].map((n) => set(String(n), n)))
    expect(answers.map((answer) => (answer.ok ? resultOf(answer).n : 0))).toEqual(wanted)
    expect((await values()).slice(0, 3)).toEqual(wanted)
  })

  test("they never deadlock with the application's own transaction", async () => {
    const { set, plain, values } = await openCounters(database)
    const client = new pg.Client(plain.location)
    await client.connect()
    onTestFinished(() => client.end())
    const table = `${(plain.table('counter') as { schema: string }).schema}.counter`
    await client.query(`BEGIN; SELECT FROM ${table} WHERE id = 2 FOR UPDATE`)
    const [first, second] = [set('1', 1), set('2', 2)]
    // The first lands while the second's row is still held, so it is not waiting with a lock in hand.
    expect((await first).ok).toBe(true)
    await client.query(`UPDATE ${table} SET n = n + 10 WHERE id = 1; COMMIT`)
    expect([(await second).ok, await values()]).toEqual([true, [11, 2, 0, 0, 0]])
  })
})
