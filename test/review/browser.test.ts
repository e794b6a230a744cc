import { once } from 'node:events'
import type { Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { serve } from '@hono/node-server'
import { build } from 'esbuild'
import { expect, onTestFinished, test } from 'vitest'
import type { ReviewPage } from '../../src/surfaces/review/page.ts'
import { openTab } from '../support/chromium.ts'
import { byAgent, create, newFile, update } from '../support/operations.ts'
import { root, temporaryFolder } from '../support/process.ts'
import { openReview } from './open-review.ts'
import { openSite, owner } from './site.ts'

/** Serves the page as a proxy would that strips the prefix `/apps/tasks`. */
async function listen(page: ReviewPage) {
  const fetch = (request: Request) =>
    request.url.includes('/apps/tasks/')
      ? page.fetch(new Request(request.url.replace('/apps/tasks', ''), request))
      : new Response(null, { status: 404 })
  const server = serve({ fetch, port: 0, hostname: '127.0.0.1' }) as Server
  onTestFinished(() => server.close().closeAllConnections())
  await once(server, 'listening')
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/apps/tasks`
}

async function minified(): Promise<typeof openReview> {
  const outfile = join(temporaryFolder(join(root, 'node_modules/.cache')), 'review.mjs')
  await build({
    absWorkingDir: root,
    entryPoints: ['test/review/open-review.ts'],
    alias: { waybill: './src/entries/index.ts' },
    packages: 'external',
    outfile,
    bundle: true,
    minify: true,
    keepNames: true,
    format: 'esm',
    platform: 'node',
  })
  return (await import(outfile)).openReview
}

test.for([
  ['from source', async () => openReview],
  ['minified', minified],
] as const)('%s and under a base path, the page works by keyboard and stays up to date', async ([, load], context) => {
  const { tab, complaints } = await openTab(context)
  const { page, write, propose, token, call } = await openSite(newFile(), await load())
  const focused = () => tab.locator(':focus')
  await write(create('a'))
  const id = await propose(update('a', 1, { priority: 0 }), { intent: 'Older' })
  const credential = await token()

  await tab.goto(`${await listen(page)}/review`)
  await tab.getByLabel('Token').fill(credential.token)
  await tab.keyboard.press('Enter')
  await tab.getByText('Live').waitFor()
  expect(await tab.context().cookies()).toMatchObject([{ path: '/apps/tasks/review', httpOnly: true }])

  await tab.keyboard.press('j')
  await propose(create('b'), { intent: 'Newer' })
  await tab.getByText('Newer').waitFor()
  expect(await focused().innerText()).toContain('Older')
  await tab.keyboard.press('Enter')
  await tab.waitForURL(/id=/)
  await tab.keyboard.press('a')
  expect(await focused().innerText()).toBe('Accept 1 change')

  await tab.keyboard.type('rjust take')
  await write(update('a', 1, { priority: 1 }))
  await tab.getByText('It cannot be accepted').waitFor()
  expect(await tab.getByRole('button', { name: 'Accept' }).count()).toBe(0)
  await tab.keyboard.type(' it out\n')
  await tab.getByText('Rejected by').waitFor()
  expect(await call('proposal.show', { id })).toMatchObject({ reason: 'just take it out' })

  await tab.waitForLoadState()
  await tab.keyboard.press('?')
  await tab.getByLabel('Use these shortcuts').uncheck()
  await tab.reload()
  expect(await tab.getByLabel('Use these shortcuts').isChecked()).toBe(false)

  await call('token.revoke', { id: credential.id })
  await tab.getByRole('heading', { name: 'Sign in to tasks' }).waitFor()
  expect(complaints).toEqual([])
})

test('every view fits a small phone in dark mode, whatever it holds', async (context) => {
  const { tab, complaints } = await openTab(context, { viewport: { width: 320, height: 640 }, colorScheme: 'dark' })
  const { page, write, propose } = await openSite()
  const long = 'w'.repeat(100)
  await write(create(long, { labels: [long] }), { ...byAgent(long), intent: long })
  const id = await propose(update(long, 1, { description: long }), { intent: long })
  const url = await listen(page)
  await tab.goto(url + page.oneTimeLink(owner))
  const views = [
    'inbox',
    `inbox?id=${id}`,
    `timeline?session=${long}`,
    'commit?tx=1',
    `record?list=tasks&id=${long}`,
    `undo?session=${long}`,
  ]
  for (const view of views) {
    await tab.goto(`${url}/review/${view}`)
    expect(await tab.evaluate(() => document.documentElement.scrollWidth), view).toBe(320)
  }
  expect(await tab.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe('rgb(15, 18, 24)')

  await tab.getByRole('button', { name: 'Sign out' }).click()
  await tab.getByLabel('Token').waitFor()
  expect(await tab.context().cookies()).toEqual([])
  expect(complaints).toEqual([])
})
