import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { lintCommand, readCommand } from 'waybill/reader'
import { tool } from '../reader/tool.ts'
import { bundle } from '../support/process.ts'
import { userOfProgram } from './shell.ts'

const program = await bundle('examples/claims/main.ts')
const { text, folder } = userOfProgram(program)

async function envelopeOf(...args: string[]) {
  const { stdout, stderr } = await text([...args, '--json'])
  return { stdout, stderr, envelope: JSON.parse(stdout) }
}
const run = async (...args: string[]) => (await envelopeOf(...args)).envelope

const concluded = await run('conclude', 'The cache is per user')
const claimId = concluded.data.affected[0]
const assessed = await run('claim', 'assess', claimId)
const spawnId = assessed.data.affected[0]
const resolved = await run('spawn', 'resolve', spawnId, '--verdict', 'in-doubt')
const later = await run('conclude', 'The queue is bounded', '--evidence', 'src/queue.ts')
const [prime, version, invalid, duplicate, claim, claims, spawn, spawns, why, doctor, examples, schema] =
  await Promise.all([
    run('prime'),
    run('--version'),
    run('conclude', ''),
    run('conclude', 'The cache is per user'),
    run('claim', 'show', claimId),
    run('claim', 'list'),
    run('spawn', 'show', spawnId),
    run('spawn', 'list'),
    run('why', claimId),
    run('doctor'),
    run('examples'),
    run('schema', 'claim.summary'),
  ])
const reads = [prime, version, claim, claims, spawn, spawns, why, doctor, examples, schema]
const writes = [concluded, assessed, resolved, later]
const errors = [invalid, duplicate]
const ulid = '[0-7][0-9A-HJKMNP-TV-Z]{25}'
const wholeSecond = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/

describe('what a producer emits', () => {
  test("the envelope has dont's keys, beside format and version", () => {
    const keys = ['ok', 'envelope_version', 'cli_version', 'envelope_kind', 'data', 'warnings', 'hints', 'meta']
    expect(Object.keys(prime).sort()).toEqual([...keys, 'format', 'version'].sort())
    expect(prime.envelope_version).toBe('0.2')
  })

  test('an error has its structured fields, and both versions stand apart from them', () => {
    expect(invalid).toMatchObject({
      envelope_version: '0.2',
      cli_version: '1.0.0',
      data: { code: 'schema-invalid', rule_name: 'schema-invalid' },
    })
    expect(invalid.data.remediation[0]).toEqual({ command: 'claims conclude --help', description: expect.any(String) })
  })

  test('--version is an envelope with a semantic version', () => {
    expect(version).toMatchObject({
      ok: true,
      envelope_version: '0.2',
      envelope_kind: 'version',
      data: { version: '1.0.0' },
    })
  })

  test('a success has ok true and hints, and an error has ok false, the kind error and no hints', () => {
    for (const each of [...reads, ...writes]) expect(each).toMatchObject({ ok: true, hints: expect.any(Array) })
    for (const each of errors) expect([each.ok, each.envelope_kind, 'hints' in each]).toEqual([false, 'error', false])
    expect(concluded.hints).toEqual([{ command: `claims claim assess ${claimId}`, description: 'Have it checked.' }])
  })

  test('each payload has its canonical kind', () => {
    const kinds = 'prime version claim claims spawn_request spawn_requests why doctor examples schema_doc'
    expect(reads.map((each) => each.envelope_kind)).toEqual(kinds.split(' '))
    expect(claim.data).toMatchObject({ id: claimId, statement: 'The cache is per user' })
  })

  test('a rule that does not refuse gives a warning, on an error too', () => {
    const warning = { rule_name: 'no-evidence', message: expect.any(String), suggested_remediation: expect.any(String) }
    expect([concluded.warnings, duplicate.warnings, later.warnings]).toEqual([[warning], [warning], []])
  })

  test('a write has its transaction, and a read or a refusal has none', () => {
    expect(writes.map(({ meta }) => meta.tx)).toEqual([1, 2, 3, 4])
    for (const { meta } of [...reads, ...errors]) {
      expect([meta.tx, Number.isInteger(meta.duration_ms) && meta.duration_ms >= 0]).toEqual([null, true])
    }
  })

  test('only the resolution of a spawn request has its id', () => {
    expect(writes.map(({ meta }) => meta.request_id)).toEqual([null, null, spawnId, null])
  })

  test('stdout holds the envelope and nothing else', async () => {
    const { stdout, envelope } = await envelopeOf('conclude', 'It warns')
    expect(stdout).toBe(`${JSON.stringify(envelope)}\n`)
  })

  test('ids are prefixed ULIDs that sort by time', () => {
    expect([claimId, spawnId]).toEqual([
      expect.stringMatching(`^claim:${ulid}$`),
      expect.stringMatching(`^spawn:${ulid}$`),
    ])
    expect(claimId < later.data.affected[0]).toBe(true)
  })

  test('names are in lower-kebab-case, times in whole seconds, and a validity is a pair', () => {
    expect([duplicate.data.rule_name, claim.data.status]).toEqual(['duplicate-claim', 'in-doubt'])
    expect([claim.data.createdAt, claim.data.validity]).toEqual([
      expect.stringMatching(wholeSecond),
      [expect.stringMatching(wholeSecond), false],
    ])
  })
})

describe('what a parser makes of it', () => {
  const claimsCommand = (...args: string[]) => [
    process.execPath,
    program,
    ...args,
    '--json',
    '--store',
    join(folder, '.claims/store.db'),
  ]
  /** A program that prints a real envelope as another release might. */
  const altered = (envelope: object, changes: object, exit = 0) =>
    tool({ out: [{ ...envelope, ...changes }], exit } as never)

  test('the linter finds no departure in a result or an error', async () => {
    for (const args of [
      ['claim', 'show', claimId],
      ['conclude', ''],
    ]) {
      expect((await lintCommand(claimsCommand(...args))).departures).toEqual([])
    }
  })

  test('a later minor envelope version and any cli_version are read the same', async () => {
    const changes = { envelope_version: '0.3', cli_version: '99.0.0', added: true }
    expect(await readCommand(altered(version, changes))).toMatchObject({ ok: true, kind: 'version' })
    expect(await readCommand(altered(invalid, changes, 1))).toMatchObject({
      ok: false,
      error: { code: 'schema-invalid' },
    })
  })

  test('an unknown kind takes the default branch', async () => {
    const reading = await readCommand(
      altered(claim, { envelope_kind: 'novelty', format: undefined, version: undefined }),
    )
    expect(reading).toMatchObject({ ok: true, kind: 'novelty', data: claim.data })
  })

  test('missing hints are read as none with a warning, and are a departure of the producer', async () => {
    const historical = altered(claim, { hints: undefined })
    expect(await readCommand(historical)).toMatchObject({
      ok: true,
      hints: [],
      warnings: [{ rule_name: expect.stringContaining('hints') }],
    })
    expect(JSON.stringify((await lintCommand(historical)).departures)).toContain('hints')
  })
})
