import { spawnSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { root } from '../support/process.ts'

test('types are inferred, and an undeclared address, code or member does not compile', () => {
  const { status, stdout } = spawnSync('npx', ['tsc', '-p', 'test/output'], { cwd: root, encoding: 'utf8' })
  expect([stdout, status]).toEqual(['', 0])
})
