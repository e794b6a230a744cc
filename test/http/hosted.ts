import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { type App, type AppDefinition, defineApp, type HostOptions, openApp } from 'waybill'
import tasks from '../../examples/tasks/app.ts'
import { temporaryFolder } from '../support/process.ts'

/** The tasks example, with some of its definition replaced. */
export const tasksWith = (changes: Partial<AppDefinition>) =>
  defineApp({ ...tasks['~definition'], ...changes }) as unknown as typeof tasks

/** An application on a new store, with a token for ada. It is closed when the test ends. */
export async function hosted<A extends App = typeof tasks>(
  app = tasks as App as A,
  options: Partial<HostOptions> = {},
) {
  const faults: unknown[] = []
  const store = join(temporaryFolder(), 'store.db')
  const host = await openApp(app, { store, onFault: (fault) => faults.push(fault), ...options })
  onTestFinished(() => host.close())

  async function mint(holder: object) {
    const made = await host.call('token.create', holder)
    if (!made.ok) throw new Error(made.error.message)
    return made.data as { token: string; id: string }
  }
  const { token, id: tokenId } = await mint({ person: 'ada' })

  const request = (path: string, { headers, ...init }: RequestInit = {}) =>
    host.fetch(
      new Request(`http://localhost${path}`, { ...init, headers: { authorization: `Bearer ${token}`, ...headers } }),
    )
  const get = async (path: string, headers = {}) => answerOf(await request(path, { headers }))
  const post = async (path: string, body?: unknown, headers = {}) => {
    const raw = typeof body === 'string' || body instanceof Uint8Array
    return answerOf(
      await request(path, { method: 'POST', body: raw ? (body as string) : JSON.stringify(body), headers }),
    )
  }
  const command = (kind: string, body: unknown, headers = {}) =>
    post(`/commands/${kind}`, body, { 'idempotency-key': randomUUID(), ...headers })
  const create = (id: string, record: object = {}) =>
    command('task.create', { command: { id, record: { title: id, ...record } } })
  async function ids(query = '') {
    const { ok, data } = await get(`/collections/tasks?${query}`)
    return ok ? data.items.map(({ id }: { id: string }) => id) : data.message
  }
  return { host, store, faults, token, tokenId, mint, request, get, post, command, create, ids }
}

export async function answerOf(response: Response) {
  return { status: response.status, headers: response.headers, ...(await response.json()) }
}

export const bearer = (token: string) => ({ authorization: `Bearer ${token}` })

/** The frames of an event stream, one at a time. */
export async function* frames(response: Response) {
  let rest = ''
  for await (const text of (response.body as ReadableStream).pipeThrough(new TextDecoderStream())) {
    const whole = (rest + text).split('\n\n')
    rest = whole.pop() as string
    yield* whole
  }
}
