import { expect, test } from 'vitest'
import { lintCommand } from 'waybill/reader'
import { rules } from '../../src/output/reader/departures.ts'
import { dont, dontError, jpError, record, tool } from './tool.ts'

const meta = (more) => ({ meta: { ...dont().meta, ...more } })

test.each([
  ['a stream', { out: [record({}), record({})], err: ['working'] }],
  ['a pretty list', { out: [JSON.stringify(record([], { format: 'note.summary_list' }), null, 2)] }],
  ['a search with no match', { out: [record({})], exit: 1 }],
  ["JP's error", { err: ['working', jpError(21)], exit: 21 }],
  [
    "dont's result",
    { out: [dont({ data: { title: '2026-01-01T00:00:00.5Z', validity: ['2026-01-01T00:00:00Z', true] } })] },
  ],
  ["dont's error", { out: [dontError()], exit: 1 }],
  ['a rejected pin in the full density', { out: [dontError({ format: 'error', version: 1 })], exit: 20 }],
])('%s departs in no way', async (_, output) => {
  expect((await lintCommand(tool(output))).departures).toEqual([])
})

test.each(['-F json', '-Fjson', '--format=json-pretty', '-o json'])('a stream may be empty under %s', async (flag) => {
  expect((await lintCommand([...tool({}), ...flag.split(' ')])).departures).toEqual([])
})

const departing = [
  ['output-missing', '', {}, '--json'],
  ['output-missing', '', {}, '--json', '-F', 'json-pretty'],
  ['output-missing', '', {}],
  ['output-stray', '', { out: ['Loading', dont()] }],
  ['envelope-missing', '', { out: [{ id: 1 }] }],
  ['envelope-missing', '', { out: ['[1]'] }],
  ['envelope-missing', '', { out: [JSON.stringify([{ id: 1 }, { id: 2 }], null, 2)] }],
  ['error-missing', '', { err: ['boom'], exit: 1 }],
  ['error-exit-code', '', { out: [dontError()] }],
  ['error-exit-code', '', { err: [jpError(3)], exit: 1 }],
  ['record-keys', '/version', { out: [record({}, { version: '1' })] }],
  ['record-keys', '/data', { out: [record(undefined)] }],
  ['address-name', '/format', { out: [record({}, { format: 'Notes' })] }],
  ['address-name', '/format', { out: [record({}, { format: 'note.json' })] }],
  ['address-name', '/format', { out: [record([], { format: 'note.summaries' })] }],
  ['version-unsteady', '', { out: [record({}), record({}, { version: 2 })] }],
  ['version-unpinned', '', { out: [record({})] }, '--format-version=2'],
  ['version-unpinned', '', { out: [record({})] }, '--format-version', 'note.summary=2'],
  ['error-channel', '', { out: [jpError(1)], exit: 1 }],
  ['error-data', '/data/remediation', { out: [dontError({ data: { code: 'a', rule_name: 'a' } })], exit: 1 }],
  ['pin-rejection-output', '', { out: [record({})], err: [jpError(20)], exit: 20 }],
  ['envelope-keys', '/cli_version', { out: [dont({ cli_version: undefined })] }],
  ['envelope-keys', '/warnings/0/rule_name', { out: [dont({ warnings: [{ message: 'x' }] })] }],
  ['envelope-keys', '/meta/tx', { out: [dont(meta({ tx: 0 }))] }],
  ['envelope-keys', '/meta/tx', { out: [dont(meta({ tx: 2 ** 53 }))] }],
  ['envelope-keys', '/meta/duration_ms', { out: [dont(meta({ duration_ms: 1.5 }))] }],
  ['envelope-alone', '', { out: [dont(), dont()] }],
  ['envelope-alone', '', { err: [dontError()], exit: 1 }],
  ['envelope-version', '/envelope_version', { out: [dont({ envelope_version: '0.1' })] }],
  ['ok-kind', '/envelope_kind', { out: [dontError({ envelope_kind: 'claim' })], exit: 1 }],
  ['hints-missing', '/hints', { out: [dont({ hints: undefined })] }],
  ['hints-on-error', '/hints', { out: [dontError({ hints: [] })], exit: 1 }],
  ['version-data', '/data/version', { out: [dont({ envelope_kind: 'version', data: { version: 'v1' } })] }],
  ['name-case', '/warnings/*/rule_name', { out: [dont({ warnings: [{ rule_name: 'tooOld', message: 'x' }] })] }],
  ['entity-id', '/data/id', { out: [dont({ data: { id: 'claim:1' } })] }],
  ['timestamp', '/data/created_at', { out: [dont({ data: { created_at: '2026-01-01T00:00:00.000Z' } })] }],
  ['timestamp', '/data/validity', { out: [dont({ data: { validity: [true] } })] }],
].map(([rule, pointer, output, ...args]) => ({ rule, pointer, output, args }))

test.each(departing)('$rule is reported at $pointer, and nothing else', async ({ rule, pointer, output, args }) => {
  expect((await lintCommand([...tool(output), ...args])).departures).toMatchObject([{ rule, pointer }])
})

test('every rule has a tool here that breaks it', () => {
  expect(new Set(departing.map(({ rule }) => rule))).toEqual(new Set(Object.keys(rules)))
})

test('a departure that a stream repeats is reported once, with its first line and a count', async () => {
  const { departures, records } = await lintCommand(tool({ out: [record({}), { a: 1 }, { a: 2 }] }))
  expect({ departures, records }).toMatchObject({ records: 3, departures: [{ line: 2, count: 2 }] })
})
