import { randomUUID } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { applyPatch, envelopeFormat, refusalsOf } from 'waybill'
import { pageBytes } from '../../src/surfaces/mcp/pages.ts'
import app from './app.ts'
import { ann, connect, serviceOf } from './in-process.ts'

const service = await serviceOf(app)
const { call, write } = await connect(service)
type Envelope = Awaited<ReturnType<typeof call>>
const resultOf = (envelope: Envelope) => envelope.data.results?.[0].result ?? envelope.data
const refusalOf = (envelope: Envelope): Envelope => refusalsOf(envelope.data.answer)[0]
const newest = async () => (await call('log', { limit: 1 })).data.items[0]?.tx

async function task(record: object = {}) {
  const { id } = resultOf(await write('task_create', { record: { title: 'x', assignee: 'bo', ...record } }))
  return { id, expectedRevision: 1 }
}

/** Sends arguments that are refused, and then the same with the refusal's patch. */
async function mended(name: string, given: object) {
  const sent = { operationId: randomUUID(), ...given }
  const before = await newest()
  const refused = await call(name, sent)
  const { code, pointer, fix } = refusalOf(refused)
  expect(await newest()).toBe(before)
  expect(refused.data.unmet_clauses[0].fix).toContain(JSON.stringify(fix.patch))
  return { code, pointer, after: await call(name, applyPatch(sent, fix.patch) as object) }
}

describe('a string', () => {
  test('is decoded where the schema takes none, with a warning', async () => {
    const { id } = await task()
    const done = await write('task_update', { id, expectedRevision: '1', patch: '{"title":"3","pinned":"false"}' })
    expect(resultOf(done)).toMatchObject({ title: '3', pinned: false })
    expect(done.warnings).toMatchObject([
      { rule_name: 'string-decoded', message: expect.stringContaining('/patch/pinned') },
    ])
  })

  test('is decoded in the commands of `apply`, and gives the digest of the plain call', async () => {
    const sent = { operationId: randomUUID() }
    const commands = JSON.stringify([{ kind: 'task.create', record: { title: 'x', priority: '1' } }])
    expect((await call('apply', { ...sent, commands })).ok).toBe(true)
    const again = await call('task_create', { ...sent, record: { title: 'x', priority: 1 } })
    expect(again.data.operation.repeated).toBe(true)
  })

  test('that is empty never becomes a number or a precondition', async () => {
    const { id } = await task()
    expect(refusalOf(await write('task_update', { id, expectedRevision: 1, patch: { offset: '' } })).pointer).toBe(
      '/patch/offset',
    )
    for (const expectedRevision of ['', null]) {
      expect(refusalOf(await write('task_finish', { id, expectedRevision })).pointer).toBe('/expectedRevision')
    }
    expect(
      refusalOf(await write('task_upsert', { id: 'new', expectedRevision: '', record: { title: 'x' } })).pointer,
    ).toBe('/expectedRevision')
  })
})

describe.each([null, ''])('%j for an optional argument', (blank) => {
  test('is absent in a read', async () => {
    const blanks = ['cursor', 'limit', 'where', 'order', 'fields', 'search', 'formatVersion'].map((key) => [key, blank])
    expect(await call('task_list', Object.fromEntries(blanks))).toMatchObject({
      format: 'task.summary_list',
      data: (await call('task_list')).data,
    })
  })

  test('is absent in a write, and leaves the digest alone', async () => {
    const sent = { operationId: randomUUID(), record: { title: 'x' } }
    expect(
      (
        await call('task_create', {
          ...sent,
          id: blank,
          mode: blank,
          intent: blank,
          record: { title: 'x', parent: null },
        })
      ).ok,
    ).toBe(true)
    expect((await call('task_create', sent)).data.operation.repeated).toBe(true)
    const commands = [{ kind: 'task.create', id: blank, record: sent.record }]
    const applied = await call('apply', { operationId: sent.operationId, commands, target: blank, mode: blank })
    expect(applied.data.operation.repeated).toBe(true)
  })

  test("is absent where it belongs to a union's other form", async () => {
    const circle = { shape: 'circle', centre: { x: 0, y: 0 }, radius: 1 }
    expect(resultOf(await write('echo_union', { ...circle, from: blank, to: blank }))).toEqual(circle)
  })
})

test('null stays where the schema gives it a meaning', async () => {
  expect(resultOf(await write('echo_open', { note: null, other: null }))).toEqual({ note: null, other: null })
  const place = await write('place_create', { record: { name: '', extra: { id: null } } })
  expect(resultOf(place)).toMatchObject({ name: '', extra: { id: null } })
  expect((await write('task_upsert', { id: 'fresh', expectedRevision: null, record: { title: 'x' } })).ok).toBe(true)
})

describe('a patch', () => {
  test('with null is refused, and its fix leaves the field alone', async () => {
    const patch = { title: 'y', assignee: null, priority: null }
    const { code, pointer, after } = await mended('task_update', { ...(await task()), patch })
    expect([code, pointer]).toEqual(['schema-invalid', '/patch/assignee'])
    expect(resultOf(after)).toMatchObject({ title: 'y', assignee: 'bo' })
  })

  test('with null is refused however it is wrapped', async () => {
    const record = { name: 'x', address: { street: 'y', floor: 2 } }
    const update = {
      kind: 'place.update',
      id: resultOf(await write('place_create', { record })).id,
      expectedRevision: 1,
    }
    const nested = { ...update, patch: { address: { floor: null } } }
    const whole = { format: envelopeFormat, mode: 'apply', by: { person: 'ann' }, commands: [nested] }
    for (const [name, sent, at] of [
      ['place_update', { ...update, patch: { address: '{"floor":null}' } }, ''],
      ['place_update', { ...update, patch: '{"address":{"floor":null}}' }, ''],
      ['apply', { commands: JSON.stringify([nested]) }, '/commands/0'],
      ['apply', whole, '/commands/0'],
      ['apply', { commands: [{ kind: 'echo.group', commands: [nested] }] }, '/commands/0/commands/0'],
      ['echo_group', { commands: [nested] }, '/commands/0'],
    ] as const) {
      const { pointer, after } = await mended(name, { ...sent, mode: 'dryRun' })
      expect([pointer, after.ok]).toEqual([`${at}/patch/address/floor`, true])
    }
  })

  test('removes what `clear` names, as null does on other surfaces', async () => {
    const [operationId, command] = [randomUUID(), await task()]
    expect(resultOf(await call('task_update', { operationId, ...command, clear: ['assignee'] }))).not.toHaveProperty(
      'assignee',
    )
    const again = await service.call(
      'task.update',
      { operationId, commands: [{ ...command, patch: { assignee: null } }] },
      ann,
    )
    expect(again).toMatchObject({ data: { operation: { repeated: true } } })
  })

  test('removes a field inside an object, through `apply` too', async () => {
    const { id } = resultOf(await write('place_create', { record: { name: 'x', address: { street: 'y', floor: 2 } } }))
    const commands = [{ kind: 'place.update', id, expectedRevision: 1, patch: { name: 'z' }, clear: ['address.floor'] }]
    expect(resultOf(await write('apply', { commands }))).toEqual({
      id,
      revision: 2,
      name: 'z',
      address: { street: 'y' },
    })
  })

  test('cannot set and clear one field, or clear one that is required', async () => {
    const command = await task()
    expect(
      refusalOf(await write('task_update', { ...command, patch: { assignee: 'cy' }, clear: ['assignee'] })).pointer,
    ).toBe('/clear/0')
    expect(refusalOf(await write('task_update', { ...command, clear: ['assignee', 'title'] })).pointer).toBe('/clear/1')
  })
})

describe('the patch in a refusal holds against the arguments as they were sent', () => {
  test.each([
    ['a slip inside a string', { patch: '{"titel":"y"}' }, '/patch/titel'],
    ['a slip in clear', { clear: ['asignee'] }, '/clear/0'],
    ['one name for clear', { clear: 'assignee' }, '/clear'],
    ['a slip in an argument', { patch: {}, intnet: 'Why.' }, '/intnet'],
  ])('%s', async (_, sent, expected) => {
    const { pointer, after } = await mended('task_update', { ...(await task()), ...sent })
    expect([pointer, after.ok]).toEqual([expected, true])
  })

  test('a change that is held for review, where no mode was sent', async () => {
    const { code, after } = await mended('task_delete', await task())
    expect([code, after.data.mode]).toEqual(['mode-not-allowed', 'propose'])
  })

  test('a command of `apply`, from that command', async () => {
    const command = { kind: 'task.create', record: '{"titel":"x"}' }
    const refused = await write('apply', { commands: [{ kind: 'task.create', record: { title: 'x' } }, command] })
    const { pointer, fix } = refusalOf(refused)
    expect(pointer).toBe('/record/titel')
    expect(applyPatch(command, fix.patch)).toEqual({ kind: 'task.create', record: { title: 'x' } })
  })

  test('a read', async () => {
    const sent = { where: '{"staus":"open"}' }
    const [{ fix }] = (await call('task_list', sent)).data.metadata.refusals
    expect(applyPatch(sent, fix.patch)).toEqual({ where: { status: 'open' } })
  })
})

describe('a slip for a dry run', () => {
  const tools = {
    task_create: { record: { title: 'x' } },
    echo_open: {},
    echo_clash: { command: { mode: 'car' } },
    apply: { commands: [{ kind: 'task.create', record: { title: 'x' } }] },
  }
  const slips = [
    { dry_run: true },
    { dryRun: 'true' },
    { 'Dry-Run': true },
    { preview: true },
    { Mode: 'dryRun' },
    { mode: 'dry_run' },
  ]

  test.each(slips)('%j writes nothing, and its fix is a dry run', async (slip) => {
    for (const [name, sent] of Object.entries(tools)) {
      expect((await mended(name, { ...sent, ...slip })).after.data).toMatchObject({ ok: true, dryRun: true })
    }
  })

  test('undoes nothing', async () => {
    const operation = (await write('task_finish', await task())).data.operation.id
    expect((await mended('undo', { operation, dry_run: true })).after.data.dryRun).toBe(true)
  })

  test('is refused inside a command of `apply`, even one that takes any member', async () => {
    const before = await newest()
    for (const slip of [{ dry_run: true }, { mode: 'dryRun' }]) {
      expect((await write('apply', { commands: [{ kind: 'echo.open', ...slip }] })).data.code).toBe('member-unknown')
    }
    expect(await newest()).toBe(before)
  })
})

test("an author's members go under `command` if one has the name of an argument", async () => {
  const done = await write('echo_clash', { mode: 'dryRun', command: { mode: 'apply', intent: 'theirs' } })
  expect(done.data).toMatchObject({ dryRun: true, results: [{ result: { mode: 'apply', intent: 'theirs' } }] })
  const { pointer, after } = await mended('echo_clash', { command: { mode: 'car', sped: 3 } })
  expect([pointer, resultOf(after)]).toEqual(['/command/sped', { mode: 'car', speed: 3 }])
  expect((await write('echo_clash', { mode: 'apply' })).ok).toBe(false)
})

test('a recursive input is checked at every depth', async () => {
  const { pointer, after } = await mended('echo_recursive', {
    heading: 'a',
    parts: [{ heading: 'b', parts: [{ heding: 'c' }] }],
  })
  expect([pointer, after.ok]).toEqual(['/parts/0/parts/0/heding', true])
})

test('a write needs an operation id', async () => {
  expect(refusalOf(await call('task_create', { record: { title: 'x' } }))).toMatchObject({
    code: 'envelope-required',
    pointer: '/operationId',
  })
})

test('a whole envelope must say its mode, and cannot name another person', async () => {
  const whole = {
    format: envelopeFormat,
    by: { person: 'ann' },
    commands: [{ kind: 'task.create', record: { title: 'x' } }],
  }
  expect(refusalOf(await write('apply', whole))).toMatchObject({ code: 'envelope-schema', pointer: '/mode' })
  expect((await write('apply', { ...whole, mode: 'apply', by: { person: 'bo' } })).data.code).toBe('person-mismatch')
})

test('formatVersion pins the output, and a bad pin stops a write', async () => {
  for (const formatVersion of [2, '2', 'echo.edition=2']) {
    expect(await call('echo_edition', { formatVersion })).toMatchObject({ version: 2, data: { name: 'a b' } })
  }
  const before = await newest()
  for (const [formatVersion, code] of [
    [9, 'format-too-new'],
    [0, 'format-too-old'],
    [true, 'usage'],
  ]) {
    expect((await write('task_create', { record: { title: 'x' }, formatVersion })).data.code).toBe(code)
  }
  expect(await newest()).toBe(before)
})

test('pages of long records are shortened, and their cursors skip nothing', async () => {
  const ids = Array.from({ length: 40 }, (_, index) => `long-${100 + index}`)
  const record = (index: number) => ({ title: 'long', description: 'é'.repeat(index === 20 ? pageBytes : 2000) })
  await write('apply', { commands: ids.map((id, index) => ({ kind: 'task.create', id, record: record(index) })) })
  const pages = []
  for (let cursor = null; pages.length === 0 || cursor; cursor = pages.at(-1).data.next) {
    pages.push(await call('task_list', { where: { title: 'long' }, cursor }))
  }
  expect(pages.flatMap(({ data }) => data.items.map(({ id }: { id: string }) => id))).toEqual(ids)
  expect(pages[0].warnings).toMatchObject([{ rule_name: 'page-shortened' }])
  const long = pages.filter(({ data }) => Buffer.byteLength(JSON.stringify(data.items)) > pageBytes + 1)
  expect(long.map(({ data }) => data.items.length)).toEqual([1])
})
