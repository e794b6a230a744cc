import { createClient, unwrap } from 'waybill/client'
import type app from '../../examples/tasks/app.ts'

/** What a page would do with the client. */
export async function story(url: string, token: string): Promise<unknown> {
  const client = createClient<typeof app>({ url, token, versions: { 'task.summary': 1 } })
  unwrap(await client.send('task.create', { id: 'a/b', record: { title: 'From a page' } }))
  const done = unwrap(await client.change('task', 'a/b', 'task.finish', () => ({})))
  const stale = await client.send('task.reopen', { id: 'a/b', expectedRevision: 1 })
  for await (const { kinds } of client.watch({ since: 0 })) return [done.status, stale.ok || stale.code, kinds]
}
