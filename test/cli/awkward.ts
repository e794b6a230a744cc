import { setTimeout as delay } from 'node:timers/promises'
import { defineApp, defineCollection, defineCommand, defineEffect, defineFormat, defineQuery } from 'waybill'
import * as z from 'zod'

const part = z.object({
  name: z.string(),
  get parts() {
    return z.array(part).optional()
  },
})

/** Its fields take the names of built-in flags, refer to themselves, and nest. */
const notes = defineCollection({
  name: 'notes',
  subject: 'note',
  schema: z.object({
    intent: z.string().optional(),
    json: z.boolean().optional(),
    store: z.int().optional(),
    due_date: z.string().optional(),
    dueDate: z.string().optional(),
    constructor: z.string().optional(),
    size: z.object({ width: z.number(), height: z.number().optional() }).optional(),
    part: part.optional(),
  }),
})

const mail = defineEffect({ name: 'mail', description: 'Send mail.', schema: z.object({}), run() {} })

const act = defineCommand({
  kind: 'note.act',
  description: 'Misbehave.',
  precondition: 'inherent',
  input: z.object({ how: z.enum(['log', 'throw', 'crash', 'wait', 'emit']) }),
  positional: ['how'],
  async run({ input: { how }, view, emit }) {
    if (how === 'throw') throw new Error('the secret cause')
    if (how === 'emit') emit(mail, {})
    if (how === 'crash') setImmediate(() => JSON.parse('not JSON'))
    if (how === 'log' || how === 'wait') console.log('a stray line')
    if (how === 'wait' || how === 'crash') await delay(700)
    return view.create(notes, { id: how } as never)
  },
})

const resize = defineCommand({
  kind: 'note.resize',
  description: 'Set the width, from the size as it was read.',
  on: notes,
  input: z.object({ width: z.number() }),
  positional: ['width'],
  precondition: { member: 'expectedSize', state: ({ record }) => record.size ?? null },
  run: ({ record, input, view }) => view.update(notes, record.id, { size: input } as never),
})

const echo = defineQuery({
  name: 'note.echo',
  description: 'Give the input back.',
  input: z.object({ person: z.int() }),
  format: defineFormat({ address: 'note.echo', version: 1, schema: z.int(), deprecated: 'It goes in 2.0.' }),
  run: ({ input }) => input.person,
})

export default defineApp({
  name: 'odd-notes',
  version: '1.0.0',
  collections: [notes],
  commands: [act, resize],
  queries: [echo],
  effects: [mail],
  surfaces: { cli: { hide: ['note.delete'] } },
  limits: { envelopeBytes: 2000 },
})
