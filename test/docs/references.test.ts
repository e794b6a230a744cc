import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { references } from '../../scripts/references/pages.ts'
import { root } from '../support/process.ts'

test.each(Object.entries(references))('%s is what npm run docs would write', async (path, make) => {
  expect(readFileSync(join(root, path), 'utf8')).toBe(await make())
})
