import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { expect, onTestFinished } from 'vitest'
import { envelopeIn } from '../mcp/clients.ts'
import { bundle, run, temporaryFolder } from '../support/process.ts'

const program = await bundle('examples/shop/main.ts')

/** An agent refunds two invoices over MCP. `large` must have a total of 200 or more. */
export async function tellRefundStory(store: string, { small, large }: { small: string; large: string }) {
  const cwd = temporaryFolder()
  const flags = ['--store', store, '--person', 'ann']
  const person = async (...args: string[]) => {
    const { stdout, stderr } = await run(program, [...args, '--json'], { cwd, env: { SHOP_STORE: store } })
    expect(JSON.parse(stdout), stderr).toMatchObject({ ok: true })
    return JSON.parse(stdout).data
  }
  const client = new Client({ name: 'support', version: '1' })
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [program, 'mcp', ...flags], cwd }))
  onTestFinished(() => client.close())
  const agent = async (name: string, sent: object) =>
    envelopeIn(await client.callTool({ name, arguments: { ...sent } }))
  const refundOf = async (id: string, amount: string, operationId: string) => {
    const { hash } = (await agent('invoice_show', { id })).data
    return { operationId, id, expectedHash: hash, amount, reason: 'Charged twice.' }
  }
  const creditNotes = async () =>
    (await agent('invoice_list', { where: { total: { lt: '0' } } })).data.items.map(({ total }) => total)
  const folder = join(cwd, '.shop/payments')
  const paid = () =>
    (existsSync(folder) ? readdirSync(folder) : []).map(
      (file) => JSON.parse(readFileSync(join(folder, file), 'utf8')).amount,
    )
  const tools = (await client.listTools()).tools.map(({ name }) => name)
  expect(tools.filter((name) => /refund|accept/.test(name)).sort()).toEqual([
    'invoice_refund',
    'refund_list',
    'refund_show',
  ])

  const first = await refundOf(small, '0.99', 'refund-small')
  const applied = await agent('invoice_refund', first)
  expect(applied).toMatchObject({ ok: true, data: { mode: 'apply' } })
  expect((await agent('invoice_refund', first)).data).toMatchObject({
    results: applied.data.results,
    operation: { repeated: true },
  })
  expect((await agent('invoice_refund', await refundOf(small, '99', 'refund-too-much'))).data.code).toBe(
    'shop:over-refund',
  )

  const second = await refundOf(large, '150.00', 'refund-large')
  expect((await agent('invoice_refund', second)).data.code).toBe('mode-not-allowed')
  const { proposal } = (await agent('invoice_refund', { ...second, mode: 'propose' })).data
  expect(await person('effect', 'work')).toMatchObject({ delivered: 1 })
  expect([await creditNotes(), paid()]).toEqual([['-0.99'], ['0.99']])

  await person('proposal', 'accept', proposal.id, '--person', 'ann')
  await agent('invoice_refund', { ...second, mode: 'propose' })
  expect((await agent('operation_show', { id: 'refund-large' })).data.status).toBe('accepted')
  expect((await agent('invoice_refund', await refundOf(large, '1', 'refund-a-bit-more'))).data.code).toBe(
    'mode-not-allowed',
  )
  expect(await person('effect', 'work')).toMatchObject({ delivered: 1 })
  expect(await person('effect', 'work')).toMatchObject({ delivered: 0 })
  expect([await creditNotes(), paid()]).toEqual([
    ['-0.99', '-150.00'],
    ['0.99', '150.00'],
  ])
  expect((await agent('refund_list', {})).data.items).toMatchObject([
    { payment: expect.any(String) },
    { payment: expect.any(String) },
  ])
}
