import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { expect, onTestFinished, test } from 'vitest'
import { openTab } from '../support/chromium.ts'
import { newFile } from '../support/operations.ts'
import { bundle, run } from '../support/process.ts'

async function serve(program: string, store: string) {
  const child = spawn(process.execPath, [program, 'serve', '--port', '0', '--store', store])
  const closed = once(child, 'close')
  onTestFinished(() => void child.kill('SIGKILL'))
  let log = ''
  const url = await new Promise<string>((resolve, reject) => {
    child.stderr.on('data', (chunk) => {
      log += chunk
      const [found] = /http:\/\/127\.0\.0\.1:\d+/.exec(log) ?? []
      if (found) resolve(found)
    })
    closed.then(() => reject(new Error(log)))
  })
  return { url, log: () => log, stop: () => child.kill('SIGTERM') && closed }
}

test('an agent proposes over MCP, and a person sees it arrive, accepts it and undoes it', async (context) => {
  const { tab, complaints } = await openTab(context)
  const [program, store] = [await bundle('examples/tasks/main.ts'), newFile()]
  const cli = async (...args: string[]) =>
    JSON.parse((await run(program, [...args, '--store', store, '--json'])).stdout).data
  await cli('task', 'create', '--id', 'docs', '--title', 'Write the docs')
  const persons = await cli('token', 'create', '--person', 'ann')
  const agents = await cli('token', 'create', '--person', 'ann', '--agent', 'planner')
  const host = await serve(program, store)

  await tab.goto(`${host.url}/review`)
  await tab.getByLabel('Token').fill(persons.token)
  await tab.getByRole('button', { name: 'Sign in' }).click()
  await tab.getByText('Nothing is waiting').waitFor()
  let loads = 0
  await tab.waitForLoadState()
  tab.on('load', () => loads++)

  const intent = 'Rename <img src=x onerror=alert(1)> it'
  const title = '<script>alert(2)</script><b>Guide</b>'
  const agent = new Client({ name: 'planner', version: '1.0.0' })
  const requestInit = { headers: { authorization: `Bearer ${agents.token}` } }
  await agent.connect(new StreamableHTTPClientTransport(new URL('/mcp', host.url), { requestInit }))
  const change = {
    operationId: 'rename-docs',
    mode: 'propose',
    intent,
    id: 'docs',
    expectedRevision: 1,
    patch: { title },
  }
  expect((await agent.callTool({ name: 'task_update', arguments: change })).isError).toBeFalsy()

  const arrived = tab.getByRole('link', { name: intent })
  expect(await arrived.innerText()).toContain('planner for ann')
  expect(loads).toBe(0)
  await arrived.click()
  await tab.getByRole('cell', { name: title }).waitFor()
  expect(await tab.locator('main img, main script, td b').count()).toBe(0)

  await tab.getByRole('button', { name: 'Accept 1 change' }).click()
  await tab.getByText('Accepted by ann').waitFor()
  const learnt = await agent.callTool({ name: 'operation_show', arguments: { id: 'rename-docs' } })
  expect(learnt.structuredContent).toMatchObject({ data: { status: 'accepted' } })
  await agent.close()

  await tab.getByRole('link', { name: 'Timeline' }).click()
  await tab.getByRole('listitem').filter({ hasText: intent }).getByRole('link', { name: 'Undo' }).click()
  await tab.getByText('This is a dry run').waitFor()
  expect(await cli('task', 'show', 'docs')).toMatchObject({ title, revision: 2 })
  await tab.getByLabel('Reason for undoing').fill('The old title was clearer')
  await tab.getByRole('button', { name: 'Undo 1 change' }).click()
  await tab.getByRole('heading', { name: 'The old title was clearer' }).waitFor()
  expect(await cli('task', 'show', 'docs')).toMatchObject({ title: 'Write the docs', revision: 3 })

  await tab.getByRole('link', { name: 'tasks/docs' }).click()
  await tab.getByText('Live').waitFor()
  expect(await tab.getByText(/^revision \d$/).allInnerTexts()).toEqual(['revision 3', 'revision 2', 'revision 1'])
  expect(complaints).toEqual([])

  await host.stop()
  await tab.getByText('Reconnecting').waitFor()
  expect(host.log()).not.toContain(persons.token)
})
