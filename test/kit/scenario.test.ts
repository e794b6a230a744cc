import { spawnSync } from 'node:child_process'
import { describe, expect, test } from 'vitest'
import { defineApp, defineCollection, defineCommand, defineEffect, defineTable } from 'waybill'
import { given } from 'waybill/testing'
import * as z from 'zod'
import tasks from '../../examples/tasks/app.ts'
import { root } from '../support/process.ts'

const notes = defineCollection({
  name: 'notes',
  subject: 'note',
  schema: z.object({ text: z.string(), owner: z.string() }),
  timestamps: true,
  scope: (caller) => ({ owner: caller.person }),
})
const mail = defineEffect({ name: 'mail', description: 'Mail.', schema: z.object({ id: z.string() }), run() {} })
const send = defineCommand({
  kind: 'note.send',
  description: 'Send a note.',
  on: notes,
  run({ record, emit, newId, now }) {
    if (record.text === '') throw new RangeError('Nothing to send')
    emit(mail, { id: newId('mail') })
    return { sentAt: now }
  },
})
const office = defineApp({ name: 'office', version: '1.0.0', collections: [notes], commands: [send], effects: [mail] })

const rows = defineTable({ name: 'rows', subject: 'row', table: 'rows', key: 'id', schema: z.object({}) })
const legacy = defineApp({ name: 'legacy', version: '1.0.0', collections: [rows] })

const two = given(tasks, {
  tasks: [
    { id: 'a', title: 'A' },
    { id: 'b', title: 'B', parent: 'a', revision: 7 },
  ],
})
const finish = (id, expectedRevision) => ({ kind: 'task.finish', id, expectedRevision })
const note = { id: 'n', text: 'Hello', owner: 'tester' }
const sendNote = { kind: 'note.send', id: 'n', expectedRevision: 1 }

test('given records get their defaults and a revision, and are never changed', async () => {
  const { records } = await two
    .when(finish('b', 7))
    .expect({ changes: { tasks: { b: { status: 'done', revision: 8 } } } })
  expect(records.tasks[0]).toEqual({
    id: 'a',
    revision: 1,
    title: 'A',
    status: 'open',
    priority: 2,
    labels: [],
    dependsOn: [],
  })
  await two.when(finish('a', 1)).expectRefusal('open-subtask', { data: { id: 'b' } })
  await given(tasks, records)
    .when(finish('a', 1))
    .expect({ changes: { tasks: { a: { status: 'done' } } } })
})

test('a kind with an inherent precondition runs, as the given caller', async () => {
  const claim = { kind: 'task.claim', id: 'a' }
  await two.when(claim).expect({ changes: { tasks: { a: { assignee: 'tester' } } } })
  await two
    .as({ agent: { name: 'bot' } })
    .when(claim)
    .expect({ changes: { tasks: { a: { assignee: 'bot' } } } })
  await two.when(claim, claim).expectRefusal('tasks:already-claimed')
})

test('generated ids count up, and pass over those that were given', async () => {
  const create = { kind: 'task.create', record: { title: 'New' } }
  await given(tasks, { tasks: [{ id: 'task:2', title: 'Old' }] })
    .when(create, create)
    .expect({ changes: { tasks: { 'task:1': { title: 'New' }, 'task:3': { title: 'New' } } } })
})

test('the clock is fixed, and can be set', async () => {
  const one = given(office, { notes: [note] })
  await one.when(sendNote).expect({
    changes: {},
    events: [{ name: 'mail', data: { id: 'mail:1' } }],
    result: { sentAt: '2030-01-01T00:00:00Z' },
  })
  await one
    .at(new Date('2031-02-03T04:05:06.789Z'))
    .when({ kind: 'note.update', id: 'n', expectedRevision: 1, patch: { text: 'Bye' } })
    .expect({ changes: { notes: { n: { text: 'Bye', updatedAt: '2031-02-03T04:05:06Z' } } } })
})

test('preconditions, references, rules, scopes and the policy all hold', async () => {
  const remove = (id, expectedRevision) => ({ kind: 'task.delete', id, expectedRevision })
  await two.when(finish('b', undefined)).expectRefusal('precondition-missing')
  await two.when(finish('b', 6)).expectRefusal('revision-conflict', { pointer: '/expectedRevision' })
  await two.when(remove('a', 1)).expectRefusal('record-in-use')
  await two
    .when({ kind: 'task.update', id: 'a', expectedRevision: 1, patch: { dependsOn: ['a'] } })
    .expectRefusal('dependency-cycle')
  await two.when(remove('b', 7)).expect({ changes: { tasks: { b: null } } })
  await two.as({ client: 'mcp' }).when(remove('b', 7)).expectRefusal('mode-not-allowed')
  await given(office, { notes: [note] })
    .as({ person: 'bo' })
    .when(sendNote)
    .expectRefusal('record-missing')
})

describe('an expectation that is not met says how', () => {
  const finishB = two.when(finish('b', 7))
  const finishA = two.when(finish('a', 1))
  const sending = given(office, { notes: [note] }).when(sendNote)
  const changes = (records) => () => finishB.expect({ changes: { tasks: records } })

  test.each(
    [
      [changes({ b: { status: 'open' } }), 'tasks "b", status: expected "open", got "done"'],
      [changes({ b: { status: 'done', title: undefined } }), 'tasks "b", title: expected nothing, got "B"'],
      [changes({ b: {} }), 'tasks "b", status: went from "open" to "done", which was not expected'],
      [changes({}), 'tasks "b": updated with status "done", which was not expected'],
      [changes({ b: null }), 'tasks "b": updated with status "done", but expected a delete'],
      [changes({ b: { status: 'done' }, a: {} }), 'tasks "a": expected a change, but there was none'],
      [() => finishB.expect({ change: {} }), 'change: only changes, events and result can be expected'],
      [() => sending.expect({ events: [] }), 'events: expected [], got [{"name":"mail","data":{"id":"mail:1"}}]'],
      [() => sending.expect({ result: null }), 'result: expected null, got {"sentAt":"2030-01-01T00:00:00Z"}'],
      [() => finishA.expect(), 'was refused:\n  tasks:open-subtask: Finish its subtasks first. {"id":"b"}'],
      [() => finishB.expectRefusal('open-subtask'), 'was accepted:\n  tasks "b": updated with status "done"'],
      [() => sending.expectRefusal('open-subtask'), 'was accepted:\n  Nothing changed.'],
      [() => finishA.expectRefusal('subtask'), 'Expected the refusal subtask, but got:\n  tasks:open-subtask'],
      [() => finishA.expectRefusal('open-subtask', { data: { id: 'c' } }), 'data: expected {"id":"c"}, got {"id":"b"}'],
    ].map(([attempt, message]) => ({ attempt, message })),
  )('$message', async ({ attempt, message }) => {
    await expect(attempt()).rejects.toMatchObject({ name: 'AssertionError', message: expect.stringContaining(message) })
  })
})

test("a handler's fault reaches the test unmasked", async () => {
  const attempt = given(office, { notes: [{ ...note, text: '' }] }).when(sendNote)
  await expect(attempt.expectRefusal('internal')).rejects.toThrow(new RangeError('Nothing to send'))
})

test.each([
  { scenario: given(office, { notes: [{ ...note, text: 1 }] }), message: 'The given note "n" is wrong.' },
  { scenario: given(office, { notes: [note, note] }), message: 'an id of its own' },
  { scenario: given(office, { memos: [] }), message: 'There is no collection "memos"' },
  { scenario: given(legacy, { rows: [{ id: '1' }] }), message: 'Test it with openApp' },
  { scenario: given(office).at('soon'), message: '"soon" is not a time' },
])('a scenario that cannot be run is refused: $message', async ({ scenario, message }) => {
  await expect(scenario.when(sendNote).expectRefusal('record-missing')).rejects.toThrow(message)
})

test('records, commands and changes are typed from the application', () => {
  const { status, stdout } = spawnSync('npx', ['tsc', '-p', 'test/kit'], { cwd: root, encoding: 'utf8' })
  expect([stdout, status]).toEqual(['', 0])
})

test('a failure names the scope that hides a given record, and only such a record', async () => {
  const scenario = given(defineApp({ name: 'notes', version: '1.0.0', collections: [notes] }), {
    notes: [{ ...note, owner: 'ada' }],
  })
  const remove = (id: string) => scenario.when({ kind: 'note.delete', id, expectedRevision: 1 })
  const cause = 'the scope of notes hides it from "tester"'
  await expect(remove('n').expect()).rejects.toThrow(cause)
  await expect(remove('n').expectRefusal('revision-conflict')).rejects.toThrow(cause)
  await expect(remove('other').expect()).rejects.not.toThrow('scope')
})
