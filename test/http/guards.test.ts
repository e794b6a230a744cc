import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { defineCommand, openApp } from 'waybill'
import { temporaryFolder } from '../support/process.ts'
import { answerOf, bearer, hosted, tasksWith } from './hosted.ts'

describe('Host and Origin', () => {
  const paths = ['/collections/tasks', '/mcp', '/review/sign-in', '/openapi.json']

  test.each([
    { host: 'rebound.example' },
    { host: 'localhost.rebound.example:8787' },
    { host: '127.0.0.1.rebound.example' },
    { origin: 'https://other.example' },
    { origin: 'http://localhost:3000' },
    { origin: 'null' },
  ])('a foreign one is refused on every route, whatever the token: %j', async (headers) => {
    const { get } = await hosted()
    for (const path of paths) expect(await get(path, headers)).toMatchObject({ status: 403, format: 'error' })
  })

  test('addresses, named hosts and their own pages are served', async () => {
    const http = { allowHost: ['API.example.com:443'], publicOrigin: 'https://public.example' }
    const { get } = await hosted(undefined, { http })
    for (const headers of [
      { host: '[::1]:8787' },
      { host: '127.0.0.1:8787', origin: 'http://127.0.0.1:8787' },
      { host: 'api.example.com', origin: 'https://api.example.com' },
      { host: 'localhost', origin: 'https://public.example' },
      { host: 'public.example' },
    ])
      expect((await get('/whoami', headers)).status).toBe(200)
  })

  test('an allowed page gets CORS headers, on refusals too, and never cookies', async () => {
    const origin = 'https://app.example'
    const { request } = await hosted(undefined, { http: { allowOrigin: [origin] } })
    const asked = { origin, authorization: '', 'access-control-request-headers': 'authorization' }
    const preflight = await request('/operations', { method: 'OPTIONS', headers: asked })
    expect([preflight.status, preflight.headers.get('access-control-allow-headers')]).toEqual([204, 'authorization'])
    for (const { headers } of [
      preflight,
      await request('/log', { headers: asked }),
      await request('/mcp', { headers: { origin } }),
    ]) {
      expect(headers.get('access-control-allow-origin')).toBe(origin)
      expect(headers.has('access-control-allow-credentials')).toBe(false)
    }
    const page = await request('/review/sign-in', { headers: { origin } })
    expect(page.headers.has('access-control-allow-origin')).toBe(false)
  })

  test.each([{ allowOrigin: ['*'] }, { allowHost: ['https://a.example'] }, { basePath: 'api' }])(
    'a malformed setting is refused: %j',
    async (http) => {
      const { host } = await hosted(undefined, { http })
      await expect(host.listen({ port: 0 })).rejects.toMatchObject({ code: 'usage' })
    },
  )
})

/** Writes bytes to the test's own server, and gives the first response. */
async function exchange(url: string, text: string) {
  const socket = connect(Number(new URL(url).port), '127.0.0.1').setEncoding('utf8')
  onTestFinished(() => void socket.destroy())
  socket.write(text)
  const [response] = await once(socket, 'data')
  const [head, body] = response.split('\r\n\r\n')
  return { status: Number(head.split(' ')[1]), code: JSON.parse(body).data.code }
}

describe('bodies', () => {
  test.each([
    ['cut off', '{"kind":', 400, 'json-invalid'],
    ['with a key twice', '{"kind":"a","kind":"b"}', 400, 'json-invalid'],
    ['in UTF-16', Buffer.from('\ufeff{}', 'utf16le'), 400, 'json-invalid'],
    ['too deep', '['.repeat(900), 413, 'too-large'],
    ['one level too deep', '['.repeat(65) + ']'.repeat(65), 413, 'too-large'],
    ['too large', JSON.stringify('x'.repeat(2000)), 413, 'too-large'],
  ])('one that is %s is refused', async (_, body, status, code) => {
    const { post } = await hosted(tasksWith({ limits: { envelopeBytes: 1000 } }))
    expect(await post('/operations', body)).toMatchObject({ status, data: { code } })
  })

  test('one that is too large or never ends is refused before it has arrived, and the host goes on', async () => {
    const { host, token } = await hosted(tasksWith({ limits: { envelopeBytes: 1000 } }), { http: { bodyMs: 100 } })
    const { url } = await host.listen({ port: 0 })
    const post = (path: string, rest: string) =>
      exchange(url, `POST ${path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${token}\r\n${rest}`)
    const [tooLarge, tooSlow] = [
      { status: 413, code: 'too-large' },
      { status: 408, code: 'usage' },
    ]
    for (const path of ['/operations', '/mcp', '/review/sign-in']) {
      expect(await post(path, 'Content-Length: 99999999999\r\n\r\n')).toEqual(tooLarge)
      expect(await post(path, `Transfer-Encoding: chunked\r\n\r\n20000\r\n${'x'.repeat(0x20000)}\r\n`)).toEqual(
        tooLarge,
      )
      expect(await post(path, 'Content-Length: 10\r\n\r\n{')).toEqual(tooSlow)
      expect(await post(path, 'Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n')).toEqual(tooSlow)
    }
    expect(await post('/a\\b', '\r\n')).toEqual({ status: 400, code: 'usage' })
    expect((await fetch(`${url}/log`, { headers: bearer(token) })).status).toBe(200)
  })

  test('one that comes in pieces is put together', async () => {
    const { request, get } = await hosted()
    const bytes = Buffer.from(JSON.stringify({ kind: 'task.create', id: 'a', record: { title: 'é😀' } }))
    const body = ReadableStream.from([...bytes].map((byte) => Uint8Array.of(byte)))
    await request('/operations', { method: 'POST', body, duplex: 'half' } as RequestInit)
    expect((await get('/collections/tasks/a')).data.title).toBe('é😀')
  })
})

describe('overload', () => {
  test.each([{ maxRequests: 1 }, { maxBodyBytes: 100 }])('%j gives store-busy until there is room', async (http) => {
    let [entered, release] = [() => {}, () => {}]
    const inside = new Promise<void>((resolve) => {
      entered = resolve
    })
    const wait = defineCommand({
      kind: 'task.wait',
      description: 'Waits.',
      precondition: 'inherent',
      run: () =>
        new Promise<null>((resolve) => {
          release = () => resolve(null)
          entered()
        }),
    })
    const { command, create } = await hosted(tasksWith({ commands: [wait] }), { http })
    const waiting = command('task.wait', { command: {}, intent: 'x'.repeat(60) })
    await inside
    const busy = await create('a')
    expect([busy.status, busy.data.code, busy.headers.get('retry-after')]).toEqual([503, 'store-busy', '1'])
    expect(busy.data.metadata.operation_id).toHaveLength(36)
    release()
    expect((await waiting).status).toBe(200)
    expect((await create('a')).status).toBe(200)
  })
})

test('health needs no token, and fails when the store does', async () => {
  const { host } = await hosted()
  const health = async (of: typeof host) => answerOf(await of.fetch(new Request('http://localhost/healthz')))
  expect(await health(host)).toMatchObject({ status: 200, data: { status: 'ok' } })
  const notADatabase = join(temporaryFolder(), 'notes.txt')
  writeFileSync(notADatabase, 'This is no database.'.repeat(100))
  const broken = await openApp(tasksWith({}), { store: notADatabase, onFault() {} })
  onTestFinished(() => broken.close())
  const sick = await health(broken)
  expect(sick.status).toBe(503)
  expect(JSON.stringify(sick)).not.toContain('notes.txt')
})
