import { expect, test, vi } from 'vitest'
import { defineApp, defineCollection } from 'waybill'
import * as z from 'zod'
import { frames, hosted } from './hosted.ts'

const recordIn = (frame: string) => JSON.parse(frame.split('\ndata: ')[1] as string)

test('events carry their tx as id, and Last-Event-ID outranks since', async () => {
  const { request, create } = await hosted()
  const [a, b] = [(await create('a')).meta.tx, (await create('b')).meta.tx]
  const response = await request('/changes?since=0', { headers: { 'last-event-id': String(a) } })
  expect(response.headers.get('content-type')).toBe('text/event-stream')
  const stream = frames(response)
  expect((await stream.next()).value).toBe(`retry: 1000\nid: ${a}`)
  const past = (await stream.next()).value as string
  expect(past.split('\n')[0]).toBe(`id: ${b}`)
  expect(recordIn(past)).toMatchObject({ format: 'commit.summary', version: 1, data: { tx: b } })
  await create('c\u2028')
  expect(recordIn((await stream.next()).value as string).data.changes[0].id).toBe('c\u2028')
  await stream.return()
})

test('a place that the log does not have is refused with an envelope', async () => {
  const { get } = await hosted()
  expect(await get('/changes?since=99')).toMatchObject({ status: 404, data: { code: 'target-unknown' } })
  expect(await get('/changes', { 'last-event-id': 'abc' })).toMatchObject({ status: 400 })
})

test('nothing is read for a reader that takes nothing', async () => {
  const scope = vi.fn(() => ({ text: 'seen' }))
  const notes = defineCollection({ name: 'notes', subject: 'note', schema: z.object({ text: z.string() }), scope })
  const { request, host } = await hosted(defineApp({ name: 'notes', version: '1.0.0', collections: [notes] }))
  const reader = ((await request('/changes')).body as ReadableStream).getReader()
  await reader.read()
  await host.apply({ kind: 'note.create', record: { text: 'seen' } })
  scope.mockClear()
  await host.call('token.list')
  expect(scope).not.toHaveBeenCalled()
  await reader.read()
  expect(scope).toHaveBeenCalled()
})

test('a stream holds a place until its reader leaves', async () => {
  const { request, get } = await hosted(undefined, { http: { maxRequests: 1 } })
  await request('/changes', { method: 'HEAD' })
  const stream = await request('/changes')
  expect([stream.status, (await get('/whoami')).status]).toEqual([200, 503])
  await stream.body?.cancel()
  expect((await get('/whoami')).status).toBe(200)
})
