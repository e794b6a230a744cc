import { defineApp, defineCollection, defineCommand, defineEffect } from 'waybill'
import * as z from 'zod'

/** Its fields take null, or any JSON. */
const pets = defineCollection({
  name: 'pets',
  subject: 'pet',
  schema: z.object({
    weight: z.number().nullable(),
    chip: z.string().nullable().optional(),
    tags: z.array(z.string()).nullable().optional(),
    name: z.string().default(''),
    hash: z.string().optional(),
    prefs: z.unknown().optional(),
    visits: z.array(z.json()).optional(),
  }),
})

const remind = defineEffect({
  name: 'remind',
  description: 'Always fail.',
  schema: z.object({}),
  run() {
    throw new Error('The mail server is away.')
  },
})

const call = defineCommand({
  kind: 'pet.call',
  description: 'Send a reminder.',
  precondition: 'inherent',
  run({ emit }) {
    emit(remind, {})
    return null
  },
})

export default defineApp({ name: 'vet', version: '1.0.0', collections: [pets], commands: [call], effects: [remind] })
