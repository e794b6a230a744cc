import { keepBusy } from '../harness/timing.mjs'
import { Edits } from '../work/edits.mjs'
import { notes, pickFor } from '../work/notes.mjs'

/** Guarded updates from `writers` callers at once, to the store that the module `store` opens. */
export async function open({ store: module, writers, size, ...place }) {
  const store = await (await import(`../${module}.mjs`)).open(place)
  await store.seed(notes(size.small))
  const edits = new Edits(store, size.small)
  return {
    measures: {
      update: () => keepBusy(size.ms, writers, (writer) => edits.update(pickFor(writer, writers, size.small))),
    },
    check: () => edits.check(),
    close: () => store.close(),
  }
}
