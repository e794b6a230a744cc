import { defineCommand } from 'waybill'
import { keepBusy } from '../harness/timing.mjs'
import { open as openWaybill } from '../stores/waybill.mjs'
import { notesApp, notesCollection } from '../work/app.mjs'
import { Edits } from '../work/edits.mjs'
import { idOf, notes, pickFor } from '../work/notes.mjs'

const writers = 64

/** An author's command that counts one more edit, perhaps after a query, with so many indexes, on so many records. */
export async function open({ size, indexes, queries, hot, folder }) {
  const collection = notesCollection({ indexes })
  const edit = defineCommand({
    kind: 'note.edit',
    description: 'Count one more edit.',
    on: collection,
    precondition: 'inherent',
    refusals: { alone: 'Too few notes are like this one.' },
    async run({ record, view, refuse }) {
      const like = queries && (await view.find(collection, { where: { status: record.status }, limit: 10 }))
      if (like && like.length < 10) return refuse('alone')
      return view.update(collection, record.id, { edits: record.edits + 1 })
    },
  })
  const store = await openWaybill({ folder, app: notesApp(collection, [edit]) })
  await store.seed(notes(size.small))
  const edits = new Edits(store, size.small)

  function update(writer) {
    const index = hot ? writer % hot : pickFor(writer, writers, size.small)
    edits.revisions[index]++
    return edits.apply([{ kind: 'note.edit', id: idOf(index) }])
  }
  return {
    measures: { update: () => keepBusy(size.ms, writers, update) },
    check: () => edits.check(),
    close: () => store.close(),
  }
}
