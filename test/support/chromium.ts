import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { type BrowserContextOptions, chromium } from 'playwright-core'
import { onTestFinished, type TestContext } from 'vitest'

const executablePath = ['chromium', 'chromium-browser', 'google-chrome']
  .flatMap((name) => (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name)))
  .find(existsSync)

/**
 * A tab in a browser that closes with the test. `complaints` collects console errors, which include whatever the content
 * security policy blocks, uncaught exceptions and dialogs. Without Chromium the test is skipped, but fails in CI.
 */
export async function openTab({ skip }: Pick<TestContext, 'skip'>, options?: BrowserContextOptions) {
  const absent = 'Chromium is not on PATH. Install it to run the browser tests.'
  if (!executablePath && process.env.CI === 'true') throw new Error(absent)
  if (!executablePath) skip(absent)

  const browser = await chromium.launch({ executablePath })
  onTestFinished(() => browser.close())
  const tab = await (await browser.newContext(options)).newPage()
  const complaints: string[] = []
  tab.on('console', (message) => message.type() === 'error' && complaints.push(message.text()))
  tab.on('pageerror', (error) => complaints.push(error.message))
  tab.on('dialog', (dialog) => {
    complaints.push(`A dialog opened: ${dialog.message()}`)
    return dialog.dismiss()
  })
  return { tab, complaints }
}
