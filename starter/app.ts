import { defineApp, defineCollection, defineCommand } from 'waybill'
import * as z from 'zod'

const items = defineCollection({
  name: 'items',
  subject: 'item',
  schema: z.object({
    name: z.string().min(1).describe('What it is, such as "Cordless drill".'),
    condition: z.enum(['good', 'worn', 'broken']).default('good'),
    borrower: z.string().optional().describe('Who has it now.'),
    lentAt: z.string().optional(),
  }),
  indexes: ['borrower'],
  managed: ['borrower', 'lentAt'], // only the commands below write these, so `item.update` cannot get round them
  formatVersion: 1,
})

const lend = defineCommand({
  kind: 'item.lend',
  description: 'Lend an item that is on the shelf.',
  on: items, // the command takes `id` and `expectedRevision`, and both are checked before `run`
  input: z.object({ to: z.string().min(1).describe('The borrower.') }),
  refusals: { 'already-lent': 'Somebody has this item.', broken: 'Mend it before you lend it.' },
  run({ record, input, now, view, refuse }) {
    if (record.borrower !== undefined) return refuse('already-lent', { borrower: record.borrower })
    if (record.condition === 'broken') return refuse('broken')
    return view.update(items, record.id, { borrower: input.to, lentAt: now })
  },
})

const takeBack = defineCommand({
  kind: 'item.return',
  description: 'Put a lent item back on the shelf.',
  on: items,
  refusals: { 'not-lent': 'This item is on the shelf already.' },
  run({ record, view, refuse }) {
    if (record.borrower === undefined) return refuse('not-lent')
    return view.update(items, record.id, { borrower: null, lentAt: null })
  },
})

export default defineApp({
  name: 'starter-app',
  version: '0.1.0',
  description: 'Keeps track of things that are lent out.',
  collections: [items],
  commands: [lend, takeBack],
  policy: {
    // An agent may propose a delete, and a person accepts it.
    decide: ({ caller, changes }) => (caller.agent && changes.some(({ after }) => after === null) ? 'review' : 'allow'),
  },
})
