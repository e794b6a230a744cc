import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { canonical } from '../../src/json/canonical.ts'
import { mergePatch } from '../../src/json/merge-patch.ts'
import { applyPatch } from '../../src/json/patch.ts'
import { root } from '../support/process.ts'

const data = join(root, '../shared/data')
const text = (path: string) => readFileSync(join(data, path), 'utf8')

test.each(readdirSync(join(data, 'jcs/input')))('RFC 8785: %s', (name) => {
  expect(canonical(JSON.parse(text(`jcs/input/${name}`)))).toBe(text(`jcs/output/${name}`))
})

const patches = ['tests', 'spec_tests']
  .flatMap((name) => JSON.parse(text(`json-patch/${name}.json`)))
  .filter((each) => each.patch && !each.disabled)

test('RFC 6902: all 108 enabled cases are run', () => expect(patches).toHaveLength(108))

test.each(patches)('RFC 6902: %# $comment', ({ doc, patch, expected, error }) => {
  if (error) expect(() => applyPatch(doc, patch)).toThrow()
  else expect(applyPatch(doc, patch)).toEqual(expected)
})

test.each(JSON.parse(text('merge-patch/examples.json')))('RFC 7396: %#', ({ target, patch, result }) => {
  expect(mergePatch(target, patch)).toEqual(result)
})
