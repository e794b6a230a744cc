import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { applyPatch, defineApp, defineCollection, defineCommand, defineRule, digestOf, refusalsOf } from 'waybill'
import * as z from 'zod'
import { codesOf, envelope, open } from '../support/operations.ts'

const counters = defineCollection({
  name: 'counters',
  subject: 'counter',
  schema: z.object({
    a: z.int().min(0).default(0),
    b: z.int().default(0),
    tags: z.array(z.string()).default([]),
    settings: z.looseObject({}).optional(),
  }),
  timestamps: true,
})
const bump = { kind: 'counter.bump', id: 'c', expectedRevision: 1 }

async function withCommand(definition, more = {}) {
  const command = defineCommand({ kind: 'counter.bump', description: '', on: counters, ...definition })
  const opened = await open(
    defineApp({ name: 'tally', version: '1.0.0', collections: [counters], commands: [command], ...more }),
  )
  await opened.must({ kind: 'counter.create', id: 'c', record: {} })
  return { ...opened, stored: () => opened.data('counter.show', { id: 'c' }) }
}

test('writes made at the same time all count, and one command makes one revision', async () => {
  const { must, stored } = await withCommand({
    run: ({ view }) => Promise.all([view.update(counters, 'c', { a: 1 }), view.update(counters, 'c', { b: 2 })]),
  })
  await must(bump)
  expect(await stored()).toMatchObject({ a: 1, b: 2, revision: 2 })
})

test('changing what the view gave changes nothing', async () => {
  const { must, stored } = await withCommand({
    async run({ record, view }) {
      record.tags.push('x')
      ;(await view.update(counters, 'c', { a: 1 })).tags.push('y')
    },
  })
  await must(bump)
  expect(await stored()).toMatchObject({ a: 1, tags: [] })
})

test('a write that does not fit refuses the command, even if the handler catches it', async () => {
  const { send, stored } = await withCommand({
    async run({ view }) {
      await view.update(counters, 'c', { b: 5 })
      await view.update(counters, 'c', { a: -1 }).catch(() => {})
    },
  })
  expect(refusalsOf(await send(bump))).toMatchObject([
    { code: 'schema-invalid', record: { list: 'counters', id: 'c', pointer: '/a' } },
  ])
  expect(await stored()).toMatchObject({ b: 0, revision: 1 })
})

test("an author's code carries the application's prefix, unless it names a specification's rule", async () => {
  const { send } = await withCommand({
    input: z.object({ why: z.string() }),
    refusals: { own: 'Mine.', cited: { message: 'Theirs.', rule: 'II.1' } },
    run: ({ input, refuse }) => refuse(input.why, { n: 1 }),
  })
  expect(refusalsOf(await send({ ...bump, why: 'own' }))).toEqual([
    { code: 'tally:own', rule: 'tally:own', pointer: '', message: 'Mine.', data: { n: 1 } },
  ])
  expect(refusalsOf(await send({ ...bump, why: 'cited' }))).toMatchObject([{ code: 'cited', rule: 'II.1' }])
})

test('a fault is masked, is never recorded, and leaves the rest of its group alone', async () => {
  let broken = true
  const { host, faults, send, stored } = await withCommand({
    async run({ view }) {
      await view.update(counters, 'c', { a: 1 })
      if (broken) throw new Error('the password is hunter2')
    },
  })
  const body = envelope(bump)
  const [failed, other] = await Promise.all([
    host.call('apply', { body }),
    send({ kind: 'counter.create', id: 'd', record: {} }),
  ])
  expect(failed).toMatchObject({
    error: { code: 'internal', exit_code: 4, metadata: { operation_id: body.operationId } },
  })
  expect(JSON.stringify(failed)).not.toContain('hunter2')
  expect([String(faults[0]), other.ok, (await stored()).a]).toEqual(['Error: the password is hunter2', true, 0])
  broken = false
  expect((await host.apply(body)).operation).not.toHaveProperty('repeated')
})

test('a handler that takes too long is stopped, and its view is sealed', async () => {
  let late: Promise<string> | undefined
  const run = async ({ view }) => {
    await sleep(80)
    late = view.update(counters, 'c', { a: 1 }).catch((error) => error.message)
  }
  const { error, stored } = await withCommand({ run }, { limits: { handlerMs: 20 } })
  expect(await error('apply', { body: envelope(bump) })).toMatchObject({
    code: 'internal',
    message: expect.stringContaining('more than 20 ms'),
  })
  await expect.poll(() => late).toContain('after it had ended')
  expect(await stored()).toMatchObject({ a: 0 })
})

test('a write that is not awaited is a fault, and not a silent loss', async () => {
  const { error, faults } = await withCommand({ run: ({ view }) => void view.update(counters, 'c', { a: 1 }) })
  expect((await error('apply', { body: envelope(bump) })).code).toBe('internal')
  expect(String(faults[0])).toContain('Await each')
})

test('a handler that calls its own application is refused, and a call from outside meanwhile is not', async () => {
  const opened = await withCommand({
    async run() {
      await sleep(30)
      return (await opened.host.call('apply', { body: envelope(bump) })).error.code
    },
  })
  const [{ results }, outside] = await Promise.all([opened.send(bump), sleep(10).then(opened.stored)])
  expect([results[0].result, outside.id]).toEqual(['not-permitted', 'c'])
})

test('a state precondition tells null, {} and absent apart', async () => {
  const { send, must } = await withCommand({
    precondition: { member: 'expectedSettings', state: ({ record }) => record.settings },
    run: ({ view }) => view.update(counters, 'c', { settings: {} }),
  })
  const set = { kind: 'counter.bump', id: 'c' }
  expect(codesOf(await send(set))).toEqual(['precondition-missing'])
  expect(refusalsOf(await send({ ...set, expectedSettings: {} }))).toMatchObject([
    { code: 'state-conflict', pointer: '/expectedSettings', fix: { read: [{ list: 'counters', id: 'c' }] } },
  ])
  await must({ ...set, expectedSettings: null })
  expect(codesOf(await send({ ...set, expectedSettings: null }))).toEqual(['state-conflict'])
  await must({ ...set, expectedSettings: {} })
})

test('a hash precondition compares the digest of the state', async () => {
  const { send } = await withCommand({
    precondition: { member: 'expectedTags', hash: ({ record }) => record.tags },
    run() {},
  })
  expect(codesOf(await send({ kind: 'counter.bump', id: 'c', expectedTags: digestOf(['x']) }))).toEqual([
    'hash-conflict',
  ])
  expect(codesOf(await send({ kind: 'counter.bump', id: 'c', expectedTags: digestOf([]) }))).toEqual([])
})

test('a nested command gives its own precondition, and its refusal points into the outer one', async () => {
  const { send, stored } = await withCommand({
    on: undefined,
    precondition: 'nested',
    run: ({ runNested }) => runNested(),
  })
  const outer = (...commands) => ({ kind: 'counter.bump', commands })
  const inner = { kind: 'counter.update', id: 'c', patch: { a: 1 } }
  expect(refusalsOf(await send(outer(outer(inner))))).toMatchObject([
    { code: 'precondition-missing', pointer: '/commands/0/commands/0/expectedRevision' },
  ])
  const slip = outer({ ...inner, expectedRevision: 1 }, { ...inner, expectedRevison: 2 })
  expect(await send(applyPatch(slip, refusalsOf(await send(slip))[0].fix.patch))).toMatchObject({ ok: true })
  expect(await stored()).toMatchObject({ revision: 3 })
})

test('a warning refuses the command that would cause it', async () => {
  const rule = defineRule({
    code: 'large',
    description: 'Large.',
    severity: 'warning',
    on: counters,
    check: ({ record }) => (record.b > 9 ? {} : undefined),
  })
  const { send } = await withCommand({ run: ({ view }) => view.update(counters, 'c', { b: 10 }) }, { rules: [rule] })
  expect(codesOf(await send(bump))).toEqual(['tally:large'])
})

test('timestamps and ids are whole-second UTC and sortable ULIDs', async () => {
  const { must } = await withCommand({ run() {} })
  const { results } = await must([1, 2].map(() => ({ kind: 'counter.create', record: {} })))
  const [first, second] = results.map(({ result }) => result)
  expect(first).toMatchObject({
    id: expect.stringMatching(/^counter:[0-7][0-9A-HJKMNP-TV-Z]{25}$/),
    createdAt: expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/),
  })
  expect(first.id < second.id).toBe(true)
})

test('an undefined condition is a fault, and no guess at what was meant', async () => {
  const { error, faults } = await withCommand({ run: ({ view }) => view.find(counters, { where: { a: undefined } }) })
  expect((await error('apply', { body: envelope(bump) })).code).toBe('internal')
  expect(String(faults[0])).toContain('Give null to match an absent field, or leave it out')
})
