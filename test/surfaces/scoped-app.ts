import {
  defineApp,
  defineCollection,
  defineCommand,
  defineEffect,
  defineFormat,
  defineQuery,
  defineRule,
} from 'waybill'
import * as z from 'zod'

const notes = defineCollection({
  name: 'notes',
  subject: 'note',
  schema: z.object({
    team: z.string(),
    text: z.string(),
    slug: z.string().optional(),
    parent: z.string().optional(),
    board: z.string().optional(),
    pinned: z.boolean().optional(),
  }),
  references: { parent: 'notes', board: 'boards' },
  unique: ['slug'],
  scope: ({ trusted, claims }) => trusted === true || { team: claims?.team as string },
})

/** Everyone sees these. */
const boards = defineCollection({ name: 'boards', subject: 'board', schema: z.object({ open: z.boolean() }) })

const mail = defineEffect({ name: 'note.mail', description: 'Send a note.', schema: z.string(), run() {} })

const send = defineCommand({
  kind: 'note.send',
  description: 'Mail a note, unless it is pinned.',
  on: notes,
  precondition: 'inherent',
  refusals: { pinned: 'It is pinned.' },
  run({ record, emit, refuse }) {
    if (record.pinned) return refuse('pinned', { text: record.text })
    emit(mail, record.text)
    return record.text
  },
})

const peek = defineCommand({
  kind: 'note.peek',
  description: 'Give all that a handler can read.',
  precondition: 'inherent',
  run: async ({ view }) => [
    (await view.get(notes, 'known')) ?? null,
    await view.find(notes, {}),
    await view.count(notes, {}),
  ],
})

const texts = defineQuery({
  name: 'note.texts',
  description: 'Give all that a query can read.',
  format: defineFormat({ address: 'note.text_list', schema: z.array(z.string()) }),
  async run({ view }) {
    const found = [(await view.get(notes, 'known'))?.text ?? '']
    for await (const { text } of view.each(notes, {})) found.push(text)
    return found
  },
})

/** Rules see the whole model, and this one's findings repeat what a note says. */
const openBoard = defineRule({
  code: 'board-closed',
  description: 'A note needs an open board.',
  on: notes,
  async check({ record: { board, text }, view }) {
    const closed = board !== undefined && (await view.get(boards, board))?.open === false
    return closed ? { message: `"${text}" needs an open board.`, data: { text } } : undefined
  },
})

/** Each team sees its own notes. */
export default defineApp({
  name: 'notes',
  version: '1.0.0',
  collections: [notes, boards],
  commands: [send, peek],
  queries: [texts],
  rules: [openBoard],
  effects: [mail],
})
