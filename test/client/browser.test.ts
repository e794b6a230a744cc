import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { build } from 'esbuild'
import { expect, onTestFinished, test } from 'vitest'
import { hosted } from '../http/hosted.ts'
import { openTab } from '../support/chromium.ts'
import { root } from '../support/process.ts'

const { metafile, outputFiles } = await build({
  absWorkingDir: root,
  entryPoints: ['test/client/page.ts'],
  bundle: true,
  minify: true,
  platform: 'browser',
  globalName: 'bundled',
  metafile: true,
  write: false,
})
const script = outputFiles[0]?.text as string

test('the bundle holds nothing of the application, the engine or Node', () => {
  const foreign = Object.keys(metafile.inputs).filter((file) => !/^src\/(client|entries|protocol|json)\//.test(file))
  expect(foreign).toEqual(['test/client/page.ts'])
  expect(script).not.toMatch(/node:|\bBuffer\b|\bprocess\./)
  expect(script.length).toBeLessThan(20_000)
})

test('it runs in Chromium, on a page of another origin', async ({ skip }) => {
  const { tab: page } = await openTab({ skip })
  const pages = createServer((_, response) => response.end('<!doctype html><title>Page</title>'))
  await once(pages.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void pages.close())
  const origin = `http://127.0.0.1:${(pages.address() as AddressInfo).port}`
  const { host, token } = await hosted(undefined, { http: { allowOrigin: [origin] } })
  const { url } = await host.listen({ port: 0 })

  await page.goto(origin)
  await page.addScriptTag({ content: script })
  const told = await page.evaluate(`bundled.story(${JSON.stringify(url)}, ${JSON.stringify(token)})`)
  expect(told).toEqual(['done', 'revision-conflict', ['task.create']])
})
