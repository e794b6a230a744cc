import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { bundle, run, temporaryFolder } from '../support/process.ts'
import { connectClient, connectOldClient, envelopeIn } from './clients.ts'
import { serving } from './serving.ts'

const program = await bundle('test/mcp/main.ts')
const store = join(temporaryFolder(), 'store.db')
const token = (await run(program, ['token', 'create', '--person', 'ann', '--store', store])).stdout.trim()
const hosts = await Promise.all([serving(program, store), serving(program, store)])
afterAll(() => Promise.all(hosts.map((host) => host.stop())))

const stdio = { args: [program, 'mcp', '--store', store, '--person', 'ann'] }
const generations = [
  { client: 'client 2 with server/discover', connect: connectClient },
  {
    client: 'client 2 with initialize',
    connect: (address: Parameters<typeof connectClient>[0]) => connectClient(address, 'legacy'),
  },
  { client: 'SDK 1', connect: connectOldClient },
]
const pairs = [
  ...generations.map((each) => ({ ...each, transport: 'stdio', address: stdio })),
  ...generations.map((each) => ({ ...each, transport: 'HTTP', address: { url: hosts[0].url, token } })),
  {
    client: 'client 2',
    connect: connectClient,
    transport: 'stdio to a host',
    address: { args: [program, 'mcp', '--store', hosts[0].url], env: { TASKS_TOKEN: token } },
  },
]

describe.each(pairs)('$client over $transport', ({ connect, address }) => {
  let client: Awaited<ReturnType<typeof connect>>
  const call = async (name: string, sent: object) => envelopeIn(await client.callTool({ name, arguments: { ...sent } }))
  const write = (name: string, sent: object) => call(name, { operationId: randomUUID(), ...sent })
  beforeAll(async () => {
    client = await connect(address)
    // A client checks results against an output schema only once it has listed the tools.
    await client.listTools()
  })
  afterAll(() => client.close())

  test('is briefed, and lists the tools', async () => {
    expect(client.getServerVersion()).toMatchObject({ name: 'tasks', version: '1.0.0' })
    expect(client.getInstructions()).toContain('A task list that people and agents share.')
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(
      expect.arrayContaining(['task_create', 'apply', 'undo']),
    )
  })

  test('writes, reads, and gets a refusal with its code and fix', async () => {
    const [{ result }] = (await write('task_create', { record: { title: 'x' } })).data.results
    expect(await call('task_show', { id: result.id })).toMatchObject({ format: 'task.summary', data: result })
    const refused = await write('task_finish', { id: result.id, expectedRevision: 7 })
    expect(refused.data.answer.results[0].refusals).toMatchObject([
      { code: 'revision-conflict', fix: { read: [{ list: 'tasks', id: result.id }] } },
    ])
  })

  test('applies a batch', async () => {
    const commands = ['a', 'b'].map((title) => ({ kind: 'task.create', record: { title } }))
    expect((await write('apply', { commands })).data.affected).toHaveLength(2)
  })

  test("is an agent, even with a person's credential", async () => {
    const [id] = (await write('task_create', { record: { title: 'x' } })).data.affected
    expect((await write('task_delete', { id, expectedRevision: 1 })).data.code).toBe('mode-not-allowed')
    expect((await call('log', { record: id })).data.items).toMatchObject([
      { person: 'ann', agent: { name: 'mcp' }, client: 'mcp' },
    ])
  })
})

test('either of two hosts answers the next request, and no session is kept', async () => {
  const [first, second] = await Promise.all(hosts.map(({ url }) => connectOldClient({ url, token })))
  const params = { name: 'task_create', arguments: { operationId: randomUUID(), record: { title: 'x' } } }
  await first?.callTool(params)
  expect(first?.transport?.sessionId).toBeUndefined()
  expect(envelopeIn((await second?.callTool(params)) ?? {}).data.operation.repeated).toBe(true)
  await Promise.all([first?.close(), second?.close()])
})

test("stdout holds only protocol, a handler's line goes to stderr, and the end of stdin ends the server", async () => {
  const params = { name: 'echo_noisy', arguments: { operationId: randomUUID() } }
  const stdin = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params })
  const { code, stdout, stderr } = await run(program, stdio.args.slice(1), { stdin })
  expect(JSON.parse(stdout)).toMatchObject({ id: 1, result: { isError: false } })
  expect([code, stderr]).toEqual([0, 'a line from a handler\n'])
})
