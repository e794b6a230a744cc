import assert from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import { repeat } from '../harness/timing.mjs'
import { open as openWaybill } from '../stores/waybill.mjs'
import { notesApp, notesCollection } from '../work/app.mjs'
import { Edits } from '../work/edits.mjs'
import { idOf, noteOf, randomBelow } from '../work/notes.mjs'

/** One caller's actions at random places in a store with as many commits as records. */
export async function open({ holds, size, folder }) {
  const count = size[holds]
  const store = await openWaybill({ folder, app: notesApp(notesCollection({ indexes: ['title'] })) })
  const edits = new Edits(store, count)
  const created = await edits.createAll()

  const write = { operate: () => edits.update(randomBelow(count)) }
  const page = {
    // Titles sort as text, so more than a page of them follow any that starts with a digit below 9.
    prepare: () => noteOf(randomBelow(count)).title.replace(' 9', ' 8'),
    operate: (title) => store.call('note.list', { where: { title: { gte: title } }, order: 'title' }),
    verify: ({ items }, title) => assert.ok(items.length === 50 && items[0].title >= title),
  }
  const replay = {
    operate: () => store.apply(created[randomBelow(created.length)]),
    verify: (answer) => assert.ok(answer.ok && answer.operation.repeated),
  }
  const undo = {
    async prepare() {
      const index = randomBelow(count)
      return { index, operation: (await edits.update(index)).operationId }
    },
    operate: ({ operation }) => store.call('undo', { operation, operationId: randomUUID() }),
    async verify(_, { index }) {
      const record = await store.call('note.show', { id: idOf(index) })
      assert.deepEqual([record.revision, record.edits], [++edits.revisions[index], record.revision - 3])
      edits.applied++
      await edits.update(index)
    },
  }

  const measures = Object.entries({ write, page, replay, undo }).map(([name, steps]) => [
    name,
    () => repeat(size.ms / 4, steps),
  ])
  return { measures: Object.fromEntries(measures), check: () => edits.check(), close: () => store.close() }
}
