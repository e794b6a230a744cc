import type { OutputRecord } from '../output/envelope.ts'
import type { ErrorData, Outcome } from '../protocol/outcome.ts'
import type { Ask, Connection, Try } from './connection.ts'
import { ClientError } from './errors.ts'
import { Watchdog } from './waiting.ts'

interface ServerEvent {
  id?: string
  event?: string
  data?: string
}

type Opened = { events: AsyncGenerator<ServerEvent>; since: number } | (Try & { events?: undefined })

/** Opens `/changes`. The stream goes on from its last tx after a lost connection, with no gap or repeat. */
export async function openFeed(connection: Connection, ask: Ask): Promise<Outcome> {
  const first = await connect(connection, ask, connection.retries)
  if (!first.events) return first.outcome
  const { events, since } = first

  async function* commits(): AsyncGenerator<unknown> {
    let [last, refused] = [String(since), false]
    for (let open = events; ; ) {
      for await (const { id, event, data } of open) {
        const record: OutputRecord | undefined = data === undefined ? undefined : JSON.parse(data)
        // A credential that ran out may be renewed by the next request, so the stream ends only if that is refused too.
        const error = event === 'error' ? (record?.data as ErrorData) : undefined
        if (error && refused && !/^(store-|unauthenticated)/.test(error.code)) throw new ClientError(error)
        refused = error !== undefined
        if (record && !error) yield record.data
        last = id ?? last
      }
      if (!(await connection.backOff(0, ask.signal))) return
      const resume = { ...ask, headers: { ...ask.headers, 'last-event-id': last } }
      const next = await connect(connection, resume, Number.POSITIVE_INFINITY)
      if (ask.signal?.aborted) return
      if (!next.events) throw new ClientError((next.outcome as { error: ErrorData }).error)
      open = next.events
    }
  }
  const stream = commits()
  const finish = stream.return.bind(stream)
  // A generator that never started runs no clean-up of its own.
  stream.return = (value) => finish(value).finally(() => events.return(undefined))
  return { ok: true, format: 'commit.summary', data: { since }, stream }
}

async function connect(connection: Connection, ask: Ask, retries: number): Promise<Opened> {
  for (let tries = 0; ; tries++) {
    const opened = await connectOnce(connection, ask)
    if (opened.events) return opened
    const { again, waitMs } = opened
    if (!again || tries >= retries || !(await connection.backOff(tries, ask.signal, waitMs))) return opened
  }
}

async function connectOnce(connection: Connection, ask: Ask): Promise<Opened> {
  const watchdog = new Watchdog(connection.timeoutMs, ask.signal)
  watchdog.hold()
  const request = await connection.request(ask, watchdog.signal)
  watchdog.restart()
  try {
    const response = await connection.send(request)
    if (!response.body || !response.headers.get('content-type')?.startsWith('text/event-stream'))
      return await connection.read(response).finally(() => watchdog.stop())
    const events = eventsOf(response.body, watchdog)
    const { value: opening } = await events.next()
    return opening ? { events, since: Number(opening.id) } : connection.lost(new Error('the stream was empty'))
  } catch (fault) {
    watchdog.stop()
    return connection.lost(fault)
  }
}

/** The whole events of a stream, until it ends, breaks or falls silent. Time spent by the consumer is no silence. */
async function* eventsOf(body: ReadableStream<Uint8Array>, watchdog: Watchdog): AsyncGenerator<ServerEvent> {
  const reader = body.getReader()
  const decoder = new TextDecoder()
  watchdog.signal.addEventListener('abort', () => reader.cancel().catch(() => undefined))
  try {
    for (let rest = ''; !watchdog.signal.aborted; ) {
      watchdog.restart()
      const piece = await reader.read().catch(() => undefined)
      watchdog.hold()
      if (!piece || piece.done) return
      const blocks = (rest + decoder.decode(piece.value, { stream: true })).split('\n\n')
      rest = blocks.pop() as string
      for (const block of blocks) {
        const fields = [...block.matchAll(/(?:^|\n)(id|event|data): ([^\n]*)/g)].map(([, name, value]) => [name, value])
        if (fields.length > 0 && !watchdog.signal.aborted) yield Object.fromEntries(fields)
      }
    }
  } finally {
    watchdog.stop()
  }
}
