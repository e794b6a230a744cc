import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { anchorOf } from '../../scripts/references/markdown.ts'
import { root } from '../support/process.ts'
import { pages } from './pages.ts'

function anchorsOf(path: string) {
  const headings = pages.find((page) => page.path === path)?.prose.match(/(?<=^#+ ).*/gm) ?? []
  return headings.map((heading) => anchorOf(heading.replace(/\]\(.*?\)/g, '')))
}

const links = pages.flatMap(({ path, prose }) =>
  [...prose.replace(/`[^`\n]*`/g, '').matchAll(/\]\(([^)\s]+)\)|^\[[^\]]+\]: (\S+)|\b(?:src|href)="([^"]+)"/gm)]
    .map(([, inline, defined, html]) => inline ?? defined ?? html)
    .filter((link) => !/^\w+:/.test(link))
    .map((link) => {
      const [file, anchor] = link.split('#')
      return { page: path, link, anchor, target: file ? join(dirname(path), file) : path }
    }),
)

test('every relative link leads to a file, and every anchor to a heading', () => {
  const broken = links.filter(
    ({ target, anchor }) => !existsSync(join(root, target)) || (anchor && !anchorsOf(target).includes(anchor)),
  )
  expect(links.length).toBeGreaterThan(pages.length)
  expect(broken.map(({ page, link }) => `${page}: ${link}`)).toEqual([])
})

test('every page of the manual is linked from another', () => {
  const linked = new Set(links.filter(({ page, target }) => page !== target).map(({ target }) => target))
  expect(pages.map(({ path }) => path).filter((path) => path.startsWith('docs/') && !linked.has(path))).toEqual([])
})
