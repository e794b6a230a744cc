import { leanEnvelope, type Publisher, toRecord } from '../../output/envelope.ts'
import type { Versions } from '../../output/pins.ts'
import { unpinned } from '../../output/service.ts'
import type { Failure, Success } from '../../protocol/outcome.ts'

export interface Feed {
  publisher: Publisher
  versions: Versions
  /** Its `data` says the tx that it starts after, and each of its records has a `tx`. */
  outcome: Success
  /** Ends the outcome's stream. */
  stop: AbortController
  heartbeatMs: number
  /** Whether the credential still stands for the same caller. Throws once it stands for nobody. */
  unchanged(): Promise<boolean>
  masked(thrown: unknown): Failure
}

/** A record is sent only on a credential that was checked this recently. */
const trustMs = 1000
const encoder = new TextEncoder()

/** A feed as server-sent events. It takes a record only when the reader has room for it. */
export function eventStream(feed: Feed): ReadableStream<Uint8Array> {
  const frames = framesOf(feed)
  return new ReadableStream(
    {
      async pull(controller) {
        const { done, value } = await frames.next()
        if (feed.stop.signal.aborted) return
        if (!done) return controller.enqueue(encoder.encode(value))
        feed.stop.abort()
        controller.close()
      },
      cancel() {
        feed.stop.abort()
        void frames.return()
      },
    },
    { highWaterMark: 0 },
  )
}

async function* framesOf(feed: Feed): AsyncGenerator<string, void> {
  const { publisher, outcome, versions } = feed
  let checked = performance.now()
  // An id with no data is no event, but lets a reader that is cut off before the first one resume with no gap.
  yield `retry: 1000\nid: ${(outcome.data as { since: number }).since}\n\n`
  try {
    for await (const record of withBeats(outcome.stream as AsyncIterable<{ tx: number }>, feed.heartbeatMs)) {
      if (!record || performance.now() - checked > trustMs) {
        if (!(await feed.unchanged())) return
        checked = performance.now()
      }
      yield record
        ? `id: ${record.tx}\ndata: ${JSON.stringify(toRecord(publisher, outcome.format, record, versions))}\n\n`
        : ':\n\n'
    }
  } catch (thrown) {
    yield `event: error\ndata: ${JSON.stringify(leanEnvelope(publisher, feed.masked(thrown), unpinned))}\n\n`
  }
}

/** The records, and `undefined` for each `ms` in which none comes. */
async function* withBeats<T>(records: AsyncIterable<T>, ms: number): AsyncGenerator<T | undefined> {
  const iterator = records[Symbol.asyncIterator]()
  try {
    for (;;) {
      let settled = false
      let wake = (): void => undefined
      const settle = (): void => {
        settled = true
        wake()
      }
      const next = iterator.next()
      next.then(settle, settle)
      while (!settled) {
        let timer: NodeJS.Timeout | undefined
        await new Promise<void>((resolve) => {
          wake = resolve
          timer = setTimeout(resolve, ms)
        })
        clearTimeout(timer)
        if (!settled) yield undefined
      }
      const { done, value } = await next
      if (done) return
      yield value
    }
  } finally {
    iterator.return?.().catch(() => undefined)
  }
}
