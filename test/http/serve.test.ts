import { once } from 'node:events'
import { connect } from 'node:net'
import { join } from 'node:path'
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { context, trace } from '@opentelemetry/api'
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks'
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base'
import { expect, onTestFinished, test, vi } from 'vitest'
import { type App, defineCommand, defineEffect } from 'waybill'
import { createClient } from 'waybill/client'
import * as z from 'zod'
import { openLocal } from '../../src/app/local.ts'
import { type ServeOptions, serve } from '../../src/app/serve.ts'
import { actionTableOf } from '../../src/engine/catalogue.ts'
import { logTo } from '../../src/surfaces/http/log.ts'
import { temporaryFolder } from '../support/process.ts'
import { bearer, frames, hosted, tasksWith } from './hosted.ts'

const caller = { person: 'ada', workspace: 'default', trusted: true }

async function served(app: App = tasksWith({}), { isTTY, ...options }: Partial<ServeOptions> & { isTTY?: true } = {}) {
  const local = await openLocal(app, actionTableOf(app['~model']), join(temporaryFolder(), 'store.db'), { report() {} })
  const stop = new AbortController()
  const stderr = { text: '', isTTY, write: (text: string) => (stderr.text += text) }
  let done = Promise.resolve()
  onTestFinished(async () => {
    stop.abort()
    await done.catch(() => {})
    await local.engine.close()
  })
  const { url } = await new Promise<{ url: string }>((onListening, failed) => {
    done = serve(app, local, { port: 0, signal: stop.signal, stderr, caller, onListening, ...options })
    done.catch(failed)
  })
  const made = await local.service.call('token.create', { person: 'ada' }, caller)
  const { token } = (made as { data: { token: string } }).data
  const client = createClient({ url, token, retries: 0 })
  return {
    url,
    token,
    client,
    stderr,
    stop,
    done,
    lines: () =>
      stderr.text
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
  }
}

test('a first start binds loopback, prints the address and says how to make a token', async () => {
  const { url, lines } = await served(undefined, { suggest: (command) => `${command} --store s.db` })
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:[1-9]\d+$/)
  expect(lines()).toMatchObject([
    { level: 'info', event: 'listening', url },
    { level: 'warn', event: 'no-token', command: 'tasks token create --person ada --store s.db' },
  ])
})

test('only a terminal gets a link to the review page, and it works once', async () => {
  expect((await served()).stderr.text).not.toContain('/review')
  const [link] = /http:\S+\/review\/enter\S+/.exec((await served(undefined, { isTTY: true })).stderr.text) ?? ['']
  const enter = async () => (await fetch(link, { redirect: 'manual' })).status
  expect([await enter(), await enter()]).toEqual([303, 401])
})

test('a port in use, or one that is none, is a clear error', async () => {
  const port = Number(new URL((await served()).url).port)
  await expect(served(undefined, { port })).rejects.toThrow(`Port ${port} is in use on 127.0.0.1.`)
  await expect(served(undefined, { port: 70_000 })).rejects.toMatchObject({ code: 'usage' })
  await expect(served(undefined, { host: '' })).rejects.toMatchObject({ code: 'usage' })
})

test('the log names routes, callers and codes, and no secret or content', async () => {
  const { url, token, client, stop, done, stderr, lines } = await served()
  await client.call('task.create', { commands: [{ id: 'classified', record: { title: 'classified' } }] })
  for (const path of ['/collections/tasks/classified', '/log?classified=1', '/classified'])
    await fetch(url + path, { headers: bearer(token) })
  stop.abort()
  await done
  expect(lines().filter(({ event }) => event === 'request')).toMatchObject([
    { method: 'POST', route: '/actions/task.create', status: 200, person: 'ada', tx: expect.any(Number) },
    { route: '/collections/tasks/:id', status: 200 },
    { route: '/log', status: 400, code: 'usage' },
    { status: 404 },
  ])
  expect(stderr.text).not.toMatch(/classified|wbt\./)
})

test('a log that nobody reads drops lines, and says how many', () => {
  const sink = { writableLength: 1e9, write: vi.fn() }
  const { log, flush } = logTo(sink)
  for (let count = 0; count < 3; count++) log({ level: 'info', event: 'request' })
  sink.writableLength = 0
  log({ level: 'info', event: 'request' })
  flush()
  expect(sink.write.mock.calls).toEqual([[expect.stringMatching(/^[^\n]*3 lines were not logged[^\n]*\n[^\n]*\n$/)]])
})

test('events are delivered, and a drain ends streams and answers the write in progress', async () => {
  const delivered = vi.fn()
  const mail = defineEffect({ name: 'mail', description: 'Mail.', schema: z.object({}), run: delivered })
  let meanwhile = async () => {}
  const notify = defineCommand({
    kind: 'task.notify',
    description: 'Sends mail.',
    precondition: 'inherent',
    async run({ emit }) {
      await meanwhile()
      emit(mail, {})
      return null
    },
  })
  const { url, token, client, stop, done } = await served(tasksWith({ commands: [notify], effects: [mail] }))
  await client.call('task.notify', { commands: [{}] })
  await vi.waitFor(() => expect(delivered).toHaveBeenCalled(), 20_000)

  const stream = frames(await fetch(`${url}/changes`, { headers: bearer(token) }))
  meanwhile = async () => {
    stop.abort()
    for await (const _ of stream);
  }
  expect(await client.call('task.notify', { commands: [{}] })).toMatchObject({ ok: true, tx: expect.any(Number) })
  await done
  await expect(fetch(`${url}/healthz`)).rejects.toThrow()
})

test('a connection that has sent nothing does not hold up a drain', async () => {
  const { url, client, stop, done } = await served(undefined, { drainMs: 3_600_000 })
  const silent = connect(Number(new URL(url).port), '127.0.0.1').resume()
  await once(silent, 'connect')
  await client.whoami()
  stop.abort()
  await Promise.all([done, once(silent, 'close')])
  expect(silent.bytesRead).toBe(0)
})

test('a request gets a span once the application has set up OpenTelemetry', async () => {
  const { create } = await hosted()
  await create('before')
  const exporter = new InMemorySpanExporter()
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable())
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }))
  onTestFinished(() => trace.disable())
  await create('before')
  expect(exporter.getFinishedSpans()).toMatchObject([
    {
      name: 'POST /commands/task.create',
      attributes: { 'http.response.status_code': 409, 'waybill.code': 'id-duplicate' },
    },
  ])
})

test("MCP is mounted, and a person's token writes there as an agent", async () => {
  const { url, token, client } = await served(undefined, { basePath: '/api' })
  const mcp = new Client({ name: 'probe', version: '1.0.0' })
  const requestInit = { headers: bearer(token) }
  await mcp.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit }))
  await mcp.callTool({ name: 'task_create', arguments: { operationId: 'operation-1', record: { title: 'A' } } })
  await mcp.close()
  expect(await client.log()).toMatchObject({ data: { items: [{ person: 'ada', client: 'mcp' }] } })
})
