import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { misfitsOf } from '../../src/output/compat/subset.ts'
import { root } from '../support/process.ts'

const file = JSON.parse(readFileSync(join(root, '../shared/data/schema-compat/cases.json'), 'utf8'))
const pairs = file.cases ?? file
const verdicts = pairs.flatMap((pair) => [
  { name: `${pair.name}: new in old`, expected: pair.newFitsOld, proved: misfitsOf(pair.new, pair.old).length === 0 },
  { name: `${pair.name}: old in new`, expected: pair.oldFitsNew, proved: misfitsOf(pair.old, pair.new).length === 0 },
])

test('no incompatible pair is called compatible', () => {
  expect(verdicts).toHaveLength(124)
  expect(verdicts.filter(({ expected, proved }) => proved && !expected).map(({ name }) => name)).toEqual([])
})

test('at least nine verdicts in ten agree with those of the authors', () => {
  const differing = verdicts.filter(({ expected, proved }) => proved !== expected).map(({ name }) => name)
  console.log(`${verdicts.length - differing.length} of ${verdicts.length} agree. Not proved:`, differing)
  expect(differing.length).toBeLessThanOrEqual(verdicts.length / 10)
})
