import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { findPostgres } from '../support/postgres.ts'
import { root, temporaryFolder } from '../support/process.ts'
import type { Flaw } from './broken-stores.ts'
import { check, type Evidence, type Property } from './checker.ts'
import { buildHost } from './hosts.ts'
import { type Plan, torture } from './torture.ts'

let program: string
beforeAll(async () => {
  program = await buildHost(temporaryFolder(join(root, 'node_modules/.cache')))
})

function run(plan: Partial<Plan>) {
  const small = { operations: 150, faults: 0, seed: 7, clients: 12, accounts: 40, seconds: 50 }
  return torture({ store: 'sqlite', ...small, ...plan }, program, temporaryFolder())
}

describe.each([
  { store: 'sqlite' as const, kinds: 5 },
  { store: 'postgres' as const, kinds: 10 },
])('on $store', ({ store, kinds }) => {
  test.skipIf(store === 'postgres' && !findPostgres())('every property holds through every kind of fault', async () => {
    const { struck, evidence, breaches } = await run({ store, operations: 1000, faults: kinds })

    expect(Object.values(breaches).flat()).toEqual([])
    expect(Object.keys(struck)).toHaveLength(kinds)
    expect(evidence.log.length - evidence.opening.tx).toBeGreaterThanOrEqual(1000)
    const answers = evidence.history.transfers.flatMap(({ answers }) => answers)
    expect(answers.some((told) => told.ok && told.repeated)).toBe(true)
    expect(answers.some((told) => !told.ok)).toBe(true)
  })
})

test.each<[Flaw, Property]>([
  ['forgets commits', 'nothing acknowledged is lost'],
  ['forgets operations', 'nothing is applied twice'],
  ['reads stale records', 'no update is lost'],
  ['tears commits', 'the total is unchanged'],
  ['misplaces the head', 'the log is one unbroken chain'],
])('a store that %s fails "%s"', async (flaw, property) => {
  expect((await run({ flaw })).breaches[property]).not.toEqual([])
})

describe('a sound run with one fact altered', () => {
  let sound: Evidence
  beforeAll(async () => {
    sound = (await run({})).evidence
  })
  const applied = ({ history }: Evidence) => history.transfers.filter(({ answers }) => answers[0].ok)

  test.each<[string, Property, (evidence: Evidence) => unknown]>([
    ['a refusal', 'nothing refused is applied', (all) => applied(all)[0].answers.push({ ok: false, code: 'x' })],
    ['a commit that nobody sent', 'nothing refused is applied', ({ history }) => history.transfers.splice(0, 50)],
    ['an amount', 'no update is lost', (all) => applied(all)[0].amount++],
    ['a balance that was read', 'no update is lost', ({ history }) => history.reads[0].account.balance++],
    ['what was known before a read', 'no read is stale', ({ history }) => (history.reads[0].known += 1000)],
    ['a gap in the log', 'the log is one unbroken chain', ({ log }) => log.splice(50, 1)],
    ["a commit's contents", 'the log is one unbroken chain', ({ log }) => log[50].changes.pop()],
  ])('%s fails "%s"', (_, property, alter) => {
    const evidence = structuredClone(sound)
    expect(check(evidence)[property]).toEqual([])
    alter(evidence)
    expect(check(evidence)[property]).not.toEqual([])
  })
})

test('a run that cannot finish fails at its time limit', async () => {
  await expect(run({ operations: 1e9, seconds: 1 })).rejects.toThrow(/^After 1 seconds/)
})
