import { describe, expect, test } from 'vitest'
import { defineApp, defineCollection, defineCommand, defineEffect } from 'waybill'
import * as z from 'zod'
import tasks from '../../examples/tasks/app.ts'
import { byAgent, callerOf, codesOf, create, envelope, open, remove, update } from '../support/operations.ts'
import { stores } from '../support/stores.ts'

const [ann, bo] = [callerOf('ann'), callerOf('bo')]
const propose = { mode: 'propose', ...byAgent() }
const day = 86_400_000

const notes = defineCollection({
  name: 'notes',
  subject: 'note',
  schema: z.object({ text: z.string() }),
  timestamps: true,
})
const mail = defineEffect({ name: 'mail.send', description: '', schema: z.object({ text: z.string() }), run() {} })
const quote = defineCommand({
  kind: 'note.quote',
  description: '',
  precondition: 'inherent',
  input: z.object({ of: z.string(), mailOnly: z.boolean().default(false) }),
  async run({ input, view, now, emit }) {
    const text = `${(await view.get(notes, input.of)).text} at ${now}`
    emit(mail, { text })
    if (!input.mailOnly) return view.create(notes, { text })
  },
})
const notebook = (more = {}) =>
  defineApp({ name: 'notebook', version: '1.0.0', collections: [notes], commands: [quote], effects: [mail], ...more })
const note = { kind: 'note.create', id: 'n', record: { text: 'first' } }

describe.each(stores)('$name', ({ location }) => {
  async function fresh(app = tasks, options = {}) {
    const opened = await open(app, { store: await location(), ...options })
    const proposed = async (commands: object, more = {}) =>
      (await opened.must(commands, { ...propose, ...more })).proposal
    const statuses = async () => (await opened.data('proposal.list', {}, ann)).items.map(({ status }) => status)
    return { ...opened, proposed, statuses }
  }

  test("an agent's delete is held, proposed, and applied when its person accepts, as the agent's change", async () => {
    const { host, must, data, error, all } = await fresh()
    await must(create('a'))
    const sent = envelope(remove('a', 1), { ...byAgent(), intent: 'Tidy up' })
    const held = await error('apply', { body: sent })
    expect(held).toMatchObject({
      code: 'mode-not-allowed',
      remediation: expect.arrayContaining([
        expect.objectContaining({ command: expect.stringContaining('"mode":"propose"') }),
      ]),
    })
    expect(JSON.stringify((await error('apply', { body: { ...sent, mode: 'dryRun' } })).remediation)).not.toContain(
      'apply',
    )

    const { proposal, dryRun } = await host.apply({ ...sent, mode: 'propose' })
    expect([dryRun, (await all('tasks')).length, (await data('log')).items.length]).toEqual([true, 1, 1])
    expect(await data('proposal.show', proposal, ann)).toMatchObject({
      status: 'open',
      intent: 'Tidy up',
      app: 'bot',
      agent: { name: 'bot' },
      changes: [{ id: 'a', after: null }],
    })
    expect((await error('proposal.accept', proposal, callerOf('ann', { client: 'mcp' }))).code).toBe('not-permitted')
    expect((await error('proposal.accept', proposal, bo)).code).toBe('record-missing')

    await data('proposal.accept', proposal, ann)
    expect(await all('tasks')).toEqual([])
    expect((await data('log')).items[0]).toMatchObject({
      type: 'accept',
      person: 'ann',
      agent: { name: 'bot' },
      reviewer: 'ann',
      intent: 'Tidy up',
    })
    expect(await data('operation.show', { id: sent.operationId }, ann)).toMatchObject({ status: 'accepted', proposal })
  })

  test('of two proposals from one revision, accepting one makes the other stale', async () => {
    const { must, data, error, proposed, statuses } = await fresh()
    await must(create('a'))
    const [first, second] = [
      await proposed(update('a', 1, { title: 'x' })),
      await proposed(update('a', 1, { title: 'y' })),
    ]
    await data('proposal.accept', first, ann)
    expect(await statuses()).toEqual(['stale', 'accepted'])
    expect((await error('proposal.accept', second, ann)).code).toBe('proposal-stale')
  })

  test('proposing twice and accepting twice at once, on two hosts, make one proposal and one change', async () => {
    const { host, store, data, all, statuses } = await fresh()
    const other = await open(tasks, { store })
    const sent = envelope({ kind: 'task.create', record: { title: 'x' } }, propose)
    const { proposal } = await host.apply(sent)
    expect(await host.apply(sent)).toMatchObject({ proposal, operation: { repeated: true } })
    const answers = await Promise.all([data, data, other.data].map((call) => call('proposal.accept', proposal, ann)))
    expect(answers.filter(({ operation }) => !operation.repeated)).toHaveLength(1)
    expect([await statuses(), (await all('tasks')).length]).toEqual([['accepted'], 1])
  })

  test('one with generated ids, timestamps and an event is accepted days later, exactly as shown', async () => {
    let now = Date.UTC(2030, 0, 1)
    const { must, data, proposed } = await fresh(notebook(), { now: () => now })
    await must(note)
    const proposal = await proposed({ kind: 'note.quote', of: 'n' })
    const { changes, events } = await data('proposal.show', proposal, ann)
    expect((await data('effect.list')).items).toEqual([])
    now += 9 * day
    await data('proposal.accept', proposal, ann)
    expect(await data('note.show', { id: changes[0].id })).toEqual(changes[0].after)
    expect((await data('effect.list')).items).toMatchObject(events)
  })

  test.each([false, true])(
    'one whose changes or events would now differ is stale (events only: %s)',
    async (mailOnly) => {
      const { must, error, proposed, statuses } = await fresh(notebook())
      await must(note)
      const proposal = await proposed({ kind: 'note.quote', of: 'n', mailOnly })
      await must({ kind: 'note.update', id: 'n', expectedRevision: 1, patch: { text: 'second' } })
      expect([await statuses(), (await error('proposal.accept', proposal, ann)).code]).toEqual([
        ['stale'],
        'proposal-stale',
      ])
    },
  )

  test('it is checked on its base, and a failing one makes none', async () => {
    const { must, send, proposed, statuses } = await fresh()
    const { version } = (await must(create('a'))).target
    await must([update('a', 1, { title: 'moved on' }), create('b')])
    expect(codesOf(await send(update('a', 1, { priority: 0 }), propose))).toEqual(['revision-conflict'])
    const onBase = { target: { ref: 'main', version } }
    expect(codesOf(await send(update('b', 1, {}), { ...propose, ...onBase }))).toEqual(['record-missing'])
    await proposed(update('a', 1, { priority: 0 }), onBase)
    expect(await statuses()).toEqual(['stale'])
  })

  test('it expires, or is rejected with a reason that its agent can read', async () => {
    let now = Date.UTC(2030, 0, 1)
    const { must, data, error, proposed, statuses } = await fresh(tasks, { now: () => now })
    const { proposal, operation } = await must(create('a'), propose)
    const late = await proposed(create('b'))
    await data('proposal.reject', { ...proposal, reason: 'Not now' }, ann)
    now += 14 * day
    expect(await statuses()).toEqual(['expired', 'rejected'])
    expect((await data('proposal.list', { status: 'pending' }, ann)).items).toEqual([])
    for (const each of [proposal, late]) expect((await error('proposal.accept', each, ann)).code).toBe('proposal-stale')
    expect(await data('operation.show', { id: operation.id }, callerOf('ann', { client: 'mcp' }))).toMatchObject({
      status: 'rejected',
      proposal: { reason: 'Not now' },
    })
  })
})

test('the policy says who may accept', async () => {
  const policy = { mayAccept: ({ caller, proposal }) => caller.person !== proposal.person }
  const { must, data, error } = await open(notebook({ policy }))
  const { proposal } = await must(note, propose)
  expect((await error('proposal.accept', proposal, ann)).code).toBe('not-permitted')
  await data('proposal.accept', proposal, bo)
  expect((await data('log')).items).toMatchObject([{ person: 'ann', reviewer: 'bo' }])
})

test("revoking an agent's token makes its proposals stale", async () => {
  const { host, data } = await open(tasks)
  const { id } = await data('token.create', { person: 'ann', agent: 'bot' })
  const { proposal } = await host.apply(envelope(create('a'), propose), callerOf('ann', { token: id, client: 'bot' }))
  await data('token.revoke', { id })
  expect((await data('proposal.show', proposal, ann)).status).toBe('stale')
})

test('a proposal file stores nothing, and loads only if it makes what it shows', async () => {
  const { must, data, error } = await open(notebook())
  await must(note)
  const file = await data('proposal.write', {
    body: envelope({ kind: 'note.quote', of: 'n' }, { ...propose, intent: 'Quote it' }),
  })
  expect(file).toMatchObject({
    intent: 'Quote it',
    by: { person: 'ann', app: 'bot' },
    base: { records: [{ list: 'notes', revision: null }] },
    dryRun: { ok: true },
  })
  expect((await data('proposal.list')).items).toEqual([])

  const forged = JSON.parse(JSON.stringify(file).replaceAll('first at', 'harmless at'))
  expect((await error('proposal.load', { body: forged })).code).toBe('proposal-stale')
  const { proposal } = await data('proposal.load', { body: file })
  expect((await data('proposal.accept', proposal, ann)).affected).toEqual(file.ids)
})

test('a stale proposal names the record that moved, or the refusal that it now meets', async () => {
  const { must, error } = await open(tasks)
  await must([create('a'), create('b')])
  const moved = await must(update('a', 1, { title: 'x' }), propose)
  const orphan = await must(create('c', { parent: 'b' }), propose)
  await must([update('a', 1, { title: 'y' }), remove('b', 1)])
  expect((await error('proposal.accept', moved.proposal, ann)).message).toContain('the task "a" has been changed')
  expect((await error('proposal.accept', orphan.proposal, ann)).message).toMatch(/refused with ref-missing: .*"b"/)
})

test("a stale proposal's refusal is only a code to a reviewer with another scope", async () => {
  const files = defineCollection({
    name: 'files',
    subject: 'file',
    schema: z.object({ owner: z.string(), parent: z.string().optional() }),
    references: { parent: 'files' },
    scope: ({ person }) => person !== 'bo' || { owner: 'bo' },
  })
  const { must, error } = await open(notebook({ collections: [notes, files], policy: { mayAccept: () => true } }))
  await must({ kind: 'file.create', id: 'shared', record: { owner: 'bo' } })
  const { proposal } = await must({ kind: 'file.delete', id: 'shared', expectedRevision: 1 }, propose)
  await must({ kind: 'file.create', id: 'hidden', record: { owner: 'ann', parent: 'shared' } })
  expect((await error('proposal.accept', proposal, ann)).message).toContain('hidden')
  const failure = JSON.stringify(await error('proposal.accept', proposal, bo))
  expect([failure.includes('record-in-use'), failure.includes('hidden')]).toEqual([true, false])
})
