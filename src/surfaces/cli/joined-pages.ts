import { randomUUID } from 'node:crypto'
import type { Run } from './supervise.ts'

type Page = unknown[] | { items: unknown[] }

/**
 * Prints one envelope whose list is that of all the pages, holding one page at a time. If a page cannot be had, the
 * envelope is left open, so that no parser takes a part of the list for all of it.
 */
export async function printJoined(
  run: Run,
  first: unknown,
  pages: AsyncIterable<unknown>,
  envelopeAround: (data: unknown, run: Run) => string,
): Promise<void> {
  const gap = randomUUID()
  const hollow = Array.isArray(first) ? [gap] : { ...(first as object), items: [gap] }
  const [head = ''] = envelopeAround(hollow, { ...run, warnings: [] }).split(`"${gap}"`)
  const lineStart = /\s*$/.exec(head.slice(-100))?.[0] ?? ''
  const textOf = (item: unknown): string =>
    lineStart ? JSON.stringify(item, null, 2).replaceAll('\n', lineStart) : JSON.stringify(item)

  let before = ''
  await run.stdout.write(head)
  try {
    for await (const page of pages as AsyncIterable<Page>) {
      const items = Array.isArray(page) ? page : page.items
      if (items.length === 0) continue
      await run.stdout.write(before + items.map(textOf).join(`,${lineStart}`))
      before = `,${lineStart}`
    }
  } catch (thrown) {
    await run.stdout.write('\n')
    throw thrown
  }
  await run.stdout.write(envelopeAround(hollow, run).split(`"${gap}"`)[1] as string)
}
