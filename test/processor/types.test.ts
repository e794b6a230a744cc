import { spawnSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { root, temporaryFolder } from '../support/process.ts'

test("an author's types are inferred all the way, and mistakes do not compile", () => {
  const config = join(temporaryFolder(join(root, 'node_modules/.cache')), 'tsconfig.json')
  writeFileSync(
    config,
    JSON.stringify({ extends: join(root, 'tsconfig.json'), include: [join(root, 'test/processor/typed-author.ts')] }),
  )
  const { stdout, status } = spawnSync(join(root, 'node_modules/.bin/tsc'), ['-p', config], { encoding: 'utf8' })
  expect([stdout, status]).toEqual(['', 0])
})
