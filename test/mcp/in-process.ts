import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { afterAll } from 'vitest'
import type { App, Caller } from 'waybill'
import { openLocal } from '../../src/app/local.ts'
import { actionTableOf } from '../../src/engine/catalogue.ts'
import { mcpHandler } from '../../src/surfaces/mcp/http.ts'
import { temporaryFolder } from '../support/process.ts'
import { envelopeIn } from './clients.ts'

export const ann: Caller = { person: 'ann', workspace: 'default' }

const opened: { close(): Promise<void> }[] = []
afterAll(async () => {
  for (const each of opened.reverse()) await each.close()
})

export async function serviceOf(app: App) {
  const store = join(temporaryFolder(), 'store.db')
  const { service, engine } = await openLocal(app, actionTableOf(app['~model']), store, { report: console.error })
  opened.push(engine)
  return service
}

/** The official client on the HTTP handler, with no socket between them. */
export async function connect(service: Awaited<ReturnType<typeof serviceOf>>, caller = ann) {
  const handler = mcpHandler(service)
  const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode: 'auto' } })
  const fetch = (url: string | URL, init?: RequestInit) => handler(new Request(url, init), caller)
  await client.connect(new StreamableHTTPClientTransport(new URL('http://localhost/mcp'), { fetch }))
  opened.push(client)
  const call = async (name: string, sent: object = {}) =>
    envelopeIn(await client.callTool({ name, arguments: { ...sent } }))
  return { client, call, write: (name: string, sent: object) => call(name, { operationId: randomUUID(), ...sent }) }
}
