// The records and the operations that every side is given.
import { randomUUID } from 'node:crypto'
import * as z from 'zod'

export const noteSchema = z.strictObject({
  title: z.string().min(1),
  body: z.string(),
  status: z.enum(['open', 'held', 'done']),
  priority: z.int().min(0).max(4),
  labels: z.array(z.string()),
  edits: z.int().min(0),
})

const body = 'The pallet left the north dock at noon and is due at the depot on Friday. '.repeat(3).slice(0, 180)

export const idOf = (index) => `note-${String(index).padStart(7, '0')}`

/** About 300 bytes of JSON. */
export function noteOf(index) {
  const status = noteSchema.shape.status.options[index % 3]
  return { title: `Consignment ${index}`, body, status, priority: index % 5, labels: ['freight', 'north'], edits: 0 }
}

export function* notes(count, make = noteOf) {
  for (let index = 0; index < count; index++) yield { id: idOf(index), ...make(index) }
}

/** JSON Lines, in chunks. */
export async function* linesOf(records) {
  let text = ''
  for (const record of records) {
    text += `${JSON.stringify(record)}\n`
    if (text.length < 65_536) continue
    yield Buffer.from(text)
    text = ''
  }
  yield Buffer.from(text)
}

export function envelopeOf(commands, mode = 'apply') {
  return { format: 'openeik-envelope/0.1', operationId: randomUUID(), mode, by: { person: 'ada' }, commands }
}

/** A record that only these have changed has one edit fewer than its revision, which the checks rely on. */
export function updateOf(id, revision, patch = { edits: revision }) {
  return { kind: 'note.update', id, expectedRevision: revision, patch }
}

export const randomBelow = (limit) => Math.floor(Math.random() * limit)

/** One of `records` that belongs to this writer alone, so that no write conflicts. */
export const pickFor = (writer, writers, records) => randomBelow(Math.floor(records / writers)) * writers + writer
