import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { applyInMemory, defineApp, defineCollection } from 'waybill'
import * as z from 'zod'
import { callerOf, envelope, open } from '../support/operations.ts'
import { stores } from '../support/stores.ts'

const nodes = defineCollection({
  name: 'nodes',
  subject: 'node',
  schema: z.object({ size: z.int().max(8).default(1), name: z.string().optional(), parent: z.string().optional() }),
  references: { parent: 'nodes' },
  unique: ['name'],
  indexes: ['size'],
})
const app = defineApp({ name: 'graph', version: '1.0.0', collections: [nodes] })

/** What a batch should do, written as plainly as possible. It gives nothing if the batch is refused. */
function reference(before, commands) {
  const { records, revisions } = structuredClone(before)
  for (const { kind, id, expectedRevision, record, patch } of commands) {
    const old = records[id]
    if (kind === 'node.create' ? old : (old?.revision ?? null) !== expectedRevision) return undefined
    if (!old && (kind === 'node.update' || kind === 'node.delete')) return undefined
    revisions[id] = (revisions[id] ?? 0) + 1
    const fields = Object.entries(patch ? { ...old, ...patch } : (record ?? {})).filter(([, value]) => value !== null)
    records[id] = { size: 1, ...Object.fromEntries(fields), id, revision: revisions[id] }
    if (records[id].size > 8) return undefined
    if (kind === 'node.delete') delete records[id]
  }
  // A record that came and went within one batch was never there.
  for (const id of Object.keys(revisions)) if (!records[id] && !before.records[id]) revisions[id] = before.revisions[id]
  const all = Object.values(records)
  const names = all.flatMap(({ name }) => name ?? [])
  const sound =
    all.every(({ parent }) => parent === undefined || records[parent]) && new Set(names).size === names.length
  return sound ? { records, revisions } : undefined
}

const id = fc.constantFrom('a', 'b', 'c', 'd')
const fields = { size: fc.integer({ min: 0, max: 9 }), name: fc.constantFrom('x', 'y', 'z'), parent: id }
const nullable = Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, fc.option(value, { freq: 3 })]))
const wish = fc.record({
  kind: fc.constantFrom('create', 'update', 'update', 'upsert', 'upsert', 'delete'),
  id,
  stale: fc.nat(11).map((n) => n === 11),
  record: fc.record(fields, { requiredKeys: [] }),
  patch: fc.record(nullable, { requiredKeys: [] }),
})
const histories = fc.array(
  fc.record({ wishes: fc.array(wish, { minLength: 1, maxLength: 3 }), dryRun: fc.nat(7).map((n) => n === 7) }),
  { minLength: 10, maxLength: 30 },
)

/** Turns wishes into commands, most of which expect the revision that they will meet. */
function commandsFor(wishes, { records, revisions }) {
  const live = Object.fromEntries(Object.values(records).map(({ id, revision }) => [id, revision]))
  const last = { ...revisions }
  return wishes.map(({ kind: wished, id, stale, record, patch }) => {
    const misplaced = live[id] ? wished === 'create' : wished === 'update' || wished === 'delete'
    const kind = misplaced && record.size !== 0 ? 'upsert' : wished
    const expectedRevision = stale ? 99 : (live[id] ?? (kind === 'upsert' ? null : 1))
    last[id] = (last[id] ?? 0) + 1
    live[id] = kind === 'delete' ? undefined : last[id]
    const members = {
      create: { record },
      update: { expectedRevision, patch },
      upsert: { expectedRevision, record },
      delete: { expectedRevision },
    }
    return JSON.parse(JSON.stringify({ kind: `node.${kind}`, id, ...members[kind] }))
  })
}

function plan(history, remembersDeleted: boolean) {
  let state = { records: {}, revisions: {} }
  const steps = history.map(({ wishes, dryRun }) => {
    if (!remembersDeleted)
      state.revisions = Object.fromEntries(Object.values(state.records).map(({ id, revision }) => [id, revision]))
    const commands = commandsFor(wishes, state)
    const next = reference(state, commands)
    if (next && !dryRun) state = next
    return {
      sent: envelope(commands, { mode: dryRun ? 'dryRun' : 'apply' }),
      dryRun,
      ok: next !== undefined,
      records: byId(Object.values(state.records)),
    }
  })
  return steps
}

const byId = (records) => records.toSorted((a, b) => a.id.localeCompare(b.id))

test('random batches do in memory what a plain model does', async () => {
  const tally = { true: 0, false: 0 }
  await fc.assert(
    fc.asyncProperty(histories, async (history) => {
      let records = {}
      for (const step of plan(history, false)) {
        const result = await applyInMemory(app, records, step.sent)
        records = result.records
        tally[step.ok]++
        expect([result.answer.ok, byId(records.nodes)]).toEqual([step.ok, step.records])
      }
    }),
  )
  expect(Math.min(tally.true, tally.false)).toBeGreaterThan(300)
})

describe.each(stores)('$name', ({ location }) => {
  test('random batches, alone and in groups, do what a plain model does, and a replay changes nothing', async () => {
    const { host, data } = await open(app, { store: await location() })
    let workspaces = 0
    await fc.assert(
      fc.asyncProperty(histories, fc.integer({ min: 1, max: 8 }), async (history, groupSize) => {
        const caller = callerOf('ann', { workspace: `w${workspaces++}`, trusted: true })
        const steps = plan(history, true)
        for (let at = 0; at < steps.length; ) {
          const next = steps.slice(at, at + groupSize)
          const preview = next.findIndex(({ dryRun }) => dryRun)
          const group = preview < 0 ? next : next.slice(0, Math.max(preview, 1))
          at += group.length
          // Each is admitted before the next is sent, so that they queue in order and still share a commit.
          const answers = []
          for (const { sent } of group) {
            answers.push(host.apply(sent, caller))
            await new Promise((resolve) => process.nextTick(resolve))
          }
          expect((await Promise.all(answers)).map(({ ok }) => ok)).toEqual(group.map(({ ok }) => ok))
          const { records } = group.at(-1)
          for (const { sent, ok } of group.slice(0, 1)) if (ok) await host.apply(sent, caller)
          expect((await data('node.list', {}, caller)).items).toEqual(records)
          expect((await data('node.list', { order: 'size' }, caller)).items).toEqual(
            records.toSorted((a, b) => a.size - b.size),
          )
        }
        expect((await data('validate', {}, caller)).findings).toEqual([])
      }),
      { numRuns: 25 },
    )
  })
})
