import { defineApp, defineCollection, defineCommand, defineEffect } from 'waybill'
import * as z from 'zod'

// The application and the operations behind the stores in this folder. They never change.
const books = defineCollection({
  name: 'books',
  subject: 'book',
  schema: z.object({
    title: z.string(),
    isbn: z.string(),
    price: z.number(),
    tags: z.array(z.string()).default([]),
    sequelOf: z.string().optional(),
  }),
  references: { sequelOf: 'books' },
  unique: ['isbn'],
  indexes: ['title', 'price', 'tags'],
  timestamps: true,
})

export const delivered: unknown[] = []
const order = defineEffect({
  name: 'book.ordered',
  description: '',
  schema: z.object({ isbn: z.string() }),
  run: ({ data }) => delivered.push(data),
})
const reorder = defineCommand({
  kind: 'book.reorder',
  description: '',
  on: books,
  precondition: 'inherent',
  run({ record, emit }) {
    emit(order, { isbn: record.isbn })
    return 'ordered'
  },
})

export const library = defineApp({
  name: 'library',
  version: '1.0.0',
  collections: [books],
  commands: [reorder],
  effects: [order],
})
export const now = () => Date.UTC(2027, 0, 4)
export const longTitle = `Two ${'é😀\0'.repeat(200)}`

const operation = (n: number, commands: object[], more = {}) => ({
  format: 'openeik-envelope/0.1',
  operationId: `operation-${n}`,
  mode: 'apply',
  by: { person: 'ann', agent: { name: 'bot', session: 's-1' } },
  commands,
  ...more,
})

export const imported =
  '{"id":"a","title":"One","isbn":"1","price":-1.5}\n{"id":"gone","title":"Gone","isbn":"0","price":0}\n'
export const operations = [
  operation(1, [
    { kind: 'book.create', id: 'b', record: { title: longTitle, isbn: '2', price: 12, tags: ['x'], sequelOf: 'a' } },
    { kind: 'book.delete', id: 'gone', expectedRevision: 1 },
  ]),
  operation(2, [{ kind: 'book.reorder', id: 'a' }]),
  operation(3, [{ kind: 'book.update', id: 'b', expectedRevision: 1, patch: { price: 13 } }], {
    intent: 'Raise the price',
  }),
  operation(4, [{ kind: 'book.create', record: { title: 'Three', isbn: '3', price: 3 } }], { mode: 'propose' }),
]
