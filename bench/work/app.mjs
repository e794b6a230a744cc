import { defineApp, defineCollection } from 'waybill'
import { noteSchema } from './notes.mjs'

export function notesCollection(more = {}) {
  return defineCollection({ name: 'notes', subject: 'note', schema: noteSchema, ...more })
}

export function notesApp(collection = notesCollection(), commands = []) {
  return defineApp({ name: 'notes', version: '1.0.0', collections: [collection], commands })
}
