import { keepBusy } from '../harness/timing.mjs'
import { Edits } from '../work/edits.mjs'
import { noteOf, notes, pickFor } from '../work/notes.mjs'

const bigNoteOf = (index) => ({ ...noteOf(index), body: noteOf(index).body.repeat(560) })

/** Guarded updates from `writers` callers at once, to the store that the module `store` opens. */
export async function open({ store: module, writers, big, size, ...place }) {
  const [records, make] = big ? [256, bigNoteOf] : [size.small, noteOf]
  const store = await (await import(`../${module}.mjs`)).open(place)
  await store.seed(notes(records, make))
  const edits = new Edits(store, records, make)
  return {
    measures: { update: () => keepBusy(size.ms, writers, (writer) => edits.update(pickFor(writer, writers, records))) },
    check: () => edits.check(),
    close: () => store.close(),
  }
}
