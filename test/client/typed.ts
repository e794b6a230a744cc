import { expectTypeOf } from 'vitest'
import { defineApp, defineCollection, defineCommand, type Host, openApp } from 'waybill'
import { type Client, createClient, unwrap } from 'waybill/client'
import * as z from 'zod'
import tasks from '../../examples/tasks/app.ts'

const client = createClient<typeof tasks>({ url: '/api' })
const host = await openApp(tasks, { store: 'store.db' })
expectTypeOf(host.client()).toEqualTypeOf<Client<typeof tasks>>()
export const anyHost: Host = host

const created = unwrap(await client.send('task.create', { record: { title: 'A' } }))
expectTypeOf(created.status).toEqualTypeOf<'open' | 'done'>()
expectTypeOf(unwrap(await client.send('task.claim', { id: 'a' })).priority).toEqualTypeOf<number>()
expectTypeOf(unwrap(await client.query('task.ready')).items[0]?.title).toEqualTypeOf<string | undefined>()
expectTypeOf(unwrap(await client.list('task', { fields: ['title'] })).items).toEqualTypeOf<
  { id: string; revision: number; title: string }[]
>()
for await (const task of client.each('task', { where: { priority: { lt: 2 } } }))
  expectTypeOf(task.labels).toEqualTypeOf<string[]>()
await client.send('task.update', { id: 'a', expectedRevision: 1, patch: { assignee: null } })
await client.send('task.upsert', { id: 'a', expectedRevision: null, record: { title: 'A' } })
await client.change('task', 'a', 'task.update', ({ priority }) => ({ patch: { priority: priority + 1 } }))
await client.batch([{ kind: 'task.label', id: 'a', label: 'x' }])

const labelled = await client.send('task.label', { id: 'a', label: 'x' })
void (labelled.ok || labelled.code === 'tasks:dependency-cycle')
// @ts-expect-error no rule has this code
void (labelled.ok || labelled.code === 'tasks:cycle')

// @ts-expect-error no such kind
await client.send('task.crate', { record: { title: 'A' } })
// @ts-expect-error a misspelt field
await client.send('task.create', { record: { title: 'A', priorty: 1 } })
// @ts-expect-error a managed field
await client.send('task.update', { id: 'a', expectedRevision: 1, patch: { status: 'done' } })
// @ts-expect-error a required field cannot be cleared
await client.send('task.update', { id: 'a', expectedRevision: 1, patch: { title: null } })
// @ts-expect-error no precondition
await client.send('task.finish', { id: 'a' })
// @ts-expect-error a preview is a mode
await client.send('task.claim', { id: 'a' }, { dryRun: true })
// @ts-expect-error a member is missing
await client.batch([{ kind: 'task.label', id: 'a' }])
// @ts-expect-error a kind with no revision needs no read
await client.change('task', 'a', 'task.label', () => ({ label: 'x' }))
// @ts-expect-error the patch does not fit
await client.change('task', 'a', 'task.update', () => ({ patch: { priority: 'high' } }))
// @ts-expect-error no such subject
await client.show('tasks', 'a')
// @ts-expect-error not a status
await client.list('task', { where: { status: 'opne' } })
// @ts-expect-error no such field
await client.list('task', { order: '-titel' })
// @ts-expect-error not the query's input
await client.query('task.ready', { limit: '3' })
// @ts-expect-error a result may be a refusal
;(await client.show('task', 'a')).data

const notes = defineCollection({
  name: 'notes',
  subject: 'note',
  schema: z.object({ text: z.string() }),
  kinds: { create: 'note.add', delete: false },
})
const seal = defineCommand({
  kind: 'note.seal',
  description: 'Seals a note.',
  on: notes,
  refusals: { empty: 'It is empty.' },
  run: ({ record, refuse }) => (record.text ? { length: record.text.length } : refuse('empty')),
})
const app = defineApp({ name: 'notes', version: '1.0.0', collections: [notes], commands: [seal] })
const other = createClient<typeof app>({ url: '/api' })

const sealed = await other.send('note.seal', { id: 'a', expectedRevision: 1 })
if (sealed.ok) expectTypeOf(sealed.data).toEqualTypeOf<{ length: number }>()
else {
  void (sealed.code === 'notes:empty' || sealed.code === 'revision-conflict')
  // @ts-expect-error a misspelt code
  void (sealed.code === 'notes:emty')
}
const added = await other.send('note.add', { record: { text: '' } })
// @ts-expect-error another command's code
void (added.ok || added.code === 'notes:empty')
// @ts-expect-error renamed
await other.send('note.create', { record: { text: '' } })
// @ts-expect-error switched off
await other.send('note.delete', { id: 'a', expectedRevision: 1 })

// @ts-expect-error a misspelt field beside a right one
await client.change('task', 'a', 'task.update', () => ({ patch: { title: 'x', titel: 'y' } }))
// @ts-expect-error the same, from an async function
await client.change('task', 'a', 'task.update', async () => ({ patch: { title: 'x', titel: 'y' } }))
// @ts-expect-error an unknown member
await client.change('task', 'a', 'task.update', ({ title }) => ({ patch: { title }, dryRun: true }))
await client.change('task', 'a', 'task.update', async ({ labels }) => ({
  patch: { labels: [...labels, 'x'], assignee: null },
}))
await client.change('task', 'a', 'task.update', ({ pinned }) =>
  pinned ? { patch: { title: 'x' } } : { patch: { labels: [] } },
)
await client.change('task', 'a', 'task.finish', () => ({}))
