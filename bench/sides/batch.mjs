import assert from 'node:assert/strict'
import { perItem, repeat } from '../harness/timing.mjs'
import { open as openWaybill } from '../stores/waybill.mjs'
import { Edits } from '../work/edits.mjs'
import { envelopeOf, idOf, notes, randomBelow, updateOf } from '../work/notes.mjs'

/** Batches of updates, timed for each command. */
export async function open({ size, commands = size.small, folder }) {
  const store = await openWaybill({ folder })
  await store.seed(notes(size.small))
  const edits = new Edits(store, size.small)

  function batchOf(commandFor) {
    const first = randomBelow(size.small)
    return Array.from({ length: commands }, (_, place) => commandFor((first + place) % size.small, place))
  }
  const unsent = (index, staleBy) => updateOf(idOf(index), edits.revisions[index] + staleBy)
  const refused = (count) => (answer) => assert.equal(answer.results.filter(({ ok }) => !ok).length, count)
  const measure = (steps) => async () => perItem(await repeat(size.ms / 2, steps), commands)

  return {
    measures: {
      passing: measure({ prepare: () => batchOf((index) => edits.next(index)), operate: (all) => edits.apply(all) }),
      lastFails: measure({
        prepare: () => envelopeOf(batchOf((index, place) => unsent(index, place === commands - 1 ? 1 : 0))),
        operate: store.apply,
        verify: refused(1),
      }),
      allFail: measure({
        prepare: () =>
          envelopeOf(
            batchOf((index) => unsent(index, 1)),
            'dryRun',
          ),
        operate: store.apply,
        verify: refused(commands),
      }),
    },
    check: () => edits.check(),
    close: () => store.close(),
  }
}
