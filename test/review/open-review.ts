import { type App, defineApp, defineCollection, defineCommand, defineEffect } from 'waybill'
import * as z from 'zod'
import { tasks } from '../../examples/tasks/app.ts'
import { openLocal } from '../../src/app/local.ts'
import { actionTableOf } from '../../src/engine/catalogue.ts'
import { callerOfToken } from '../../src/engine/tokens.ts'
import { reviewPage } from '../../src/surfaces/review/page.ts'

const notes = defineCollection({
  name: 'notes',
  subject: 'note',
  schema: z.object({ owner: z.string(), text: z.string() }),
  scope: ({ person }) => ({ owner: person }),
})

const mail = defineEffect({ name: 'mail', description: 'Send mail.', schema: z.object({ to: z.string() }), run() {} })

const remind = defineCommand({
  kind: 'task.remind',
  description: 'Pin a task and send mail about it.',
  on: tasks,
  run({ record, view, emit }) {
    emit(mail, { to: 'grace' })
    return view.update(tasks, record.id, { pinned: true })
  },
})

const tasksApp = defineApp({
  name: 'tasks',
  version: '1.0.0',
  collections: [tasks, notes],
  commands: [remind],
  effects: [mail],
  policy: {
    decide: ({ caller, kinds }) => (caller.person === 'intern' && kinds.includes('undo') ? 'review' : 'allow'),
  },
})

/** The page on a store. This file does not import the test runner, so that it can be bundled. */
export async function openReview(store: string, report: (fault: unknown) => void, app: App = tasksApp) {
  const { service, engine } = await openLocal(app, actionTableOf(app['~model']), store, {
    now: () => Date.now(),
    report,
  })
  const authenticate = (request: Request) => callerOfToken(engine, request.headers.get('authorization')?.slice(7) ?? '')
  return { service, engine, authenticate, page: reviewPage({ service, authenticate, report }) }
}
