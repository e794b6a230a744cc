import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import tasks from '../../examples/tasks/app.ts'
import { bundle } from '../support/process.ts'
import { envelope, manyTasks, userOfApp, userOfProgram } from './shell.ts'

const program = await bundle('examples/tasks/main.ts')
const owner = userOfApp(tasks)
await owner.data('import tasks -', { stdin: manyTasks(3) })
const { token } = await owner.data('token create --person ada')

const server = spawn(process.execPath, [program, 'serve', '--port', '0', '--no-access-log'], { cwd: owner.folder })
afterAll(() => void server.kill('SIGKILL'))
const [url = ''] = /http:\/\/127\.0\.0\.1:\d+/.exec(String((await once(server.stderr, 'data'))[0])) ?? []
const env = { TASKS_STORE: url, TASKS_TOKEN: token }
const visitor = userOfApp(tasks)

test("with a host's URL, the token decides the person and the workspace", async () => {
  const create = 'task create --id r --title R --operation-id operation-1'
  await visitor.data(create, { env })
  expect((await owner.data(`${create} --person ada`)).operation.repeated).toBe(true)
  expect((await visitor.data('task claim r --person bob', { env })).code).toBe('person-mismatch')
  expect((await visitor.data('task list --workspace other', { env })).code).toBe('usage')
  expect(await visitor.data('task list -l --all --limit 2', { env })).toHaveLength(4)
  const stdin = JSON.stringify({ kind: 'task.claim', id: 'r' })
  await visitor.data('apply - --operation-id operation-2', { env, stdin })
  expect((await owner.data('task show r')).assignee).toBe('ada')
  expect((await visitor.data('doctor', { env })).healthy).toBe(true)
})

test('a host is told of --agent, and serves no upkeep', async () => {
  expect((await visitor.data('task delete t00000@1 --agent bot', { env })).code).toBe('mode-not-allowed')
  const stdin = JSON.stringify({ kind: 'task.delete', id: 't00000' })
  for (const line of ['task delete t00000 --unguarded --agent bot', 'apply - --agent bot']) {
    expect((await visitor.data(line, { env, stdin })).code, line).toBe('envelope-required')
  }
  const { proposal } = await visitor.data('task delete t00000@1 --agent bot --propose', { env })
  expect((await visitor.data(`proposal accept ${proposal.id} --agent bot`, { env })).code).toBe('not-permitted')
  for (const line of ['export tasks -F json', 'serve']) expect((await visitor.text(line, { env })).code, line).toBe(2)
})

test('with no token, the error names the variable', async () => {
  expect(await visitor.data(`task list --store ${url}`)).toMatchObject({
    code: 'unauthenticated',
    message: expect.stringContaining('TASKS_TOKEN'),
  })
})

test.each([
  ['a file', {}, 't00001'],
  ['a host', env, 't00002'],
])('mcp on %s is an agent with a session, and cannot name another person', async (_, env, id) => {
  const client = new Client({ name: 'test', version: '1.0.0' })
  const args = [program, 'mcp', '--person', 'ada']
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd: owner.folder, env }))
  const call = async (name: string, given: object) =>
    (await client.callTool({ name, arguments: { ...given } })).structuredContent as { data: { code?: string } }

  await call('task_claim', { id, operationId: `claim-${id}` })
  expect((await owner.data('log')).items[0]).toMatchObject({
    person: 'ada',
    client: 'mcp',
    agent: { session: expect.any(String) },
  })
  expect((await call('task_delete', { id, expectedRevision: 2, operationId: `delete-${id}` })).data.code).toBe(
    'mode-not-allowed',
  )
  await owner.data('apply -', {
    stdin: envelope([{ kind: 'task.create', record: { title: 'x' } }], {
      operationId: `bobs-${id}`,
      by: { person: 'bob' },
    }),
  })
  expect((await call('operation_show', { id: `bobs-${id}`, person: 'bob' })).data.code).toBe('record-missing')
  await client.close()
})

async function mcpClient(path: string, cwd: string, env: Record<string, string>) {
  const client = new Client({ name: 'test', version: '1.0.0' })
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [path, 'mcp'], cwd, env }))
  onTestFinished(() => client.close())
  return client
}

test.each([
  ['a file', {}],
  ['a host', env],
])("mcp on %s lists only the tools of its token's grants", async (_, env) => {
  const { token } = await owner.data('token create --person ada --grant task.claim')
  const { tools } = await (await mcpClient(program, owner.folder, { ...env, TASKS_TOKEN: token })).listTools()
  expect(tools.map(({ name }) => name).sort()).toEqual(['apply', 'task_claim'])
})

test('mcp on a file has the claims of its token, until that is revoked', async () => {
  const scoped = await bundle('test/cli/scoped-main.ts')
  const { data, text, folder } = userOfProgram(scoped)
  for (const team of ['red', 'blue']) await data(`note create --id ${team} --team ${team}`)
  const { token, id } = await data('token create --person ada --claims {"team":"red"}')
  const env = { NOTES_TOKEN: token }
  const client = await mcpClient(scoped, folder, env)
  const list = async () => (await client.callTool({ name: 'note_list', arguments: {} })).structuredContent
  expect(await list()).toMatchObject({ data: { items: [{ id: 'red' }] } })
  expect((await text('mcp --person bob', { env })).stderr).toContain('decides the person')
  await data(`token revoke ${id}`)
  expect(await list()).toMatchObject({ data: { code: 'unauthenticated' } })
  expect((await text('mcp', { env })).stderr).toContain('NOTES_TOKEN')
})

test('serve drains on SIGTERM', async () => {
  server.kill('SIGTERM')
  expect(await once(server, 'exit')).toEqual([143, null])
})
