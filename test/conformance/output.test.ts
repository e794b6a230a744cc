import { expect, test } from 'vitest'
import { defineCli, defineCliCommand, defineFormat, envelopeSchemas } from 'waybill/output'
import * as z from 'zod'
import chats from '../../examples/chats/app.ts'
import tasks from '../../examples/tasks/app.ts'
import { changesBetween } from '../../src/output/compat/changes.ts'
import { lockOf } from '../../src/output/compat/lock.ts'
import { userOfApp } from '../cli/shell.ts'
import { hosted } from '../http/hosted.ts'
import { runInProcess } from '../output/in-process.ts'

// What the dont envelope and JP's RFD D34 ask, where no other test shows it.

const user = userOfApp(tasks)
const registry = await user.data('formats')
const { formats: schemas } = await user.data('schema')
const builtIn = registry.filter(({ address }) => address !== 'error')

const emitting = (...formats) =>
  defineCli({
    name: 'tool',
    version: '1.0.0',
    commands: formats.map((format, at) =>
      defineCliCommand({
        name: `show${at}`,
        description: '',
        formats: [format],
        run: ({ result }) => result(format, ['a', 'b']),
      }),
    ),
  })
const idList = (more = {}) => defineFormat({ address: 'note.id_list', schema: z.array(z.string()), ...more })

test('a CLI with no store, a CLI with one and a host give the same envelope', async () => {
  const { request } = await hosted()
  const envelopes = [
    JSON.parse((await runInProcess(chats, ['c', 'ls', '--json'])).stdout),
    JSON.parse((await user.text('task list --json')).stdout),
    await (await request('/collections/tasks')).json(),
  ]
  const forms = envelopes.map((each) => [Object.keys(each), Object.keys(each.meta), each.envelope_version])
  expect(forms).toEqual([forms[0], forms[0], forms[0]])
})

test('commands share an address by sharing its definition, and equal shapes may have two', () => {
  const shared = idList()
  expect(() => emitting(shared, shared, idList({ address: 'tag.id_list' }))).not.toThrow()
  expect(() => emitting(shared, idList())).toThrow('Two formats have the address "note.id_list"')
})

test('the lines and the JSON of an address are made from the same data, and one pin covers both', async () => {
  const cli = emitting(
    idList({ version: 2, lines: (ids) => ids }).alsoServes({
      version: 1,
      schema: z.array(z.string()),
      from: (ids) => ids.toReversed(),
      lines: (ids) => [ids.join()],
    }),
  )
  const printed = async (flags: string) => (await runInProcess(cli, `show0 ${flags}`.split(' '))).stdout
  expect([await printed('--format-version=2'), await printed('--format-version=1')]).toEqual(['a\nb\n', 'b,a\n'])
  expect(JSON.parse(await printed('--format-version=1 -F json'))).toMatchObject({ version: 1, data: ['b', 'a'] })
})

test('every built-in address has two segments, and ends in _list exactly if it is an array or a page', () => {
  for (const { address } of builtIn) {
    const { type, properties = {} } = schemas[address].schema
    expect(address).toMatch(/^[a-z]+\.[a-z]+(_[a-z]+)*$/)
    expect(address.endsWith('_list'), address).toBe(type === 'array' || 'items' in properties)
  }
})

test('check lets an address be renamed at version 0, and not at version 1', () => {
  const breaksAt = (version: number) => {
    const [before, after] = ['note.id_list', 'memo.id_list'].map((address) => emitting(idList({ address, version })))
    const lock = lockOf(before.contract())
    return changesBetween(lock, lockOf(after.contract(), lock)).some(({ breaking }) => breaking)
  }
  expect([breaksAt(0), breaksAt(1)]).toEqual([false, true])
})

test('a format starts at version 0, where it still has its envelope', async () => {
  const { stdout } = await runInProcess(emitting(idList()), ['show0', '-F', 'json'])
  expect(JSON.parse(stdout)).toEqual({ format: 'note.id_list', version: 0, data: ['a', 'b'] })
})

test('no format can be defined without a schema', () => {
  expect(() => idList({ version: 1, schema: undefined })).toThrow('Standard Schema')
})

test('neither error nor message can be pinned', async () => {
  for (const pin of ['error=1', 'message=0'])
    expect(await user.json(`task list --format-version ${pin}`)).toMatchObject({ exit: 2, format: 'error', version: 1 })
})

test('error is at version 1, and has every member that it was released with', async () => {
  const released = {
    code: 'record-missing',
    message: expect.any(String),
    rule_name: 'record-missing',
    spec_ref: expect.any(String),
    entity_id: 'a',
    unmet_clauses: expect.any(Array),
    remediation: expect.arrayContaining([{ command: expect.any(String), description: expect.any(String) }]),
    exit_code: 1,
    metadata: expect.any(Object),
  }
  expect(await user.json('task show a')).toMatchObject({ format: 'error', version: 1, data: released })
  expect(envelopeSchemas().error.required).toEqual(expect.arrayContaining(Object.keys(released)))
})

test('no built-in format hands a part of itself to a second version', () => {
  const opaque = builtIn.flatMap(({ address, opaque }) => opaque.map((pointer) => `${address} ${pointer}`))
  expect(opaque).toEqual([])
})

test.each(['task list', 'task ready', 'task create --title A --dry-run', 'log', 'validate', 'doctor', 'prime'])(
  'what %s announces can be pinned, and a pin that cannot be met has its exit code',
  async (line) => {
    const { format, version } = await user.json(line)
    const exits = []
    for (const pin of [version, 0, version + 1])
      exits.push((await user.json(`${line} --format-version ${format}=${pin}`)).exit)
    expect(exits).toEqual([0, 20, 21])
  },
)
