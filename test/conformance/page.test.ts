import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { root } from '../support/process.ts'

const [requirements, departures] = readFileSync(join(root, 'docs/conformance.md'), 'utf8').split('\n## Departures\n')
const rows = [...requirements.matchAll(/^\| (\d+) \| (.*) \|(.*)\|$/gm)].map(([, number, text, shownBy]) => ({
  number: Number(number),
  text,
  citations: shownBy.trim().split('<br>'),
}))

/** The names that a file gives to `test` and `test.each`. One that is skipped has none. */
function testsIn(file: string) {
  const source = readFileSync(join(root, 'test', `${file}.test.ts`), 'utf8')
  return [...source.matchAll(/(?:\btest|(?<!\.(?:skipIf|runIf)\(.*)\))\(\s*(['"])(.*?)\1,/g)].map(([, , name]) => name)
}

test('the page has each of the 152 requirements once', () => {
  expect(rows.map(({ number }) => number)).toEqual(Array.from({ length: 152 }, (_, at) => at + 1))
})

test('every row names tests that exist, and links to their files', () => {
  const unfounded = rows.flatMap(({ number, citations }) =>
    citations.flatMap((citation) => {
      const [, file, name] = /^\[(.+?)\] “(.+)”$/.exec(citation) ?? []
      const isLinked = departures.includes(`\n[${file}]: ../test/${file}.test.ts\n`)
      return isLinked && testsIn(file).includes(name) ? [] : `${number}: ${citation}`
    }),
  )
  expect(unfounded).toEqual([])
})

test('the rows that are marked as departures are those whose departure is explained', () => {
  const marked = rows.filter(({ text }) => /\((\w, )?D\)/.test(text)).map(({ number }) => number)
  const explained = departures.match(/(?<=^\| )[\d, ]+(?= \|)/gm).flatMap((list) => list.split(', ').map(Number))
  expect(explained.sort((a, b) => a - b)).toEqual(marked)
})
