import { defineApp, defineCollection, runApp } from 'waybill'
import * as z from 'zod'

const notes = defineCollection({
  name: 'notes',
  subject: 'note',
  schema: z.object({ team: z.string() }),
  scope: ({ trusted, claims }) => trusted === true || (typeof claims?.team === 'string' && { team: claims.team }),
})

void runApp(defineApp({ name: 'notes', version: '1.0.0', collections: [notes] }), process)
