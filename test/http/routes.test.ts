import { Validator } from '@seriousme/openapi-schema-validator'
import { Ajv2020 } from 'ajv/dist/2020.js'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { defineApp, defineCollection, defineCommand, defineFormat, defineQuery, envelopeFormat } from 'waybill'
import * as z from 'zod'
import { answerOf, bearer, hosted, tasksWith } from './hosted.ts'

const creation = { kind: 'task.create', id: 'a', record: { title: 'A' } }
const envelope = {
  format: envelopeFormat,
  operationId: 'operation-1',
  mode: 'apply',
  by: { person: 'ada' },
  commands: [creation],
}
const key = { 'idempotency-key': 'operation-1' }
const body = { command: { id: 'a', record: { title: 'A' } } }

describe('writes', () => {
  test('one operation sent in every form is applied once', async () => {
    const { post, host } = await hosted()
    const first = await post('/commands/task.create', body, key)
    expect(first).toMatchObject({ status: 200, ok: true, format: 'operation.answer', envelope_version: '0.2' })
    expect(first.meta.tx).toBeGreaterThan(0)
    const whole = { commands: [body.command], operationId: 'operation-1' }
    for (const again of [
      await post('/commands/task.create', body, { 'idempotency-key': '"operation-1"' }),
      await post('/operations', envelope),
      await post('/operations', `\ufeff${JSON.stringify(envelope, null, 2).replaceAll('\n', '\r\n')}`, key),
      await post('/actions/task.create', whole),
      await host.call('task.create', whole, { person: 'ada', workspace: 'default' }),
    ])
      expect(again.data).toEqual({ ...first.data, operation: { ...first.data.operation, repeated: true } })
  })

  test.each([
    ['/commands/task.create', { ...body, dry_run: true }, key, 'envelope-schema'],
    ['/commands/task.create', { ...body, dryRun: true }, key, 'envelope-schema'],
    ['/commands/task.create', { ...body, mode: 'dry_run' }, key, 'envelope-schema'],
    ['/commands/task.create', { ...body, mode: null }, key, 'envelope-schema'],
    ['/commands/task.create', { ...body, person: 'ada' }, key, 'envelope-schema'],
    ['/commands/task.create', { command: { ...body.command, dry_run: true } }, key, 'member-unknown'],
    ['/commands/task.create', body.command, key, 'envelope-schema'],
    ['/commands/task.create?dryRun', body, key, 'usage'],
    ['/commands/task.create?mode=dryRun', body, key, 'usage'],
    ['/commands/task.create', body, {}, 'usage'],
    ['/commands/task.create', body, { 'idempotency-key': 'short' }, 'envelope-schema'],
    ['/commands/task.create', undefined, key, 'json-invalid'],
    ['/actions/task.create?dryRun=true', { commands: [body.command] }, {}, 'usage'],
    ['/actions/task.create', { commands: [body.command], operationId: 'operation-2' }, key, 'usage'],
    ['/operations?dryRun=true', envelope, {}, 'usage'],
    ['/operations?dryRun', [creation], {}, 'usage'],
    ['/operations?dryRun=1', [creation], {}, 'usage'],
    ['/operations?body=1', [creation], {}, 'usage'],
    ['/operations?dry_run=true', [creation], {}, 'usage'],
    ['/operations', envelope, { 'idempotency-key': 'operation-2' }, 'usage'],
    ['/operations', [creation], key, 'usage'],
    ['/operations', { ...envelope, by: { person: 'eve' } }, {}, 'person-mismatch'],
  ])('a doubtful write is refused and changes nothing: %s %j %j', async (path, sent, headers, code) => {
    const { post, ids } = await hosted()
    expect((await post(path, sent, headers)).data.code).toBe(code)
    expect(await ids()).toEqual([])
  })

  test('a bare batch is previewed by the query, and applied without it', async () => {
    const { post, ids } = await hosted()
    expect((await post('/operations?dryRun=true', [creation])).data).toMatchObject({ ok: true, dryRun: true })
    expect(await ids()).toEqual([])
    await post('/operations', creation)
    expect(await ids()).toEqual(['a'])
  })

  test('a refusal has the status of its code, and keeps its answer', async () => {
    const { create, command, get } = await hosted()
    await create('a')
    await create('b', { parent: 'a' })
    const refusals = [
      await create('a'),
      await command('task.update', { command: { id: 'a', expectedRevision: 7, patch: {} } }),
      await command('task.finish', { command: { id: 'a', expectedRevision: 1 } }),
      await command('task.delete', { command: { id: 'c', expectedRevision: 1 } }),
    ]
    expect(refusals.map(({ status, data }) => [status, data.code, data.answer.ok])).toEqual([
      [409, 'id-duplicate', false],
      [409, 'revision-conflict', false],
      [422, 'tasks:open-subtask', false],
      [404, 'record-missing', false],
    ])
    expect(await get('/collections/tasks/c')).toMatchObject({ status: 404, format: 'error' })
  })

  test("an agent's change is proposed, accepted by its person, and undone", async () => {
    const { create, command, post, mint, ids } = await hosted()
    const agent = bearer((await mint({ person: 'ada', agent: 'bot' })).token)
    await create('a')
    const removal = { command: { id: 'a', expectedRevision: 1 } }
    expect((await command('task.delete', removal, agent)).status).toBe(403)
    const { data } = await command('task.delete', { ...removal, mode: 'propose' }, agent)
    expect((await post(`/proposals/${data.proposal.id}/accept`, undefined, agent)).status).toBe(403)
    expect((await post(`/proposals/${data.proposal.id}/accept`, { dry_run: true })).status).toBe(400)
    expect((await post(`/proposals/${data.proposal.id}/accept`)).status).toBe(200)
    expect(await ids()).toEqual([])
    expect((await post('/undo', { operation: data.operation.id }, key)).data.operation.id).toBe('operation-1')
    expect(await ids()).toEqual(['a'])
  })
})

describe('reads', () => {
  test('a filter can be written in every form', async () => {
    const { create, ids, get } = await hosted()
    await create('a', { priority: 0, labels: ['x'], title: 'k=v', pinned: true })
    await create('b', { priority: 3, title: '3', pinned: false })
    const expected = {
      'where={"priority":0}': ['a'],
      'where=priority=3': ['b'],
      'where[priority]=3': ['b'],
      'where[title]=3': ['b'],
      'where=title=k=v': ['a'],
      'where[pinned]=false': ['b'],
      'where[priority][gte]=1&where[priority][lt]=4': ['b'],
      'where=status=open&where=priority[lt]=1': ['a'],
      'where[labels][contains]=x': ['a'],
      'where[priority][in]=0&where[priority][in]=3&order=-priority': ['b', 'a'],
      'where[priority][in]=[3,4]': ['b'],
      'limit=1': ['a'],
    }
    for (const [query, found] of Object.entries(expected)) expect([query, await ids(query)]).toEqual([query, found])
    expect((await get('/collections/tasks?fields=title&count=true&limit=1')).data).toMatchObject({
      items: [{ id: 'a', revision: 1, title: 'k=v' }],
      count: 2,
    })
  })

  test.each([
    'limit=',
    'limit=1&limit=2',
    'limt=1',
    'count=maybe',
    'where=status',
    'where={"status":',
    'where[titel]=x',
    'where[status]=open&where={}',
    'where[__proto__][polluted]=1',
    '__proto__[polluted]=1',
    `where${'[a]'.repeat(3000)}=1`,
  ])('a query that does not fit is a usage error, never an unfiltered page (%#)', async (query) => {
    const { get } = await hosted()
    expect(await get(`/collections/tasks?${query}`)).toMatchObject({ status: 400, data: { code: 'usage' } })
    expect('polluted' in {}).toBe(false)
  })

  test('any id comes back through its path', async () => {
    const { create, get, post } = await hosted()
    const piece = fc.constantFrom('/', '.', '%', '%2F', '%25', '?', '#', '+', ' ', '\\', 'é', '😀', '\u2028', 'a')
    const id = fc.array(piece, { minLength: 1, maxLength: 5 }).map((pieces) => pieces.join(''))
    for (const each of new Set([...fc.sample(id, 60), '__proto__', '.', '..'])) {
      await create(each)
      // A URL cannot hold a segment of dots alone.
      const found = /^\.\.?$/.test(each)
        ? await post('/actions/task.show', { id: each })
        : await get(`/collections/tasks/${encodeURIComponent(each)}`)
      expect(found.data.id).toBe(each)
    }
    await create('docs/read.me')
    expect((await get('/collections/tasks/docs/read.me')).data.id).toBe('docs/read.me')
    expect((await get('/history/tasks/docs/read.me')).data.items).toHaveLength(1)
  })

  test('a wrong path or method gets an envelope that says what would work', async () => {
    const { get, command, request } = await hosted()
    const missing = await command('task.creat', body)
    expect(missing).toMatchObject({ status: 404, ok: false, format: 'error' })
    expect(missing.data.message).toContain('/commands/task.create')
    const wrong = await get('/commands/task.create')
    expect([wrong.status, wrong.headers.get('allow'), wrong.format]).toEqual([405, 'POST', 'error'])
    expect((await request('/collections/tasks', { method: 'HEAD' })).status).toBe(200)
  })

  test('what the author hides, and what needs the store itself, has no route', async () => {
    const { post, get, create } = await hosted(tasksWith({ surfaces: { http: { hide: ['task.create'] } } }))
    expect((await create('a')).status).toBe(404)
    for (const name of ['task.create', 'token.create', 'erase', 'export', 'store.copy'])
      expect((await post(`/actions/${name}`, {})).status).toBe(404)
    expect((await post('/operations', envelope)).data.code).toBe('kind-unknown')
    expect(Object.keys((await get('/openapi.json')).paths)).not.toContain('/commands/task.create')
  })

  test('every route is under the base path', async () => {
    const { get, request } = await hosted(undefined, { http: { basePath: '/api/v1/' } })
    expect((await get('/api/v1/whoami')).data).toEqual({ person: 'ada', workspace: 'default' })
    for (const path of ['/whoami', '/api/v1x/whoami', '/api/v1']) expect((await get(path)).status).toBe(404)
    expect((await get('/api/v1/openapi.json')).servers).toEqual([{ url: '/api/v1' }])
    expect((await request('/api/v1/review')).headers.get('location')).toBe('review/inbox')
    expect((await get('/.well-known/oauth-protected-resource/api/v1/mcp')).resource).toBe('http://localhost/api/v1/mcp')
  })
})

const tree = z.object({
  name: z.string(),
  get children() {
    return z.array(tree).optional()
  },
})
const notes = defineCollection({
  name: 'notes',
  subject: 'note',
  schema: z.object({ text: z.string(), outline: tree.optional() }),
  formatVersion: 3,
  olderFormats: (format) =>
    format.alsoServes({
      version: 2,
      deprecated: 'It goes soon.',
      schema: z.object({ id: z.string(), body: z.string() }),
      from: ({ id, text }) => ({ id, body: text }),
    }),
})
const notesApp = defineApp({
  name: 'notes',
  version: '3.0.0',
  collections: [notes],
  commands: [
    defineCommand({
      kind: 'note.crash',
      description: 'Throws.',
      precondition: 'inherent',
      input: z.object({ outline: tree.optional() }),
      run() {
        throw new Error('the password is hunter2')
      },
    }),
  ],
  queries: [
    defineQuery({
      name: 'note.echo',
      description: 'Gives its input.',
      input: z.object({ outline: tree, sizes: z.array(z.number()) }),
      format: defineFormat({ address: 'note.echo', schema: z.object({ outline: tree, sizes: z.array(z.number()) }) }),
      run: ({ input }) => input,
    }),
  ],
})

test('a pin is served, or refused before anything is written', async () => {
  const { command, get } = await hosted(notesApp)
  const write = (pin: string) =>
    command('note.create', { command: { id: 'n', record: { text: 'T' } } }, { 'format-version': pin })
  expect(await write('note.summary=1')).toMatchObject({ status: 406, data: { code: 'format-too-old' } })
  expect(await write('note.summary=4')).toMatchObject({ status: 406, data: { code: 'format-too-new' } })
  expect(await write('two')).toMatchObject({ status: 400 })
  expect((await write('note.summary=2')).data.results[0].result).toEqual({ id: 'n', body: 'T' })
  const older = { version: 2, data: { body: 'T' }, warnings: [{ rule_name: 'format-deprecated' }] }
  expect(await get('/collections/notes/n', { 'format-version': '2' })).toMatchObject(older)
  expect(await get('/collections/notes/n', { 'known-format-versions': 'a.b=9,note.summary=2' })).toMatchObject(older)
})

test("a query's input is decoded by its schema", async () => {
  const { get } = await hosted(notesApp)
  const { data } = await get('/queries/note.echo?outline[name]=1&outline[children]=[{"name":"2"}]&sizes=1.5')
  expect(data).toEqual({ outline: { name: '1', children: [{ name: '2' }] }, sizes: [1.5] })
})

test('a fault is masked, and goes to the operator', async () => {
  const { command, faults } = await hosted(notesApp)
  const answer = await command('note.crash', { command: {} })
  expect(answer).toMatchObject({ status: 500, data: { code: 'internal' } })
  expect(JSON.stringify(answer)).not.toContain('hunter2')
  expect(String(faults)).toContain('hunter2')
})

describe('the OpenAPI document', () => {
  test.each([tasksWith({}), notesApp])('of $name is valid, and needs no token', async (app) => {
    const { host } = await hosted(app as typeof notesApp)
    const document = await (await host.fetch(new Request('http://localhost/openapi.json'))).json()
    const validator = new Validator()
    expect(await validator.validate(document)).toEqual({ valid: true })
    expect(validator.version).toBe('3.1')
  })

  test('describes what is sent and what comes back', async () => {
    const { request, create } = await hosted()
    const ajv = new Ajv2020({ strict: false }).addSchema(await (await request('/openapi.json')).json(), 'api')
    const fits = (at: string, value: unknown) =>
      ajv.validate({ $ref: `api#/${at}/content/application~1json/schema` }, value)
    const route = 'paths/~1commands~1task.create/post'
    expect(fits(`${route}/requestBody`, body)).toBe(true)
    expect(fits(`${route}/requestBody`, { command: { record: {} } })).toBe(false)
    expect(fits(`${route}/responses/200`, await create('a'))).toBe(true)
    expect(fits('components/responses/Error', await create('a'))).toBe(true)
    const page = await answerOf(await request('/collections/tasks'))
    expect(fits('paths/~1collections~1tasks/get/responses/200', page)).toBe(true)
    expect(fits(`${route}/responses/200`, page)).toBe(false)
  })
})
