import { defineApp, defineCollection, defineCommand, defineEffect } from 'waybill'
import * as z from 'zod'

const people = defineCollection({
  name: 'people',
  subject: 'person',
  schema: z.object({ email: z.string(), greeted: z.boolean().optional() }),
  unique: ['email'],
})

/** An application that greets people by mail, delivered by `run`. */
export function mailer(run, settings = {}) {
  const mail = defineEffect({
    name: 'mail.send',
    description: '',
    schema: z.object({ id: z.string(), to: z.string() }),
    run,
    ...settings,
  })
  const greet = defineCommand({
    kind: 'person.greet',
    description: '',
    on: people,
    precondition: 'inherent',
    run({ record, emit }) {
      emit(mail, { id: record.id, to: record.email })
      return record
    },
  })
  return defineApp({ name: 'mailer', version: '1.0.0', collections: [people], commands: [greet], effects: [mail] })
}
