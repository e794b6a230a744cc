import { randomUUID } from 'node:crypto'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { defineApp, defineCollection } from 'waybill'
import * as z from 'zod'
import tasks from '../../examples/tasks/app.ts'
import { byAgent, callerOf, create, envelope, open, remove, update } from '../support/operations.ts'
import { stores } from '../support/stores.ts'

const ann = callerOf('ann')
const undoing = (input: object) => ({ operationId: randomUUID(), ...input })

const cells = defineCollection({
  name: 'cells',
  subject: 'cell',
  schema: z.object({ value: z.int(), note: z.string().optional() }),
  timestamps: true,
  indexes: ['value'],
})
const sheet = defineApp({ name: 'sheet', version: '1.0.0', collections: [cells] })
const edit = fc.record({
  id: fc.constantFrom('a', 'b', 'c', 'd', 'e'),
  record: fc.option(fc.record({ value: fc.nat(3), note: fc.constant('n') }, { requiredKeys: ['value'] }), { freq: 4 }),
})
const step = fc.record({
  who: fc.constantFrom('session', 'session', 'other'),
  edits: fc.uniqueArray(edit, { selector: ({ id }) => id, minLength: 1, maxLength: 2 }),
})

describe.each(stores)('$name', ({ location }) => {
  test("undo restores the earlier state exactly, and is refused whenever someone else's edit would be lost", async () => {
    let [now, workspaces] = [Date.UTC(2030, 0, 1), 0]
    const { host, data } = await open(sheet, { store: await location(), now: () => now })
    const tally = { undone: 0, refused: 0 }
    await fc.assert(
      fc.asyncProperty(fc.array(step, { minLength: 2, maxLength: 6 }), async (steps) => {
        const caller = callerOf('ann', { workspace: `w${workspaces++}`, trusted: true })
        const state = async () =>
          Object.fromEntries(
            (await data('cell.list', { order: 'value' }, caller)).items.map((record) => [record.id, record]),
          )
        const [earlier, lost] = [new Map(), new Set()]
        let present = {}
        for (const { who, edits } of steps) {
          const commands = edits.flatMap(({ id, record }) => {
            const expectedRevision = present[id]?.revision ?? null
            return record
              ? { kind: 'cell.upsert', id, expectedRevision, record }
              : present[id]
                ? { kind: 'cell.delete', id, expectedRevision }
                : []
          })
          if (commands.length === 0) continue
          now += 1000
          await host.apply(envelope(commands, who === 'session' ? byAgent() : { by: { person: 'bo' } }), caller)
          for (const { id } of commands) {
            if (who === 'other' && earlier.has(id)) lost.add(id)
            if (who === 'session' && !earlier.has(id)) earlier.set(id, present[id])
          }
          present = await state()
        }
        fc.pre(earlier.size > 0)
        const outcome = await host.call('undo', undoing({ ofSession: 's-1' }), caller)
        tally[outcome.ok ? 'undone' : 'refused']++
        expect(outcome.ok || outcome.error.code).toBe(lost.size === 0 || 'revision-conflict')
        const wanted = { ...present }
        for (const [id, record] of outcome.ok ? earlier : [])
          wanted[id] = record && { ...record, revision: expect.any(Number) }
        expect(await state()).toEqual(wanted)
      }),
      { numRuns: 50 },
    )
    expect(Math.min(tally.undone, tally.refused)).toBeGreaterThan(8)
  })
})

test('an undo is an operation of its own: previewed, applied once, logged, and itself undoable', async () => {
  const { must, data, error } = await open(tasks)
  await must(create('a'))
  const { operation } = await must(update('a', 1, { title: 'x' }))
  const input = undoing({ operation: operation.id })
  expect((await data('undo', { ...input, mode: 'dryRun' }, ann)).changes).toMatchObject([
    { before: { title: 'x' }, after: { title: 'a' } },
  ])
  await data('undo', input, ann)
  expect((await data('undo', input, ann)).operation.repeated).toBe(true)
  expect((await error('undo', undoing({ operation: operation.id }), ann)).code).toBe('revision-conflict')
  await data('undo', undoing({ operation: input.operationId }), ann)
  expect(await data('task.show', { id: 'a' })).toMatchObject({ title: 'x', revision: 4 })
})

test('operations can be taken back one after another, newest first', async () => {
  const { must, data, all } = await open(tasks)
  const answers = [await must(create('a')), await must(update('a', 1, { title: 'x' })), await must(remove('a', 2))]
  for (const { operation } of answers.reverse()) await data('undo', undoing({ operation: operation.id }), ann)
  expect(await all('tasks')).toEqual([])
})

test('rules and the policy apply to an undo, which can then be proposed', async () => {
  const { must, data, error, all } = await open(tasks)
  const [parent, child] = [await must(create('a'), byAgent()), await must(create('b', { parent: 'a' }), byAgent())]
  expect((await error('undo', undoing({ operation: parent.operation.id }), ann)).code).toBe('record-in-use')
  const agent = callerOf('ann', { client: 'mcp' })
  expect((await error('undo', undoing({ operation: child.operation.id }), agent)).code).toBe('mode-not-allowed')
  const { proposal } = await data('undo', undoing({ ofSession: 's-1', mode: 'propose' }), agent)
  await data('proposal.accept', proposal, ann)
  expect(await all('tasks')).toEqual([])
})

test("an accepted proposal is undone by its operation's id, and another person's operation cannot be", async () => {
  const { must, data, error, all } = await open(tasks)
  const { proposal, operation } = await must(create('a'), { mode: 'propose' })
  await data('proposal.accept', proposal, ann)
  expect((await error('undo', undoing({ operation: operation.id, ofPerson: 'ann' }), callerOf('bo'))).code).toBe(
    'record-missing',
  )
  await data('undo', undoing({ operation: operation.id }), ann)
  expect(await all('tasks')).toEqual([])
})

test('an undo that is queued right behind its operation takes it back', async () => {
  const { host, data, all } = await open(tasks)
  const sent = envelope(create('a'))
  const applying = host.apply(sent)
  await new Promise((resolve) => process.nextTick(resolve))
  await Promise.all([applying, data('undo', undoing({ operation: sent.operationId }), ann)])
  expect(await all('tasks')).toEqual([])
})

test('an undo that names the last tx of its dry run is refused once the session has gone on', async () => {
  const { must, data, error, all } = await open(tasks)
  await must(create('a'), byAgent())
  await must(create('b'), byAgent())
  expect((await error('undo', undoing({ ofSession: 's-1', lastTx: 1 }), ann)).code).toBe('base-moved')
  await data('undo', undoing({ ofSession: 's-1', lastTx: 2 }), ann)
  expect(await all('tasks')).toEqual([])
})

test('what has been undone says so, until that undo is taken back', async () => {
  const { must, data, error } = await open(tasks)
  await must(create('a'), byAgent())
  const { operation } = await must(update('a', 1, { title: 'x' }), byAgent())
  const why = async (input: object) => (await error('undo', undoing(input), ann)).message
  const first = undoing({ operation: operation.id })
  await data('undo', first, ann)
  expect(await why({ operation: operation.id })).toContain('It has been undone already')
  expect(await why({ ofSession: 's-1' })).toContain('last change to the task "a" has been undone already')
  await data('undo', undoing({ operation: first.operationId }), ann)
  await must(update('a', 4, { title: 'y' }))
  expect(await why({ operation: operation.id })).toContain('would lose that change')
})
