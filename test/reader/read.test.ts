import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { describe, expect, test, vi } from 'vitest'
import { ReadFailure, readCommand, readOutput, streamCommand, streamOutput } from 'waybill/reader'
import * as z from 'zod'
import { temporaryFolder } from '../support/process.ts'
import { dont, dontError, jpError, record, tool } from './tool.ts'

const note = { address: 'note.summary', version: 1, schema: z.object({ title: z.string() }) }
const formats = [note]
const data = { title: 'a' }
const read = (output, options = {}) => readCommand(tool(output), { formats, ...options })

async function all(stream) {
  const records = []
  for await (const each of stream) records.push(each)
  return records
}

describe('a result', () => {
  test.each([
    ['lean', record(data)],
    ['full', dont({ ...record(data), envelope_kind: 'note_summary' })],
    ['pretty', JSON.stringify(record(data), null, 2)],
    [
      'saved with a byte-order mark and CRLF',
      `\uFEFF${JSON.stringify(record(data), null, 2).replaceAll('\n', '\r\n')}\r\n`,
    ],
    ['from a later release, with more keys', record({ ...data, more: 1 }, { later: true })],
  ])('reads the same when it is %s', async (_, envelope) => {
    expect(await read({ out: [envelope] })).toMatchObject({
      ok: true,
      negative: false,
      format: 'note.summary',
      version: 1,
      kind: 'note_summary',
      data,
      warnings: [],
      hints: [],
    })
  })

  test("is matched by its kind in dont's envelope, whose tx may pass 32 bits", async () => {
    const meta = { duration_ms: 1, tx: 2 ** 53 - 1, request_id: 'spawn:1' }
    const reading = await read({ out: [dont({ data, meta })] }, { formats: [{ ...note, kind: 'claim' }] })
    expect(reading).toMatchObject({ ok: true, format: 'note.summary', version: null, data, meta })
  })

  test('with no hints, as in 0.1, has none and a warning', async () => {
    const reading = await read({ out: [dont({ envelope_version: '0.1', hints: undefined })] })
    expect(reading).toMatchObject({ ok: true, hints: [], warnings: [{ rule_name: 'hints-missing' }] })
  })

  test('of an unknown kind or address takes the default branch', async () => {
    const future = dont({ envelope_version: '0.3', envelope_kind: 'future', data })
    expect(await read({ out: [future] })).toMatchObject({ ok: true, format: 'unknown', kind: 'future', data })
    const message = record(data, { format: 'message', version: 0 })
    expect(await read({ out: [message] })).toMatchObject({ format: 'unknown', announced: 'message', version: 0 })
  })

  test('is picked out of the events that come before it', async () => {
    const event = record({}, { format: 'note.event' })
    expect(await read({ out: [event, event, record(data)] })).toMatchObject({ ok: true, data })
  })

  test('with exit code 1 is a "no"', async () => {
    expect(await read({ out: [record(data)], exit: 1 })).toMatchObject({ ok: true, negative: true, data })
  })
})

describe('a failure', () => {
  test("has the tool's own error, from among other lines on stderr", async () => {
    const pretty = JSON.stringify(jpError(21), null, 2)
    const err = ['working {', '{"trace_log":"x"}', '{"cut": "off"', pretty, '{"trace_log":"y"}', 'bye']
    const error = { origin: 'tool', code: 'format-too-new', message: 'failed', metadata: { a: 1 }, exit_code: 21 }
    expect(await read({ err, exit: 21 })).toMatchObject({ ok: false, error: { ...error, remediation: [] } })
  })

  test('in the full density is read from stdout, with its warnings', async () => {
    const warnings = [{ rule_name: 'stale', message: 'Old.' }]
    const reading = await read({ out: [dontError({ warnings })], exit: 1 })
    expect(reading).toMatchObject({
      ok: false,
      warnings,
      error: { code: 'no-evidence', remediation: [{ command: 'x' }] },
    })
  })

  test('is decided by the exit code, and not by what was written', async () => {
    expect(await read({ out: [record(data)], err: [jpError(1)] })).toMatchObject({ ok: true })
    expect(await read({ out: [dont()], exit: 4 })).toMatchObject({ error: { code: 'command-failed', exit_code: 4 } })
  })

  test.each([
    ['plain text', { err: ['boom\x1b[2J'], exit: 2 }, 'command-failed', 'boom\\u001b'],
    ['a crash after a record', { out: [record(data)], err: ['Traceback'], exit: 1 }, 'command-failed', 'Traceback'],
    ['no output', {}, 'output-invalid', 'empty'],
    ['a table', { out: ['ID  TITLE'] }, 'output-invalid', 'Line 1'],
    ['JSON with no envelope', { out: ['', data] }, 'output-invalid', 'Line 2'],
    ['a record that is cut off', { out: ['{"format":"note.summary","ver'] }, 'output-invalid', 'Line 1'],
    ['a stream', { out: [record(data), record(data)] }, 'output-invalid', '2 records'],
    ['an error and exit code 0', { out: [dontError()] }, 'output-invalid', 'exited with 0'],
    ['another version', { out: [record(data, { version: 2 })] }, 'version-mismatch', 'version 2'],
    ['data of another shape', { out: [record({ title: 1 })] }, 'schema-invalid', '"/title"'],
  ])("is the reader's own for %s", async (_, output, code, words) => {
    const error = { origin: 'reader', code, message: expect.stringContaining(words) }
    expect(await read(output)).toMatchObject({ ok: false, error })
  })

  test('names a command that is not there, or that a signal stopped', async () => {
    expect(await readCommand(['./no-such-tool'])).toMatchObject({ error: { code: 'command-not-started' } })
    expect(await readCommand([])).toMatchObject({ error: { code: 'command-not-started' } })
    const stopped = await readCommand(['sleep', '60'], { signal: AbortSignal.timeout(50) })
    expect(stopped).toMatchObject({ error: { code: 'command-failed', metadata: { signal: 'SIGTERM' } } })
  })

  test('in captured output is told by its record', async () => {
    const reading = await readOutput(JSON.stringify(jpError(20)))
    expect(reading).toMatchObject({ ok: false, error: { code: 'format-too-old', exit_code: 20 } })
  })
})

describe('a command', () => {
  const echo = ['sh', '-c', `printf '{"format":"a.b","version":0,"data":"%s"}' "$*$(cat)"`, 'echo']

  test('gets its words as they are, and the pins before any --', async () => {
    const { data } = await readCommand([...echo, '$HOME;', '--', '-x'], { formats })
    expect(data).toBe('$HOME; --format-version=note.summary=1 -- -x')
  })

  test('gets its input, and no pin if it has no flag for one', async () => {
    expect(await readCommand(echo, { formats, pinFlag: false, stdin: { text: 'in' } })).toMatchObject({ data: 'in' })
  })

  test('cannot be pinned to two versions', async () => {
    await expect(readCommand(echo, { formats: [note, { ...note, version: 2 }] })).rejects.toThrow('expected twice')
  })

  test('is not blocked by a flood on stderr, and its error is still found', async () => {
    const flood = [
      'sh',
      '-c',
      'head -c 40000000 /dev/zero >&2; printf "\\n%s" "$0" >&2; exit 1',
      JSON.stringify(jpError(1)),
    ]
    expect(await readCommand(flood)).toMatchObject({ error: { origin: 'tool', message: 'failed' } })
  })
})

describe('a stream', () => {
  test('gives its records, then throws the error that ended it', async () => {
    const stream = streamCommand(tool({ out: [record(data)], err: [jpError(1)], exit: 1 }), { formats })
    expect((await stream.next()).value).toMatchObject({ data })
    const thrown = await stream.next().catch((error) => error)
    expect(thrown).toBeInstanceOf(ReadFailure)
    expect(thrown.error).toMatchObject({ message: 'failed', exit_code: 1 })
  })

  test('reads no further than it is asked to', async () => {
    let made = 0
    async function* endless() {
      for (;;) yield `${JSON.stringify(record(made++))}\n`
    }
    for await (const { data } of streamOutput(endless())) if (data === 9) break
    expect(made).toBe(10)
  })

  test('stops its command when it is left', async () => {
    const cwd = temporaryFolder()
    const command = ['sh', '-c', 'echo $$ > pid; echo "$0"; exec sleep 60', JSON.stringify(record(data))]
    for await (const _ of streamCommand(command, { cwd })) break
    const pid = Number(readFileSync(join(cwd, 'pid'), 'utf8'))
    await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow(), 10_000)
  })

  test.each([
    ['one line', 'x'],
    ['one pretty record', '"a": {\n'],
  ])('refuses %s that never ends', async (_, chunk) => {
    async function* endless() {
      yield '{\n'
      for (;;) yield chunk
    }
    expect(await readOutput(endless(), { maxLength: 1000 })).toMatchObject({ error: { code: 'too-large' } })
  })

  test('is the same however it is indented and cut into chunks', async () => {
    const values = fc.array(fc.jsonValue({ stringUnit: fc.constantFrom(...'{}"\\\n é😀') }), { maxLength: 4 })
    await fc.assert(
      fc.asyncProperty(values, fc.nat(2), fc.integer({ min: 1, max: 40 }), async (sent, indent, size) => {
        const bytes = Buffer.from(sent.map((each) => JSON.stringify(record(each), null, indent)).join('\n'))
        async function* chunks() {
          for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size)
        }
        const received = (await all(streamOutput(chunks()))).map((each) => each.data)
        expect(JSON.stringify(received)).toBe(JSON.stringify(sent))
      }),
    )
  })
})
