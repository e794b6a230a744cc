import type { Visit } from './visit.ts'

/** Under the idle time-out of common proxies. */
const longestWaitMs = 25_000

/**
 * An event stream that says nothing, and ends when the log has an entry after `since`, the credential ends or the wait
 * runs out. The browser then fetches its page again, which is where any failure is shown and reported. Being a stream
 * lets a host that is shutting down end it at once.
 */
export function waitForChange(visit: Visit | undefined): ReadableStream<Uint8Array> {
  const left = new AbortController()
  return new ReadableStream({
    async pull(stream) {
      await visit?.entryAfter(Number(visit.given.since), longestWaitMs, left.signal).catch(() => {})
      if (!left.signal.aborted) stream.close()
    },
    cancel: () => left.abort(),
  })
}
