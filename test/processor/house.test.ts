import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { applyInMemory, refusalsOf } from 'waybill'
import house from '../../examples/house/app.ts'
import { codesOf, envelope, open } from '../support/operations.ts'

const file = readFileSync(new URL('../../examples/house/elements.jsonl', import.meta.url), 'utf8')
const elements = file
  .trim()
  .split('\n')
  .map((line) => ({ ...JSON.parse(line), revision: 1 }))
const version = '7d1e9f3b2c4a6e8d0f1b3c5e7a9d2f4b6c8e0a1d3f5b7c9e2a4d6f8b0c1e3a5d'
const digest = '9d758d99b3b57f8ccc7227500f08316cf564dbfef9916a2bb14c63c0d8caa9e3'
const change = (id: string, patch: object, expectedRevision = 1) => ({ kind: 'update', id, expectedRevision, patch })

/** The example of OpenEik Part XVII, section 2. */
const renaming = {
  by: { agent: { name: 'an-agent', session: 's-41c2', version: '2.1' }, app: 'an-app 1.0', person: 'u-7f3c' },
  commands: [change('wall-west', { name: 'West wall (render)' })],
  format: 'openeik-envelope/0.1',
  intent: 'Name the west wall by its finish, as the client asked',
  mode: 'apply',
  operationId: '0b6f6a4e-2c1d-4f7e-9a51-3d2b8c7e1f00',
  target: { ref: 'main', version },
}

test("OpenEik's example gives its digest and its answer, in any key order", async () => {
  for (const sent of [renaming, Object.fromEntries(Object.entries(renaming).reverse())]) {
    const { answer } = await applyInMemory(house, { elements }, sent, { version })
    expect(answer).toMatchObject({
      ok: true,
      mode: 'apply',
      dryRun: false,
      affected: ['wall-west'],
      operation: { digest, id: renaming.operationId, kept: false },
      results: [
        { index: 0, kind: 'update', ok: true, result: { id: 'wall-west', name: 'West wall (render)', revision: 2 } },
      ],
      target: { base: version, compared: true, moved: false, ref: 'main', version },
      verify: { filter: { elementIds: ['wall-west'] } },
    })
  }
})

test('with no log a second try is told from the first by its precondition, and the records given are not changed', async () => {
  const given = structuredClone(elements)
  const first = await applyInMemory(house, { elements: given }, renaming)
  expect(given).toEqual(elements)
  expect(first.answer.target).toMatchObject({ compared: false, moved: false })
  expect(codesOf((await applyInMemory(house, first.records, renaming)).answer)).toEqual(['revision-conflict'])
})

test('with no log, propose is mode-not-implemented', async () => {
  const { answer } = await applyInMemory(house, { elements }, { ...renaming, mode: 'propose' })
  expect(answer).toMatchObject({ dryRun: true, results: [], refusals: [{ code: 'mode-not-implemented' }] })
})

describe.each([
  ['in memory', async (sent: object) => (await applyInMemory(house, { elements }, sent)).answer],
  [
    'on a store',
    async (sent: object) => {
      const store = await open(house)
      await store.import('elements', file)
      return store.host.apply(sent)
    },
  ],
])('%s', (_, apply) => {
  test.each(['dryRun', 'apply'])("%s gives the three refusals of OpenEik's section 10.2", async (mode) => {
    const commands = [
      change('wall-south', { name: 'South' }, 0),
      change('wall-east', {
        profile: [
          [0, 0],
          [0, 0],
        ],
      }),
      change('window-south', { along: 10_500 }),
    ]
    const answer = await apply(envelope(commands, { mode }))
    expect(refusalsOf(answer)).toEqual([
      {
        code: 'revision-conflict',
        data: { current: 1, expected: 0 },
        fix: { read: [{ id: 'wall-south', list: 'elements' }] },
        message: 'Revision conflict: expected 0, current 1. Read and retry.',
        pointer: '/expectedRevision',
        rule: 'V.3.1',
      },
      expect.objectContaining({
        code: 'profile-short',
        message: 'A wall or beam requires two distinct endpoints.',
        pointer: '/patch/profile',
        rule: 'II.6.1.2',
      }),
      {
        code: 'opening-fit',
        message: 'Opening must fit within its host wall: it reaches 11250 mm along a wall 10000 mm long.',
        pointer: '/patch/along',
        record: { id: 'window-south', list: 'elements', pointer: '/along' },
        rule: 'II.6.1.5',
      },
    ])
    expect(answer.results[0]).toMatchObject({
      error: 'Command 0 (update wall-south): Revision conflict: expected 0, current 1. Read and retry.',
    })
  })

  test('a finding on a neighbour is blamed on the command after which it appeared', async () => {
    const commands = [
      change('wall-west', { name: 'a' }),
      change('wall-south', {
        profile: [
          [0, 0],
          [2000, 0],
        ],
      }),
      change('wall-east', { name: 'b' }),
    ]
    const { results } = await apply(envelope(commands))
    expect(results.map(({ ok }) => ok)).toEqual([true, false, true])
    expect(results[1]).toMatchObject({
      refusals: [{ code: 'opening-fit', pointer: '', record: { id: 'window-south' } }],
    })
  })

  test('a rule may be broken in the middle of a batch that mends it', async () => {
    const commands = [
      change('wall-south', {
        profile: [
          [0, 0],
          [2000, 0],
        ],
      }),
      change('window-south', { along: 1000 }),
    ]
    expect(await apply(envelope(commands))).toMatchObject({ ok: true })
  })

  test("a hosted create gives its host's revision", async () => {
    const window = {
      kind: 'create',
      id: 'w',
      record: { category: 'window', name: 'w', host: 'wall-west', along: 1000, width: 500 },
    }
    expect(refusalsOf(await apply(envelope(window)))).toMatchObject([
      { code: 'precondition-missing', pointer: '/expectedHostRevision' },
    ])
    expect(codesOf(await apply(envelope({ ...window, expectedHostRevision: 2 })))).toEqual(['revision-conflict'])
    expect(await apply(envelope({ ...window, expectedHostRevision: 1 }))).toMatchObject({ ok: true })
  })

  test("a member of the union's other alternative is unknown", async () => {
    expect(refusalsOf(await apply(envelope(change('wall-west', { width: 3 }))))).toMatchObject([
      { code: 'member-unknown', pointer: '/patch/width' },
    ])
  })
})

test('a finding that was there before is reported apart and blocks nothing', async () => {
  const broken = elements.map((each) => (each.id === 'window-south' ? { ...each, along: 20_000 } : each))
  const { answer } = await applyInMemory(house, { elements: broken }, envelope(change('wall-south', { name: 'a' })))
  expect(answer).toMatchObject({ ok: true, existing: [{ code: 'opening-fit', record: { id: 'window-south' } }] })
})
