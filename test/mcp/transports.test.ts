import { PassThrough, Readable, Writable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { describe, expect, test } from 'vitest'
import { defineApp } from 'waybill'
import { mcpHandler } from '../../src/surfaces/mcp/http.ts'
import { serveStdio } from '../../src/surfaces/mcp/stdio.ts'
import app from './app.ts'
import { ann, serviceOf } from './in-process.ts'

const service = await serviceOf(defineApp({ ...app['~definition'], limits: { envelopeBytes: 10_000 } }))
let operations = 0

const request = (id: number, name: string, sent: string) =>
  `{"method":"tools/call","params":{"name":"${name}","arguments":${sent}},"jsonrpc":"2.0","id":${id}}`
const create = (id: number, record: string) =>
  request(id, 'task_create', `{"operationId":"operation-${++operations}","record":${record}}`)

async function overStdio(...chunks: (string | Buffer)[]) {
  const output = new PassThrough()
  const written = text(output)
  await serveStdio(service, ann, { input: Readable.from(chunks), output })
  output.end()
  return (await written).split('\n').flatMap((line) => (line ? JSON.parse(line) : []))
}

async function overHttp(body: string | Buffer) {
  const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' }
  const response = await mcpHandler(service)(
    new Request('http://localhost/mcp', { method: 'POST', headers, body }),
    ann,
  )
  const answer = await response.text()
  return [JSON.parse(/^data: (.*)$/m.exec(answer)?.[1] ?? answer)]
}

describe.each([
  { name: 'stdio', send: overStdio },
  { name: 'HTTP', send: overHttp },
])('over $name', ({ send }) => {
  test.each([
    ['a key given twice', '{"title":"a","title":"b"}', 'json-invalid', '/record/title'],
    ['an integer beyond 2^53', '{"title":"a","offset":9007199254740993}', 'json-invalid', '/record/offset'],
    ['1e999', '{"title":"a","offset":1e999}', 'json-invalid', '/record/offset'],
    ['half a surrogate pair', '{"title":"\\ud800"}', 'json-invalid', '/record/title'],
    ['deep nesting', `${'['.repeat(20_000)}${']'.repeat(20_000)}`, 'too-large', ''],
    ['an envelope past the limit', `{"title":"${'x'.repeat(11_000)}"}`, 'too-large', ''],
  ])('%s is a refusal', async (_, record, code, pointer) => {
    const [{ result }] = await send(create(1, record))
    expect(result).toMatchObject({
      isError: true,
      structuredContent: { data: { answer: { refusals: [{ code, pointer }] } } },
    })
  })

  test('bytes that are not UTF-8 are a refusal', async () => {
    const [{ result }] = await send(Buffer.from(create(1, '{"title":"é"}'), 'latin1'))
    expect(result.structuredContent.data.code).toBe('json-invalid')
  })

  test('__proto__ is an ordinary name', async () => {
    const [{ result }] = await send(request(1, 'task_list', '{"__proto__":{"limit":1}}'))
    expect(result.structuredContent.data.metadata.refusals).toMatchObject([
      { code: 'member-unknown', pointer: '/__proto__' },
    ])
  })

  test.each([
    ['text that is not JSON', '{"jsonrpc":', -32700],
    ['a message past the limit', create(1, `{"title":"${'x'.repeat(100_000)}"}`), -32600],
    ['arguments given twice', request(1, 'task_list', '{},"arguments":{}'), -32600],
    ['arguments that are no object', request(1, 'task_list', '[]'), -32602],
    ['an unknown tool', request(1, 'task_lsit', '{}'), -32602],
  ])('%s is a protocol error', async (_, message, code) => {
    expect(await send(message)).toMatchObject([{ error: { code } }])
  })
})

describe('stdio', () => {
  test('answers every call in flight when its input ends', async () => {
    const lines = Array.from({ length: 1500 }, (_, id) => `${create(id, '{"title":"x"}')}\n`)
    const answers = await overStdio(...lines)
    expect(new Set(answers.filter(({ result }) => result.structuredContent.ok).map(({ id }) => id)).size).toBe(1500)
  })

  test('reads a BOM, CRLF, blank lines and a character split between chunks', async () => {
    const bytes = Buffer.from(`\ufeff${create(1, '{"title":"é"}')}\r\n\r\n`)
    const [answer, ...rest] = await overStdio(...[...bytes].map((byte) => Buffer.of(byte)))
    expect([answer.result.structuredContent.data.results[0].result.title, rest]).toEqual(['é', []])
  })

  test('answers a line that is too long under its id, and goes on', async () => {
    const long = create(7, `{"title":"${'x'.repeat(300_000)}"}`).match(/.{1,50000}/g) ?? []
    expect(await overStdio(...long, '\n3\n', request(8, 'log', '{}'))).toMatchObject([
      { id: 7, error: { data: { code: 'too-large' } } },
      { error: { code: -32600 } },
      { id: 8, result: { isError: false } },
    ])
  })

  test('does not answer an answer', async () => {
    expect(await overStdio('{"jsonrpc":"2.0","error":{"code":-32700,"message":"x"}}')).toEqual([])
  })

  test('does not wait for a call that was cancelled', async () => {
    const cancel = '{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}'
    const answers = await overStdio(`${create(1, '{"title":"x"}')}\n${cancel}\n${request(2, 'log', '{}')}`)
    expect(answers.map(({ id }) => id)).toContain(2)
  })

  test('answers the call in flight when it is told to stop', async () => {
    const [input, output, stop] = [new PassThrough(), new PassThrough(), new AbortController()]
    const stopping = {
      ...service,
      call: (...given: Parameters<typeof service.call>) => {
        stop.abort()
        return service.call(...given)
      },
    }
    input.write(`${create(1, '{"title":"x"}')}\n`)
    await serveStdio(stopping, ann, { input, output }, stop.signal)
    expect(JSON.parse(output.read()).result.isError).toBe(false)
  })

  test('ends when its client has gone', async () => {
    const input = new PassThrough()
    const output = new Writable({ write: (_, __, done) => done(new Error('EPIPE')) })
    input.write(`${request(1, 'log', '{}')}\n`)
    await serveStdio(service, ann, { input, output })
    expect(input.destroyed).toBe(true)
  })
})
