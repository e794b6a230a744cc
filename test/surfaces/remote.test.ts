import { once } from 'node:events'
import { type AddressInfo, connect, createServer } from 'node:net'
import { join } from 'node:path'
import { afterAll, describe, expect, test } from 'vitest'
import { envelopeFormat } from 'waybill'
import { bundle, temporaryFolder } from '../support/process.ts'
import { deploy } from './deployment.ts'
import { library, surfaces } from './surfaces.ts'

const deployment = await deploy(await bundle('test/mcp/main.ts'), join(temporaryFolder(), 'store.db'))
afterAll(() => deployment.stop())
const named = (...names: string[]) => surfaces.filter(({ surface }) => names.includes(surface))

/** Passes everything on to the host, but hangs up in place of the first reply to a write. */
async function losingFirstReply() {
  let lost = 0
  const relay = createServer((near) => {
    const far = connect(Number(new URL(deployment.url).port), '127.0.0.1')
    let writing = false
    near.on('data', (chunk) => {
      writing ||= chunk.includes('POST /')
      far.write(chunk)
    })
    far.on('data', (chunk) => (writing && lost++ === 0 ? near.destroy() : near.write(chunk)))
    for (const [one, other] of [
      [near, far],
      [far, near],
    ])
      one?.on('error', () => {}).on('close', () => other?.destroy())
  })
  await once(relay.listen(0, '127.0.0.1'), 'listening')
  return { url: `http://127.0.0.1:${(relay.address() as AddressInfo).port}`, relay }
}

describe.each(named('the remote CLI', 'the client'))('$surface', ({ open }) => {
  test('makes an operation id, and sends the same one again when the reply is lost', async () => {
    const { url, relay } = await losingFirstReply()
    const writer = await deployment.writer('ann', `lost-${new URL(url).port}`)
    const { data } = await (await open({ ...deployment, url }, writer)).send('task.create', {
      command: { record: { title: 'x' } },
    })
    relay.close()
    expect(data.operation.repeated).toBe(true)
    expect((await library(deployment, writer).send('task.list', {})).data.items).toEqual([data.results[0].result])
  })

  test('shows the id that it made on an error', async () => {
    const connection = await open(deployment, { person: 'ann', workspace: 'default', token: 'made-up' })
    const { data } = await connection.send('task.create', { command: { record: { title: 'x' } } })
    expect(data).toMatchObject({
      code: 'unauthenticated',
      metadata: { operation_id: expect.stringMatching(/^[\w-]{8,}$/) },
    })
  })
})

test.each(named('the remote CLI', 'HTTP', 'the client', 'MCP over HTTP'))(
  "through $surface, an agent's token is logged as that agent's although the envelope names none",
  async ({ open, surface }) => {
    const writer = await deployment.writer('ann', 'unnamed')
    const id = surface.replaceAll(' ', '-')
    const commands = [{ kind: 'task.create', id, record: { title: 'x' } }]
    const body = {
      format: envelopeFormat,
      operationId: `operation-${id}`,
      mode: 'apply',
      by: { person: 'ann' },
      commands,
    }
    await (await deployment.keep(open(deployment, writer))).send('apply', { body })
    const { items } = (await library(deployment, writer).send('log', { record: id })).data
    expect(items).toMatchObject([{ person: 'ann', agent: { name: 'bot' }, client: 'bot' }])
  },
)
