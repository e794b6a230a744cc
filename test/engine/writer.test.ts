import { expect, test } from 'vitest'
import { defineApp, WaybillError } from 'waybill'
import { openStore } from 'waybill/store'
import tasksApp, { tasks } from '../../examples/tasks/app.ts'
import { OutcomeUnknown, type Store } from '../../src/engine/store.ts'
import { create, envelope, newFile, open } from '../support/operations.ts'

/** A real store whose `write` goes through `around`. */
async function watched(
  around: (write: () => Promise<unknown>, nth: number, wanted: { operations: unknown[] }) => Promise<unknown>,
) {
  const store = await openStore(newFile())
  const write = store.write.bind(store)
  let count = 0
  return Object.assign(store, { write: (...args) => around(() => write(...args), ++count, args[1]) }) as Store
}

const many = (count: number) => Array.from({ length: count }, (_, n) => ({ body: envelope(create(`t${n}`)) }))

test('operations that arrive together share one commit, and none is answered before it', async () => {
  const happened: string[] = []
  const store = await watched((write) => write().finally(() => happened.push('commit')))
  const { host, must } = await open(tasksApp, { store })
  await must(create('warm'))
  happened.length = 0
  await Promise.all(
    [...many(3), { body: envelope(create('t0')) }].map((input) =>
      host.call('apply', input).then(({ ok }) => happened.push(String(ok))),
    ),
  )
  expect(happened).toEqual(['commit', 'true', 'true', 'true', 'false'])
})

test('when a group fails for certain, its operations are run again singly', async () => {
  const store = await openStore(newFile())
  const write = store.write.bind(store)
  store.write = (workspace, wanted, work) =>
    write(workspace, wanted, async (turn) => {
      const result = await work(turn)
      if (wanted.records.some(({ id }) => id === 't1')) throw new Error('This row is refused.')
      return result
    })
  const { host, all } = await open(tasksApp, { store })
  const outcomes = await Promise.all(many(3).map((input) => host.call('apply', input)))
  expect(outcomes.map(({ ok }) => ok)).toEqual([true, false, true])
  expect((await all('tasks')).map(({ id }) => id)).toEqual(['t0', 't2'])
})

test('when the outcome of a commit is unknown, its operations are looked up', async () => {
  const store = await watched(async (write, nth) => {
    const result = await write()
    if (nth === 1) throw new OutcomeUnknown()
    return result
  })
  const { host, data } = await open(tasksApp, { store })
  const outcomes = await Promise.all(many(2).map((input) => host.call('apply', input)))
  expect(outcomes).toMatchObject([{ ok: true }, { ok: true }])
  expect((await data('log')).items).toHaveLength(2)
})

test('if they cannot be looked up, each error says so and names the id to send again, which is then a replay', async () => {
  let down = true
  const store = await watched(async (write, nth) => {
    if (down && nth > 1) throw new WaybillError('store-unavailable', 'Down.')
    const result = await write()
    if (down) throw new OutcomeUnknown()
    return result
  })
  const { host, error } = await open(tasksApp, { store })
  const inputs = many(3)
  const errors = await Promise.all(inputs.map((input) => error('apply', input)))
  down = false
  for (const [at, { body }] of inputs.entries()) {
    expect(errors[at]).toMatchObject({
      code: 'store-unavailable',
      message: expect.stringMatching(`outcome is unknown.*${body.operationId}`),
    })
    expect((await host.apply(body)).operation.repeated).toBe(true)
  }
})

test('a bare batch whose outcome is unknown is not run again', async () => {
  const store = await watched(async (write) => {
    await write()
    throw new OutcomeUnknown()
  })
  const { error, all } = await open(tasksApp, { store })
  expect((await error('apply', { body: { kind: 'task.create', record: { title: 'x' } } })).metadata).toEqual({
    outcome: 'unknown',
  })
  expect(await all('tasks')).toHaveLength(1)
})

test('past the bound of the queue an operation is store-busy, and the rest are applied', async () => {
  const { host } = await open(
    defineApp({ name: 'tasks', version: '1.0.0', collections: [tasks], limits: { queue: 2 } }),
  )
  const outcomes = await Promise.all(many(3).map((input) => host.call('apply', input)))
  expect(outcomes).toMatchObject([{ ok: true }, { ok: true }, { error: { code: 'store-busy', exit_code: 3 } }])
})

test('a read does not wait for the writer', async () => {
  const opened = await open(tasksApp)
  await opened.must(create('a'))
  let seen: unknown
  async function* source() {
    yield Buffer.from('{"id":"b","title":"b"}\n')
    seen = (await opened.data('task.list')).items.map(({ id }) => id)
  }
  await opened.host.call('import', { collection: 'tasks' }, undefined, { source: source() })
  expect(seen).toEqual(['a'])
})
