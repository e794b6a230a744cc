import { randomUUID } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { callerOf, envelope, open } from '../support/operations.ts'
import { bundle, run } from '../support/process.ts'
import { stores } from '../support/stores.ts'
import { mailer } from './programs/mailer.ts'

const person = { kind: 'person.create', id: 'p', record: { email: 'p@example.com' } }
const greet = { kind: 'person.greet', id: 'p' }
const worker = await bundle('test/engine/programs/dying-worker.ts')

describe.each(stores)('$name', ({ location }) => {
  async function fresh(deliver, settings = {}) {
    const clock = { ahead: 0 }
    const opened = await open(mailer(deliver, settings), {
      store: await location(),
      now: () => Date.now() + clock.ahead,
    })
    await opened.must(person)
    return { ...opened, clock, events: async () => (await opened.data('effect.list')).items }
  }

  test('an event is stored with its commit and only then, and two workers deliver it once', async () => {
    const delivered = []
    const { host, store, send, events } = await fresh(({ data }) => delivered.push(data))
    expect((await send(greet, { mode: 'dryRun' })).events).toEqual([
      { name: 'mail.send', data: { id: 'p', to: 'p@example.com' } },
    ])
    await send([greet, person])
    expect(await events()).toEqual([])
    const sent = envelope(greet)
    for (const _ of [1, 2]) await host.apply(sent)
    const other = await open(
      mailer(({ data }) => delivered.push(data)),
      { store },
    )
    await Promise.all([host.workEffects(), other.host.workEffects()])
    expect([delivered, await events()]).toMatchObject([[{ to: 'p@example.com' }], [{ status: 'done', attempts: 1 }]])
  })

  test('a worker that is killed mid-delivery delivers again with the same id, once its lease has ended', async () => {
    const ids = []
    const { host, store, must, clock } = await fresh(({ id }) => ids.push(id))
    await must(greet)
    const killed = await run(worker, [store])
    expect([killed.code, await host.workEffects()]).toEqual([null, { delivered: 0, failed: 0 }])
    clock.ahead = 31_000
    await host.workEffects()
    expect(ids).toEqual([killed.stdout])
  })

  test('a failing delivery backs off, ends as failed, and can be tried again', async () => {
    let down = true
    const deliver = () => {
      if (down) throw new Error('The provider is down.')
    }
    const { host, must, data, clock, events } = await fresh(deliver, { attempts: 2, backoffMs: 60_000 })
    await must(greet)
    expect([await host.workEffects(), await host.workEffects()]).toMatchObject([{ failed: 1 }, { failed: 0 }])
    clock.ahead = 80_000
    await host.workEffects()
    const [event] = await events()
    expect(event).toMatchObject({ status: 'failed', attempts: 2, error: 'The provider is down.' })
    down = false
    await data('effect.retry', { id: event.id })
    expect(await host.workEffects()).toEqual({ delivered: 1, failed: 0 })
  })

  test('an outcome is recorded once, however often the event is delivered', async () => {
    const deliver = async ({ data, attempt, record }) => {
      await record([{ kind: 'person.update', id: data.id, expectedRevision: attempt, patch: { greeted: true } }])
      if (attempt === 1) throw new Error('Lost after recording.')
    }
    const { host, must, data, clock } = await fresh(deliver)
    await must(greet)
    await host.workEffects()
    clock.ahead = 10_000
    expect(await host.workEffects()).toEqual({ delivered: 1, failed: 0 })
    expect(await data('person.show', { id: 'p' })).toMatchObject({ greeted: true, revision: 2 })
    expect((await data('log')).items[0]).toMatchObject({ person: 'ann', agent: { name: 'effect:mail.send' } })
  })
})

test('an operation that emitted an event is not-undoable', async () => {
  const { must, error } = await open(mailer(() => {}))
  const { operation } = await must([person, greet])
  expect((await error('undo', { operation: operation.id, operationId: randomUUID() }, callerOf('ann'))).code).toBe(
    'not-undoable',
  )
})
