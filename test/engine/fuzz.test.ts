import fc from 'fast-check'
import { expect, test } from 'vitest'
import house from '../../examples/house/app.ts'
import tasks from '../../examples/tasks/app.ts'
import { actionTableOf } from '../../src/engine/catalogue.ts'
import { parsePins } from '../../src/output/pins.ts'
import { create, envelope, open, update } from '../support/operations.ts'
import { stores } from '../support/stores.ts'

const names = [
  '__proto__',
  'constructor',
  'kind',
  'id',
  'in',
  'gt',
  'contains',
  'parent',
  'dependsOn',
  'title',
  'a:b',
  '',
  '~/',
]
const cursor = fc
  .array(fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.constantFrom('id', '-priority', 2 ** 40, 'a\0')), { maxLength: 3 })
  .chain((place) => fc.constantFrom(place, place[0] ?? 0))
const { junk } = fc.letrec((tie) => ({
  junk: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom(
      null,
      true,
      0,
      -1,
      1.5,
      2 ** 31,
      2 ** 53 - 1,
      1e300,
      '',
      'a',
      'a\0',
      '\ud800',
      'x'.repeat(5000),
      'task.update',
      'tasks',
      ...names,
    ),
    cursor.map((place) => Buffer.from(JSON.stringify(place)).toString('base64url')),
    fc.array(tie('junk'), { maxLength: 2 }),
    fc.array(fc.tuple(fc.constantFrom(...names), tie('junk')), { maxLength: 2 }).map(Object.fromEntries),
  ),
}))

/** Every place in a value, and a new member beside each. */
const placesIn = (value, path = []) =>
  value && typeof value === 'object'
    ? [
        path,
        [...path, Array.isArray(value) ? value.length : 'constructor'],
        ...Object.entries(value).flatMap(([key, item]) => placesIn(item, [...path, key])),
      ]
    : [path]

function spoil(value, [step, ...rest], bad) {
  if (step === undefined) return bad
  return Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [step]: spoil(value[step], rest, bad) })
}

const spoilt = (sound: object) =>
  fc.tuple(fc.constantFrom(...placesIn(sound)), junk).map(([path, bad]) => spoil(sound, path, bad))
const framing = { operationId: 'fuzzing-1', mode: 'dryRun', intent: 'x', person: 'ann', agent: { name: 'bot' } }
const target = { ref: 'main', version: '0'.repeat(64), exact: false }
const paged = { limit: 2, cursor: undefined }
const inputs = {
  apply: {
    body: envelope([create('n', { parent: 'a', labels: ['x'] }), update('a', 1, { dependsOn: ['b'] })], {
      mode: 'propose',
      target,
      operationId: 'fuzzing-0',
    }),
  },
  'task.label': { commands: [{ id: 'a', label: 'x' }], ...framing, target },
  'task.upsert': { commands: [{ id: 'a', expectedRevision: 1, record: { title: 'x' } }], mode: 'dryRun' },
  'task.list': {
    where: { id: { gte: 'a' }, assignee: { in: ['a'] }, priority: { lt: 3 } },
    order: 'id',
    search: 'a',
    fields: ['title'],
    ...paged,
  },
  'task.show': { id: 'a' },
  'task.ready': { limit: 1 },
  log: { record: 'a', person: 'ann', agent: 'bot', session: 's', ...paged },
  diff: { tx: 1, ...paged },
  history: { collection: 'tasks', id: 'a', ...paged },
  'operation.show': { id: 'a', person: 'ann' },
  undo: { operation: 'x', ofPerson: 'ann', ...framing },
  'proposal.list': { status: 'open', ...paged },
  'proposal.reject': { id: 'a', reason: 'x' },
  'proposal.load': { body: { format: 'waybill-proposal/1' } },
  'token.list': paged,
  'effect.list': paged,
  erase: { collection: 'tasks', id: 'z', dryRun: true },
}

test.each(stores.slice(0, 2))(
  'on $name, spoilt input to any action is answered with a code, and never internal',
  async ({ location }) => {
    const { host, must, faults } = await open(tasks, { store: await location() })
    await must([create('a'), create('b')])
    const calls = fc.oneof(
      ...Object.entries(inputs).map(([action, sound]) => spoilt(sound).map((input) => [action, input])),
    )
    await fc.assert(
      fc.asyncProperty(calls, async ([action, input]) => {
        const outcome = await host.call(
          action,
          action === 'apply' && input?.body?.operationId === 'fuzzing-0'
            ? spoil(input, ['body', 'operationId'], crypto.randomUUID())
            : input,
        )
        expect([outcome.ok || outcome.error.exit_code < 3, faults]).toEqual([true, []])
      }),
      { numRuns: 2500 },
    )
    expect(Object.keys(inputs).filter((name) => !actionTableOf(tasks['~model']).actions.has(name))).toEqual([])
  },
)

test('a spoilt import file is answered with a code, and never internal', async () => {
  const opened = await open(house)
  const wall = {
    id: 'w',
    revision: 1,
    category: 'wall',
    name: 'w',
    profile: [
      [0, 0],
      [1, 1],
    ],
  }
  const noise = fc.string({ unit: fc.constantFrom(...'{}[]",\\\n') })
  await fc.assert(
    fc.asyncProperty(spoilt([wall]), fc.nat(80), fc.oneof(fc.constant(''), noise), async (records, at, inserted) => {
      const text = JSON.stringify(records)
      const outcome = await opened.import('elements', text.slice(0, at) + inserted + text.slice(at), {
        dryRun: false,
        chunk: 7,
      })
      expect([outcome.ok || outcome.error.exit_code, opened.faults]).toEqual([outcome.ok || 1, []])
    }),
    { numRuns: 400 },
  )
})

test('any text is a pin or a usage error', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'a.=,19 -') }), (text) => {
      try {
        for (const { version } of parsePins([text])) expect(version).toBeGreaterThanOrEqual(0)
      } catch (error) {
        expect(error.code).toBe('usage')
      }
    }),
  )
})
