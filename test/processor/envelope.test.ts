import { expect, test } from 'vitest'
import { applyInMemory, applyPatch, refusalsOf } from 'waybill'
import tasks from '../../examples/tasks/app.ts'
import { codes } from '../../src/protocol/codes.ts'
import { codesOf, create, envelope, remove, update } from '../support/operations.ts'

const a = { id: 'a', revision: 1, title: 'a', status: 'open', priority: 0, labels: [], dependsOn: [] }
const apply = (sent: unknown, options = {}) => applyInMemory(tasks, { tasks: [a] }, sent, options)
const answerTo = async (sent: unknown, options = {}) => (await apply(sent, options)).answer

test.each([
  [{ format: 'openeik-envelope/9' }, 'envelope-format', '/format'],
  [{ format: undefined }, 'envelope-format', '/format'],
  [{ mode: undefined }, 'envelope-schema', '/mode'],
  [{ dry_run: true }, 'envelope-schema', '/dry_run'],
  [{ operationId: 'short' }, 'envelope-schema', '/operationId'],
  [{ operationId: '-12345678' }, 'envelope-schema', '/operationId'],
  [{ operationId: 'x'.repeat(129) }, 'envelope-schema', '/operationId'],
  [{ by: { person: 'ann@example.com' } }, 'envelope-schema', '/by/person'],
  [{ by: { person: 'ann', agent: {} } }, 'envelope-schema', '/by/agent/name'],
  [{ intent: '' }, 'envelope-schema', '/intent'],
  [{ intent: '😀'.repeat(1001) }, 'envelope-schema', '/intent'],
  [{ commands: [] }, 'envelope-schema', '/commands'],
  [{ commands: [3] }, 'envelope-schema', '/commands/0'],
  [{ target: { ref: 'main', version: null, exacts: true } }, 'envelope-schema', '/target/exacts'],
  [{ target: { ref: 'other', version: null } }, 'target-unknown', '/target/ref'],
  [{ intent: '\ud800' }, 'json-invalid', '/intent'],
])('a faulty envelope is refused whole, with the member named: %j', async (more, code, pointer) => {
  const { answer, records } = await apply(envelope(create('b'), more))
  expect(answer).toMatchObject({
    ok: false,
    results: [],
    refusals: [{ code, pointer, rule: expect.any(String), message: expect.any(String) }],
  })
  expect(records.tasks).toEqual([a])
})

test('an intent is counted in code points', async () => {
  expect(await answerTo(envelope(create('b'), { intent: '😀'.repeat(1000) }))).toMatchObject({ ok: true })
})

test('extension members are kept and mean nothing', async () => {
  const sent = envelope({ ...create('b', { 'acme:colour': 'red' }), 'acme:note': 1 }, { 'acme:trace': 'x' })
  const { answer, records } = await apply(sent)
  expect(records.tasks[1]).toMatchObject({ 'acme:colour': 'red' })
  expect(answer.operation?.digest).not.toBe((await answerTo({ ...sent, 'acme:trace': 'y' })).operation?.digest)
  expect(
    (await applyInMemory(tasks, records, envelope(update('b', 1, { title: 'c' })))).records.tasks[1],
  ).toMatchObject({ 'acme:colour': 'red' })
})

test('commands run in order, all or nothing, and a failing dry run answers for each', async () => {
  const commands = [update('a', 1, { title: 'x' }), update('a', 1, { title: 'y' }), update('a', 2, { title: 'z' })]
  for (const mode of ['apply', 'dryRun']) {
    const { answer, records } = await apply(envelope(commands, { mode }))
    expect(answer.results.map(({ ok }) => ok)).toEqual([true, false, true])
    expect([answer.affected, records.tasks]).toEqual([[], [a]])
  }
})

test('a dry run shows its changes and makes none', async () => {
  const { answer, records } = await apply(envelope(update('a', 1, { title: 'x' }), { mode: 'dryRun' }))
  expect(answer).toMatchObject({
    ok: true,
    dryRun: true,
    changes: [{ list: 'tasks', id: 'a', before: a, after: { title: 'x', revision: 2 } }],
  })
  expect(records.tasks).toEqual([a])
})

test('a moved base is refused if exact, and otherwise left to the preconditions', async () => {
  const sent = (exact: boolean) =>
    envelope(update('a', 1, { title: 'x' }), { target: { ref: 'main', version: 'old', exact } })
  expect(refusalsOf(await answerTo(sent(true), { version: 'new' }))).toMatchObject([
    { code: 'base-moved', data: { version: 'new' } },
  ])
  expect(await answerTo(sent(false), { version: 'new' })).toMatchObject({
    ok: true,
    target: { moved: true, compared: true },
  })
})

test('a bare batch or command needs no precondition, but one that is given holds', async () => {
  const bare = { kind: 'task.update', id: 'a', patch: { title: 'x' } }
  for (const sent of [bare, [bare]]) expect(await answerTo(sent)).toSatisfy((answer) => answer.ok && !answer.operation)
  expect(codesOf(await answerTo({ ...bare, expectedRevision: 7 }))).toEqual(['revision-conflict'])
  expect((await apply(bare, { dryRun: true })).records.tasks).toEqual([a])
})

test.each([
  [{ kind: 'task.update', id: 'a', patch: {} }, 'precondition-missing', '/expectedRevision'],
  [{ kind: 'task.delete', id: 'a' }, 'precondition-missing', '/expectedRevision'],
  [{ kind: 'task.finish', id: 'a' }, 'precondition-missing', '/expectedRevision'],
  [{ kind: 'task.claim', id: 'a' }, 'precondition-missing', '/kind'],
  [{ kind: 'task.create', record: { title: 'x' } }, 'precondition-missing', '/id'],
  [
    { kind: 'task.upsert', id: 'a', expectedRevision: null, record: { title: 'x' } },
    'revision-conflict',
    '/expectedRevision',
  ],
  [
    { kind: 'task.upsert', id: 'b', expectedRevision: 1, record: { title: 'x' } },
    'precondition-target',
    '/expectedRevision',
  ],
  [
    { kind: 'task.upsert', id: 'b', expectedRevision: 0, record: { title: 'x' } },
    'precondition-target',
    '/expectedRevision',
  ],
  [create('a'), 'id-duplicate', '/id'],
  [update('b', 1, {}), 'record-missing', '/id'],
  [update('a', 1, { status: 'done' }), 'member-unknown', '/patch/status'],
  [create('b', { status: 'done' }), 'member-unknown', '/record/status'],
  [update('a', 1, { revision: 9 }), 'member-unknown', '/patch/revision'],
  [update('a', 1, { titel: null }), 'member-unknown', '/patch/titel'],
  [update('a', 1, { title: null }), 'schema-invalid', '/patch/title'],
  [create('b', { dependsOn: ['a', 'c'] }), 'ref-missing', '/record/dependsOn/1'],
  [update('a', 1, { dependsOn: ['a'] }), 'tasks:dependency-cycle', '/patch/dependsOn'],
  [create('b\n'), 'schema-invalid', '/id'],
  [{}, 'kind-unknown', '/kind'],
])('%j is refused as %s at %s', async (command, code, pointer) => {
  expect(refusalsOf(await answerTo(envelope(command)))).toMatchObject([{ code, pointer }])
})

test('references are checked at the end of a batch, so its order is free', async () => {
  expect(await answerTo(envelope([create('c', { parent: 'd' }), create('d')]))).toMatchObject({ ok: true })
  const { results } = await answerTo(envelope([create('c', { parent: 'a' }), remove('a', 1)]))
  expect(results).toMatchObject([
    { ok: true },
    { refusals: [{ code: 'record-in-use', record: { id: 'c', pointer: '/parent' } }] },
  ])
})

test('a patch leaves a stored 0 alone, though the default is 2', async () => {
  expect((await apply(envelope(update('a', 1, { title: 'x' })))).records.tasks).toEqual([
    { ...a, title: 'x', revision: 2 },
  ])
})

test('an upsert keeps managed fields', async () => {
  const upsert = { kind: 'task.upsert', id: 'a', expectedRevision: 2, record: { title: 'x' } }
  const { records } = await apply(envelope([{ kind: 'task.finish', id: 'a', expectedRevision: 1 }, upsert]))
  expect(records.tasks).toMatchObject([{ status: 'done', priority: 2, revision: 3 }])
})

test.each([
  { kind: 'task.updat', id: 'a', expectedRevision: 1, patch: {} },
  { knid: 'task.update', id: 'a', expectedRevision: 1, patch: {} },
  { kind: 'task.update', id: 'a', expectedRevison: 1, patch: {} },
  { kind: 'task.update', id: 'a', expected_revision: 1, patch: {} },
  { kind: 'task.update', id: 'a', expectedRevision: '1', patch: {} },
  { kind: 'task.update', id: 'a', expectedRevision: 1, patch: '{"title":"x"}' },
  update('a', 1, { titel: 'x' }),
  update('a', 1, { priority: '3' }),
  update('a', 1, { pinned: 'false' }),
  update('a', 1, { labels: 'bug' }),
  { kind: 'task.create', id: 'b', record: { titel: 'x' } },
])('one slip gets one refusal, whose fix makes the command pass: %j', async (command) => {
  const [refusal, ...others] = refusalsOf(await answerTo(envelope(command)))
  expect(others).toEqual([])
  expect(await answerTo(envelope(applyPatch(command, refusal.fix.patch)))).toMatchObject({ ok: true })
})

test.each([
  ['a patch that would not remove the refusal', update('a', 1, { priority: '9' })],
  ['an empty string for a number', update('a', 1, { offset: '' })],
  ['a move onto a member that is given', update('a', 1, { titel: 'x', title: 'y' })],
])('no fix is offered for %s', async (_, command) => {
  expect(refusalsOf(await answerTo(envelope(command)))).toEqual([
    expect.not.objectContaining({ fix: expect.anything() }),
  ])
})

test('no fix writes a precondition, or makes a write of an unclear mode', async () => {
  for (const command of [update('a', 5, {}), { kind: 'task.delete', id: 'a' }]) {
    expect(refusalsOf(await answerTo(envelope(command)))[0].fix).toEqual({ read: [{ list: 'tasks', id: 'a' }] })
  }
  expect((await answerTo(envelope(create('b'), { mode: 'aply' }))).refusals[0].fix).toBeUndefined()
  expect((await answerTo(envelope(create('b'), { mode: 'dry-run' }))).refusals[0].fix).toEqual({
    patch: [{ op: 'replace', path: '/mode', value: 'dryRun' }],
  })
})

test('a batch just under the limits is taken, and one over them is too-large', async () => {
  const many = (count: number) => envelope(Array.from({ length: count }, (_, n) => create(`t${n}`, { parent: 'a' })))
  expect((await answerTo(many(10_000))).affected).toHaveLength(10_000)
  expect(codesOf(await answerTo(many(10_001)))).toEqual(['too-large'])
  const long = (bytes: number) => envelope(create('b', { description: 'x'.repeat(bytes) }))
  expect((await answerTo(long(8 * 1024 * 1024 - 400))).ok).toBe(true)
  expect(codesOf(await answerTo(long(8 * 1024 * 1024)))).toEqual(['too-large'])
})

test('every code is lower-kebab, and has a rule', () => {
  for (const [code, { rule }] of Object.entries(codes)) {
    expect(code).toMatch(/^[a-z][a-z0-9]*(-[a-z0-9]+)*$/)
    expect(rule).not.toBe('')
  }
})

test('a chain of 10,000 dependencies is checked in one walk, and closing it is blamed on the command that did', async () => {
  const chain = Array.from({ length: 9999 }, (_, n) => create(`t${n}`, { dependsOn: [n === 0 ? 'a' : `t${n - 1}`] }))
  expect((await answerTo(envelope(chain))).ok).toBe(true)
  const { results } = await answerTo(envelope([...chain.slice(0, 30), update('a', 1, { dependsOn: ['t29'] })]))
  expect(results.filter(({ ok }) => !ok).map(({ index }) => index)).toEqual([30])
})

test.each([
  ['member-unknown', Object.fromEntries(Array.from({ length: 50_000 }, (_, n) => [`k${n}`, 1]))],
  ['schema-invalid', { labels: Array.from({ length: 50_000 }, (_, n) => n) }],
  ['ref-missing', { dependsOn: Array.from({ length: 20_000 }, (_, n) => `no${n}`) }],
])('a command with many thousands of faults gets the first twenty: %s', async (code, record) => {
  expect(codesOf(await answerTo(envelope(create('b', record))))).toEqual(Array(20).fill(code))
})
