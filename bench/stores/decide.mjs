// The steps of a hand-written operation that need no database.
import { hash } from 'node:crypto'
import { noteSchema } from '../work/notes.mjs'

export const digestOf = (envelope) => hash('sha256', JSON.stringify(envelope))

export function answerRepeat(earlier, digest) {
  return earlier.digest === digest ? JSON.parse(earlier.answer) : { ok: false, error: 'operation-reused' }
}

/** Checks the revision, and validates the record that the command would leave. */
export function decide(command, revision, fields) {
  if (revision !== command.expectedRevision) return { ok: false, error: 'revision-conflict' }
  const parsed = noteSchema.safeParse(command.record ?? { ...fields, ...command.patch })
  if (!parsed.success) return { ok: false, error: 'invalid' }
  return { ok: true, id: command.id, revision: (revision ?? 0) + 1, fields: parsed.data }
}
