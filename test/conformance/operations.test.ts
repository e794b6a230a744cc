import { expect, test } from 'vitest'
import { applyInMemory, defineApp, refusalsOf } from 'waybill'
import house from '../../examples/house/app.ts'
import tasks from '../../examples/tasks/app.ts'
import { userOfApp } from '../cli/shell.ts'
import { byAgent, callerOf, codesOf, create, envelope, newFile, open, remove, update } from '../support/operations.ts'

// What OpenEik Part XVII asks, where no other test shows it.

const inMemory = (sent: unknown) => applyInMemory(tasks, {}, sent)
const on = (version: string | null) => ({ target: { ref: 'main', version } })

test('no member of an envelope but its commands reaches a record', async () => {
  const by = { person: 'bo', app: 'web', agent: { name: 'bot' } }
  const [plain, full] = [await open(tasks), await open(tasks)]
  await plain.must(create('a'))
  await full.must(create('a'), { by, intent: 'Delete it all', 'acme:title': 'b', ...on(null) })
  expect(await full.all('tasks')).toEqual(await plain.all('tasks'))
})

test('an operation id has 8 to 128 letters, digits and ._:- and no other character', async () => {
  const codesFor = async (operationId: string) =>
    codesOf((await inMemory(envelope(create('a'), { operationId }))).answer)
  for (const id of ['aZ9._:-x', '1'.repeat(128)]) expect(await codesFor(id)).toEqual([])
  for (const id of ['1234567', '1'.repeat(129), '1234 5678', '1234/5678', '12345678é', '12345678\n'])
    expect(await codesFor(id)).toEqual(['envelope-schema'])
})

test('the CLI and the client give each write its own random UUID, even if all else is the same', async () => {
  const { data } = userOfApp(tasks)
  const client = (await open(tasks)).host.client(callerOf('ann'))
  const byCli = async () => (await data('task create --title A --person ann')).operation.id
  const byClient = async () => (await client.send('task.create', { record: { title: 'A' } })).operationId
  const ids = [await byCli(), await byCli(), await byClient(), await byClient()]
  expect(new Set(ids).size).toBe(4)
  for (const id of ids) expect(id).toMatch(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/)
})

test("the CLI names an agent beside the person it works for, and none in a person's own write", async () => {
  const { data } = userOfApp(tasks)
  await data('task create --title A --person ann')
  await data('task create --title A --person ann --agent bot')
  expect((await data('log')).items.map(({ person, agent }) => [person, agent])).toEqual([
    ['ann', { name: 'bot' }],
    ['ann', undefined],
  ])
})

test('the CLI asks for a precondition unless told not to, and passes on one that is given with a bare command', async () => {
  const { data } = userOfApp(tasks)
  await data('task create --id a --title A')
  expect((await data('task finish a')).code).toBe('precondition-missing')
  expect((await data('task finish a --unguarded --expected-revision 7')).code).toBe('revision-conflict')
})

test("a proposal has its envelope's person, agent and intent, and its app or else the agent's name and version", async () => {
  const { must, data } = await open(tasks)
  const agent = { name: 'bot', version: '2.1', session: 's' }
  for (const [given, app] of [
    [{ app: 'web' }, 'web'],
    [{}, 'bot 2.1'],
  ] as const) {
    const more = { mode: 'propose', intent: 'Why', by: { person: 'ann', agent, ...given } }
    const file = await data('proposal.write', { body: envelope(create('a'), more) })
    expect(file).toMatchObject({ intent: 'Why', by: { person: 'ann', agent, app } })
    const { proposal } = await must(create('a'), more)
    expect(await data('proposal.show', proposal)).toMatchObject({ intent: 'Why', person: 'ann', agent, app })
  }
})

test("the log keeps an operation's id, digest, writer, checked client, target, mode and intent", async () => {
  const { host, data } = await open(tasks)
  const by = { person: 'ann', app: 'web', agent: { name: 'bot', session: 's' } }
  const more = { by, intent: 'Why', ...on(null) }
  const { operation } = await host.apply(envelope(create('a'), more), callerOf('ann', { client: 'mcp' }))
  const { id, digest } = operation
  expect((await data('log')).items).toMatchObject([
    { ...by, ...on(null), operation: { id, digest }, client: 'mcp', type: 'apply', intent: 'Why' },
  ])
})

test('with a null base or the newest one, the commands run on the newest version', async () => {
  const { must } = await open(tasks)
  await must(create('a'))
  const { target } = await must(update('a', 1, { title: 'b' }), on(null))
  expect(target).toMatchObject({ base: null, moved: false })
  expect((await must(update('a', 2, { title: 'c' }), on(target.version))).target.moved).toBe(false)
})

test('on a base that has moved, a command on a changed record refuses its whole batch, and any other passes', async () => {
  const { must, send } = await open(tasks)
  const base = on((await must([create('a'), create('b')])).target.version)
  await must(update('a', 1, { title: 'moved' }))
  const [onChanged, onUnchanged] = [update('a', 1, { title: 'x' }), update('b', 1, { title: 'x' })]
  const refused = await send([onUnchanged, onChanged], base)
  expect([codesOf(refused), refused.target.moved]).toEqual([['revision-conflict'], true])
  expect((await must(onUnchanged, base)).target.moved).toBe(true)
})

test('an apply that is held makes no proposal, and a proposal that could be applied is not', async () => {
  const { must, send, data, all } = await open(tasks)
  await must(create('a'))
  expect(refusalsOf(await send(remove('a', 1), byAgent()))).toMatchObject([
    { code: 'mode-not-allowed', message: expect.stringContaining('proposal') },
  ])
  expect((await data('proposal.list')).items).toEqual([])
  await must(remove('a', 1), { mode: 'propose' })
  expect(await all('tasks')).toHaveLength(1)
})

test('the format makes an envelope, any other object with a kind is a command, and a list is a batch', async () => {
  const answerTo = async (sent: unknown) => (await inMemory(sent)).answer
  expect(codesOf(await answerTo({ ...create('a'), format: 'openeik-envelope/9' }))).toEqual(['envelope-format'])
  expect((await answerTo({ ...create('a'), format: 'other/1' })).results).toMatchObject([
    { kind: 'task.create', refusals: [{ code: 'member-unknown', pointer: '/format' }] },
  ])
  expect((await answerTo([create('a'), create('b')])).affected).toEqual(['a', 'b'])
  expect(codesOf(await answerTo({ commands: [create('a')] }))).toEqual(['envelope-format'])
})

test('a log of commands that gave no precondition is carried to another store whole', async () => {
  const { host, data, all } = await open(tasks)
  await host.apply(create('a'))
  await host.apply({ kind: 'task.update', id: 'a', patch: { title: 'b' } })
  const destination = newFile()
  await data('store.copy', { destination })
  const copy = await open(tasks, { store: destination })
  expect([await copy.all('tasks'), await copy.data('log')]).toEqual([await all('tasks'), await data('log')])
  expect(await copy.all('tasks')).toMatchObject([{ title: 'b', revision: 2 }])
})

test('one command may have several refusals, each with a code, a rule, a pointer and a message', async () => {
  const { results } = (await inMemory(envelope(create('a', { title: '', priority: 9 })))).answer
  const said = { code: 'schema-invalid', rule: 'III.3.2', message: expect.stringMatching(/\w/) }
  expect(results[0].refusals).toMatchObject([
    { ...said, pointer: '/record/title' },
    { ...said, pointer: '/record/priority' },
  ])
})

test('where the choice is open there is no fix, and the message gives the choices', async () => {
  const [refusal] = (await inMemory(envelope(create('a'), { mode: 'whatever' }))).answer.refusals
  expect(refusal.fix).toBeUndefined()
  for (const mode of ['apply', 'dryRun', 'propose']) expect(refusal.message).toContain(mode)
})

test('a refusal that deleting or moving a record would end has no fix that does so', async () => {
  const { must, send } = await open(tasks)
  await must([create('a'), create('b', { parent: 'a', dependsOn: ['a'] })])
  for (const command of [remove('a', 1), create('a'), update('a', 1, { dependsOn: ['b'] })]) {
    const refusals = refusalsOf(await send(command))
    expect(refusals).not.toEqual([])
    expect(refusals.filter(({ fix }) => fix && !('read' in fix))).toEqual([])
  }
})

test('validate reports a broken rule with the code that refuses a command', async () => {
  const wall = { category: 'wall', name: 'w', profile: [] }
  const lax = await open(defineApp({ ...house['~definition'], rules: [] }))
  await lax.must({ kind: 'create', id: 'old', record: wall })
  const { send, data } = await open(house, { store: lax.store })
  const broken = [{ code: 'profile-short', rule: 'II.6.1.2' }]
  expect((await data('validate')).findings).toMatchObject(broken)
  expect(refusalsOf(await send({ kind: 'create', id: 'new', record: wall }))).toMatchObject(broken)
})
