import { expect, test } from 'vitest'
import { root, temporaryFolder } from '../support/process.ts'
import { publicApi } from './public-api.ts'

const api = publicApi(root, temporaryFolder())

test('the public API changes only on purpose, with npm run api', async () => {
  await expect(api).toMatchFileSnapshot('api.txt')
})

test('no public type has an any', () => {
  expect(api).toContain('function defineApp<')
  expect(api.split('\n').filter((line) => /\bany\b(?!\??:|')/.test(line))).toEqual([])
})
