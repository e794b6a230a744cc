import { describe, expect, test } from 'vitest'
import { type Client, createClient, unwrap } from 'waybill/client'
import type tasks from '../../examples/tasks/app.ts'
import { hosted } from '../http/hosted.ts'

type Open = (agent?: string) => Promise<Client<typeof tasks>>

const ways: Record<string, () => Promise<Open>> = {
  async 'on a host'() {
    const { host, mint } = await hosted(undefined, { http: { basePath: '/api' } })
    const { url } = await host.listen({ port: 0 })
    return async (agent) => createClient({ url: `${url}/`, token: (await mint({ person: 'ada', agent })).token })
  },
  async 'in process'() {
    const { host } = await hosted()
    return async (name) => host.client({ person: 'ada', workspace: 'default', agent: name ? { name } : undefined })
  },
}

const task = (id: string, fields = {}) => ({ id, record: { title: id, ...fields } })

describe.each(Object.entries(ways))('%s', (_, start) => {
  test('a write gets a new id, gives its result, and is replayed under that id', async () => {
    const client = await (await start())()
    const first = await client.send('task.create', task('..'))
    expect(first).toMatchObject({ ok: true, data: { id: '..', revision: 1, priority: 2 } })
    expect(first.operationId).toMatch(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/)
    const again = await client.batch([{ kind: 'task.create', ...task('..') }], { operationId: first.operationId })
    expect(again).toMatchObject({ data: [unwrap(first)], answer: { operation: { repeated: true } } })
    expect(unwrap(await client.show('task', '..'))).toEqual(unwrap(first))
    expect(unwrap(await client.operation(first.operationId)).status).toBe('applied')
  })

  test('a refusal is a value, with its code, data and id; a fault is thrown', async () => {
    const client = await (await start())()
    await client.batch([
      { kind: 'task.create', ...task('a') },
      { kind: 'task.create', ...task('b', { parent: 'a' }) },
    ])
    expect(await client.send('task.finish', { id: 'a', expectedRevision: 1 })).toMatchObject({
      ok: false,
      code: 'tasks:open-subtask',
      refusals: [{ data: { id: 'b' } }],
      operationId: expect.any(String),
    })
    expect(await client.show('task', 'c')).toMatchObject({ ok: false, code: 'record-missing' })
    await expect(client.list('task', { cursor: 'x' })).rejects.toMatchObject({ name: 'ClientError', code: 'usage' })
  })

  test('an unknown option, or a value that JSON would change, never becomes a write', async () => {
    const client = await (await start())()
    await client.send('task.create', task('a', { offset: 1 }))
    const update = { id: 'a', expectedRevision: 1, patch: { title: 'B' } }
    const misspelt = { dryRun: true } as never
    expect(await client.send('task.update', update, misspelt)).toMatchObject({ code: 'envelope-schema' })
    expect(await client.batch([{ kind: 'task.update', ...update }], misspelt)).toMatchObject({
      code: 'envelope-schema',
    })
    const notANumber = { ...update, patch: { offset: Number.NaN } }
    expect(await client.send('task.update', notANumber)).toMatchObject({ code: 'json-invalid' })
    expect(unwrap(await client.show('task', 'a')).revision).toBe(1)
  })

  test('pages are walked to the end, and queries and the log are read', async () => {
    const client = await (await start())()
    await client.batch([...'abcde'].map((id) => ({ kind: 'task.create', ...task(id) })))
    const [sizes, ids]: [number[], string[]] = [[], []]
    for await (const page of client.pages('task', { limit: 2 })) sizes.push(page.items.length)
    for await (const { id } of client.each('task', { limit: 2, where: { id: { ne: 'c' } }, order: '-id' })) ids.push(id)
    expect([sizes, ids.join('')]).toEqual([[2, 2, 1], 'edba'])
    expect(unwrap(await client.query('task.ready', { limit: 3 })).items).toHaveLength(3)
    expect(unwrap(await client.log({ record: 'a' })).items).toMatchObject([{ person: 'ada' }])
  })

  test('writers who change one record at once lose no change', async () => {
    const client = await (await start())()
    await client.send('task.create', task('a', { offset: 0 }))
    const add = (attempts?: number) =>
      client.change('task', 'a', 'task.update', ({ offset = 0 }) => ({ patch: { offset: offset + 1 } }), { attempts })
    expect((await Promise.all([add(), add(), add(), add(), add()])).every(({ ok }) => ok)).toBe(true)
    expect(unwrap(await client.show('task', 'a')).offset).toBe(5)

    const overtaken = async () => {
      await add()
      return {}
    }
    const given = await client.change('task', 'a', 'task.finish', overtaken, { attempts: 2 })
    expect(given).toMatchObject({ ok: false, code: 'revision-conflict' })
    expect(unwrap(await client.show('task', 'a'))).toMatchObject({ offset: 7, status: 'open' })
    expect(await client.change('task', 'z', 'task.finish', () => ({}))).toMatchObject({ code: 'record-missing' })
  })

  test('a proposal is made, watched, accepted and undone', async () => {
    const open = await start()
    const [person, agent] = [await open(), await open('bot')]
    await person.send('task.create', task('a'))
    const removal = { id: 'a', expectedRevision: 1 }
    expect(await agent.send('task.delete', removal)).toMatchObject({ code: 'mode-not-allowed' })
    const { operationId } = await agent.send('task.delete', removal, { mode: 'propose', intent: 'Not needed.' })
    const [{ id }] = unwrap(await person.proposals.list({ status: 'open' })).items as [never]
    expect(await agent.proposals.accept(id)).toMatchObject({ code: 'not-permitted' })
    unwrap(await person.proposals.accept(id))
    unwrap(await person.undo({ operation: operationId }))

    const stop = new AbortController()
    const types = []
    for await (const { type } of person.watch({ since: 0, signal: stop.signal }))
      if (types.push(type) === 4) stop.abort()
    expect(types).toEqual(['apply', 'propose', 'accept', 'undo'])
  })
})
