import assert from 'node:assert/strict'
import { perItem, repeat } from '../harness/timing.mjs'
import { open as openWaybill } from '../stores/waybill.mjs'
import { Edits } from '../work/edits.mjs'
import { envelopeOf, idOf, randomBelow, updateOf } from '../work/notes.mjs'

async function countOf(stream, most = Number.POSITIVE_INFINITY) {
  let count = 0
  for await (const _ of await stream) if (++count === most) break
  return count
}

/** The remaining actions, on a store with as many commits as records, and an open proposal for every tenth record. */
export async function open({ times, size, folder }) {
  const count = size.small * times
  const store = await openWaybill({ folder })
  const { call } = store
  const edits = new Edits(store, count)
  await edits.createAll()

  async function propose(command) {
    const answer = await store.apply(envelopeOf([command], 'propose'))
    assert.ok(answer.proposal, 'the proposal was kept')
    return answer.proposal
  }
  const proposed = Array.from({ length: Math.max(50, count / 10) }, () => updateOf(idOf(randomBelow(count)), 1))
  await Promise.all(proposed.map(propose))

  const each = (steps) => () => repeat(size.ms / 7, steps)
  const whole = (operate) => async () =>
    perItem(await repeat(size.ms / 7, { operate, verify: (seen) => assert.equal(seen, count) }), count)
  const isFull = ({ items }) => assert.equal(items.length, 50)

  return {
    measures: {
      log: each({ operate: () => call('log'), verify: isFull }),
      recordLog: each({
        prepare: () => randomBelow(count),
        operate: (index) => call('log', { record: idOf(index) }),
        verify: ({ items }, index) => assert.equal(items.length, Math.min(50, edits.revisions[index])),
      }),
      export: whole(() => countOf(store.records())),
      validate: whole(() => call('validate').then(({ ok, records }) => ok && records)),
      feed: whole(() => countOf(call('watch', { since: 0 }), count)),
      proposal: each({ operate: async () => call('proposal.accept', await propose(edits.next(randomBelow(count)))) }),
      proposals: each({ operate: () => call('proposal.list'), verify: isFull }),
    },
    check: () => edits.checkRecords(),
    close: () => store.close(),
  }
}
