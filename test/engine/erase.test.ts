import { randomUUID } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import pg from 'pg'
import { describe, expect, test } from 'vitest'
import tasks from '../../examples/tasks/app.ts'
import { callerOf, create, envelope, open } from '../support/operations.ts'
import { stores } from '../support/stores.ts'
import { mailer } from './programs/mailer.ts'

/** Everything that a store holds: the bytes of SQLite's files, or the text of every table in PostgreSQL's schema. */
async function contentsOf(location: string) {
  if (!location.startsWith('postgres'))
    return readdirSync(dirname(location))
      .map((name) => readFileSync(join(dirname(location), name), 'latin1'))
      .join()
  const client = new pg.Client(location)
  await client.connect()
  const schema = new URL(location).searchParams.get('schema')
  const tables = await client.query(
    "select format('%I.%I', schemaname, tablename) as name from pg_tables where schemaname = $1",
    [schema],
  )
  let text = ''
  for (const { name } of tables.rows) text += JSON.stringify((await client.query(`select t::text from ${name} t`)).rows)
  await client.end()
  return text
}

describe.each(stores)('$name', ({ location }) => {
  test("after erase the record's content is nowhere in the store, and a retry is still a replay", async () => {
    const { host, store, must, data, error } = await open(
      mailer(() => {}),
      { store: await location() },
    )
    const first = envelope(
      { kind: 'person.create', id: 'p', record: { email: 'secret-1' } },
      { intent: 'Add secret-1' },
    )
    await host.apply(first)
    await must({ kind: 'person.create', id: 'q', record: { email: 'public-1' } })
    const change = (expectedRevision: number) => ({
      kind: 'person.update',
      id: 'p',
      expectedRevision,
      patch: { email: `secret-${expectedRevision + 1}` },
    })
    await data('proposal.accept', (await must(change(1), { mode: 'propose', intent: 'Make it secret-2' })).proposal)
    await data('proposal.reject', { ...(await must(change(2), { mode: 'propose' })).proposal, reason: 'Not secret-3' })
    await must(change(2), { mode: 'propose' })
    await must({ kind: 'person.greet', id: 'p' })
    const versions = async () => (await data('log')).items.map(({ version }) => version)
    const before = await versions()

    expect(await data('erase', { collection: 'people', id: 'p', dryRun: true })).toMatchObject({
      changes: 2,
      proposals: 3,
      events: 1,
    })
    expect(await contentsOf(store)).toContain('secret-')
    await data('erase', { collection: 'people', id: 'p' })
    const contents = await contentsOf(store)
    expect([contents.includes('secret-'), contents.includes('public-1')]).toEqual([false, true])

    expect((await versions()).slice(1)).toEqual(before)
    expect(await host.apply(first)).toMatchObject({ ok: true, results: [], operation: { repeated: true } })
    expect((await error('person.show', { id: 'p' })).code).toBe('record-missing')
    expect(
      (await error('undo', { operation: first.operationId, operationId: randomUUID() }, callerOf('ann'))).code,
    ).toBe('not-undoable')
    expect((await data('proposal.list')).items.map(({ status }) => status)).toEqual([
      'rejected',
      'rejected',
      'accepted',
    ])
  })

  test('answers are pruned after a day at the soonest, and their operations are kept for good', async () => {
    let now = Date.UTC(2030, 0, 1)
    const { host, data, error } = await open(tasks, { store: await location(), now: () => now })
    const [old, recent] = [envelope(create('a')), envelope(create('b'))]
    const { target } = await host.apply(old)
    now += 2 * 86_400_000
    await host.apply(recent)
    expect((await error('store.prune', { olderThan: '23h' })).code).toBe('usage')
    expect(await data('store.prune', { olderThan: '24h' })).toEqual({ answers: 1 })
    expect(await host.call('apply', { body: old })).toMatchObject({
      data: { ok: true, target, results: [], operation: { repeated: true } },
      warnings: [{ rule_name: 'answer-withheld' }],
    })
    expect((await host.apply(recent)).results).toHaveLength(1)
  })
})

test('a record that another refers to is not erased, and no agent erases', async () => {
  const { must, error } = await open(tasks)
  await must([create('a'), create('b', { parent: 'a' })])
  expect((await error('erase', { collection: 'tasks', id: 'a' })).code).toBe('record-in-use')
  expect(
    (await error('erase', { collection: 'tasks', id: 'b' }, callerOf('ann', { trusted: true, agent: { name: 'bot' } })))
      .code,
  ).toBe('not-permitted')
})
