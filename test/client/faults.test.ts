import { expect, test } from 'vitest'
import { type ClientOptions, createClient, unwrap } from 'waybill/client'
import tasks from '../../examples/tasks/app.ts'
import { remoteCall } from '../../src/client/remote-call.ts'
import { actionTableOf } from '../../src/engine/catalogue.ts'
import { lockOf } from '../../src/output/compat/lock.ts'
import { failure } from '../../src/protocol/failure.ts'
import { hosted } from '../http/hosted.ts'

type Mishap = (request: Request, pass: () => Promise<Response>) => Promise<Response>

const lostReply: Mishap = async (_, pass) => {
  await pass()
  throw new TypeError('fetch failed')
}
const silence: Mishap = async ({ signal }, pass) => {
  await pass()
  if (!signal.aborted) await new Promise((resolve) => signal.addEventListener('abort', resolve))
  throw signal.reason
}
const badGateway: Mishap = (_, pass) => pass().then(() => new Response('<h1>Bad Gateway</h1>', { status: 502 }))
const answering =
  (code: string): Mishap =>
  async () =>
    Response.json(
      { ok: false, envelope_version: '0.2', data: failure('tasks', code, 'Not now.').error },
      { status: 503 },
    )

/** A client whose first requests each meet a mishap. */
async function troubled(mishaps: Mishap[], more: Partial<ClientOptions> = {}) {
  const site = await hosted()
  const bodies: string[] = []
  const options: ClientOptions = {
    url: 'http://localhost',
    token: site.token,
    backoffMs: 1,
    async fetch(request) {
      bodies.push(await request.clone().text())
      const pass = () => site.host.fetch(request)
      return mishaps.shift()?.(request, pass) ?? pass()
    },
    ...more,
  }
  const call = remoteCall(actionTableOf(tasks['~model']), options)
  return { ...site, bodies, call, client: createClient<typeof tasks>(options) }
}

const creation = { record: { title: 'A' } }
const ada = { person: 'ada', workspace: 'default' }

test.each(
  Object.entries({
    'a lost reply': lostReply,
    'a time-out': silence,
    "a proxy's error": badGateway,
    'store-busy': answering('store-busy'),
    'store-unavailable': answering('store-unavailable'),
    'operation-in-progress': answering('operation-in-progress'),
  }),
)('after %s the same bytes are sent again, and applied once', async (_, mishap) => {
  const { client, bodies, ids } = await troubled([mishap, mishap], { timeoutMs: 100 })
  const { id } = unwrap(await client.send('task.create', creation))
  expect(bodies).toEqual([bodies[0], bodies[0], bodies[0]])
  expect(await ids()).toEqual([id])
})

test('after store-unavailable a read is sent again, a bare batch is not, and no outcome is in doubt', async () => {
  const away = answering('store-unavailable')
  expect((await (await troubled([away, away])).client.list('task')).ok).toBe(true)
  const { call, bodies } = await troubled([away])
  expect((await call('task.create', { commands: [creation] }, ada)).ok).toBe(false)
  expect(bodies).toHaveLength(1)
  const { client } = await troubled([away, away], { retries: 1 })
  await expect(client.send('task.create', creation)).rejects.toThrow(/^Not now\. \(operation/)
})

test('an undefined condition is no condition', async () => {
  const { client, host, create } = await troubled([])
  await create('a', { assignee: 'bo' })
  for (const each of [client, host.client()]) {
    expect(unwrap(await each.list('task', { where: { assignee: undefined } })).items).toHaveLength(1)
  }
})

test('when the tries run out, the error shows the id that settles it', async () => {
  const { client } = await troubled([lostReply, answering('store-busy')], { retries: 1 })
  const error = await client.send('task.create', creation).catch((thrown) => thrown)
  expect(error.message).toContain(
    `The outcome is unknown. Send the same operation again, with the id ${error.operationId}`,
  )
  const again = await client.send('task.create', creation, { operationId: error.operationId })
  expect(again).toMatchObject({ answer: { operation: { repeated: true } } })
})

test('a write that may have landed is never reported as refused', async () => {
  const { client } = await troubled([lostReply, answering('unauthenticated')])
  await expect(client.send('task.create', creation)).rejects.toThrow('The outcome is unknown.')
})

test('a bare batch is sent again only if it surely did nothing', async () => {
  const { call, ids, bodies } = await troubled([answering('store-busy'), lostReply])
  const outcome = await call('task.create', { commands: [creation] }, ada)
  expect(outcome).toMatchObject({ error: { code: 'store-unavailable', metadata: { outcome: 'unknown' } } })
  expect([bodies.length, (await ids()).length]).toEqual([2, 1])
})

test('a host that is down, or is none, is named, and no secret is', async () => {
  const { host, token } = await hosted()
  const { url, close } = await host.listen({ port: 0 })
  await close()
  const down = await createClient({ url, token, retries: 1, backoffMs: 1 }).call('log')
  expect(down).toMatchObject({ error: { message: `No answer came from ${url} (ECONNREFUSED).` } })

  const { client } = await troubled([async () => new Response('Welcome')])
  await expect(client.log()).rejects.toThrow('not as a Waybill host does. Check the URL.')
  expect(() => createClient({ url: 'https://ada:hunter2@localhost' })).toThrow(/^(?!.*hunter2)/)
  expect(JSON.stringify(await createClient({ url, token: 'hunter2\nx' }).call('log'))).not.toContain('hunter2')
})

test('watch resumes after a cut, in mid-event too, with no gap or repeat', async () => {
  const cutAfter =
    (frames: number): Mishap =>
    async (_, pass) => {
      const { body, headers } = await pass()
      let left = frames
      const cut = new TransformStream({
        transform(frame, controller) {
          controller.enqueue(left-- > 0 ? frame : frame.slice(0, 30))
          if (left < 0) controller.terminate()
        },
      })
      return new Response(body?.pipeThrough(cut), { headers })
    }
  const { client, create, bodies } = await troubled([cutAfter(1), answering('store-busy'), cutAfter(3)])
  for (const id of 'abcd') await create(id)
  let seen = ''
  for await (const { changes } of client.watch({ since: 0 })) {
    seen += changes[0]?.id
    if (seen.length === 4) break
  }
  expect([seen, bodies.length]).toEqual(['abcd', 4])
})

test('watch goes on with a renewed token, and throws without one', async () => {
  let current = ''
  const { client, create, host, mint, token, tokenId } = await troubled([], { token: () => current })
  current = token
  await create('a')
  const commits = client.watch({ since: 0 })
  await commits.next()
  const renewed = await mint({ person: 'ada' })
  current = renewed.token
  await host.call('token.revoke', { id: tokenId })
  await host.apply({ kind: 'task.create', id: 'b', ...creation })
  expect((await commits.next()).value).toMatchObject({ changes: [{ id: 'b' }] })
  await host.call('token.revoke', { id: renewed.id })
  await expect(commits.next()).rejects.toMatchObject({ code: 'unauthenticated' })
})

test('pins hold where their format is emitted, and a write that cannot be read is not made', async () => {
  const locked = await troubled([], { versions: lockOf(await tasks.contract()) })
  expect((await locked.client.send('task.create', creation)).ok).toBe(true)
  const { client, ids } = await troubled([], { versions: { 'task.summary': 2 } })
  await expect(client.send('task.create', creation)).rejects.toMatchObject({ code: 'format-too-new' })
  expect([(await client.log()).ok, await ids()]).toEqual([true, []])
})

test('a remote call has the digest and the outcome of a local one', async () => {
  const { call, host } = await troubled([])
  const agent = { name: 'bot', session: 'one' }
  const input = { commands: [creation, creation], operationId: 'operation-1', intent: 'Two.', person: 'ada' }
  expect(await call('task.create', input, { ...ada, agent })).toMatchObject({ ok: true, tx: expect.any(Number) })
  expect(await host.call('task.create', { ...input, agent }, ada)).toMatchObject({
    data: { operation: { repeated: true } },
  })
  expect(await call('task.list', { search: 'nothing' }, ada)).toMatchObject({ ok: true, negative: true })
  expect(await call('token.list', {}, ada)).toMatchObject({ error: { code: 'usage' } })
  expect(await call('apply', { body: [] }, ada)).toEqual({
    ...(await host.call('apply', { body: [] }, ada)),
    warnings: [],
  })
  const relayed = await call('task.create', { commands: [creation] }, { ...ada, surface: 'mcp' })
  expect(relayed).toMatchObject({ error: { code: 'envelope-required' } })
})
