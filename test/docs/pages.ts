import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { root } from '../support/process.ts'

const fenced = /^```(\w*)(.*)\n([\s\S]*?)^```$/gm

function pageAt(path: string) {
  const text = readFileSync(join(root, path), 'utf8')
  const blocks = [...text.matchAll(fenced)].map(({ 1: language, 2: note, 3: code, index }) => ({
    place: `${path}:${text.slice(0, index).split('\n').length}`,
    language,
    note: note.trim(),
    code,
  }))
  return { path, blocks, prose: text.replace(fenced, '') }
}

/** Every page of the manual, and those beside the README. */
export const pages = [
  ...readdirSync(root),
  ...readdirSync(join(root, 'docs'), { recursive: true }).map((path) => `docs/${path}`),
]
  .filter((path) => path.endsWith('.md'))
  .map(pageAt)
