// A sample is `{ count, seconds, p99 }`, with `p99` in milliseconds where single operations were timed.

export function quantile(values, share) {
  const sorted = Float64Array.from(values).sort()
  const place = (sorted.length - 1) * share
  const [below, above] = [sorted[Math.floor(place)], sorted[Math.ceil(place)]]
  return below + (above - below) * (place % 1)
}

/** Keeps `callers` operations under way for `ms`: each caller starts its next when its last is answered. */
export async function keepBusy(ms, callers, operate) {
  const latencies = []
  const start = performance.now()
  async function keepCalling(_, caller) {
    for (let sent = performance.now(); ; ) {
      await operate(caller)
      const answered = performance.now()
      latencies.push(answered - sent)
      if (answered - start >= ms) return
      sent = answered
    }
  }
  await Promise.all(Array.from({ length: callers }, keepCalling))
  return { count: latencies.length, seconds: (performance.now() - start) / 1000, p99: quantile(latencies, 0.99) }
}

/** Repeats an operation for `ms`. `prepare` gives it its argument, and `verify` sees its result; neither is timed. */
export async function repeat(ms, { prepare, operate, verify }) {
  const latencies = []
  const end = performance.now() + ms
  do {
    const prepared = await prepare?.()
    const start = performance.now()
    const result = await operate(prepared)
    latencies.push(performance.now() - start)
    await verify?.(result, prepared)
  } while (performance.now() < end)
  const seconds = latencies.reduce((sum, each) => sum + each) / 1000
  return { count: latencies.length, seconds, p99: quantile(latencies, 0.99) }
}

/** Times one piece of work that handles `count` things. */
export async function timed(count, work) {
  const start = performance.now()
  await work()
  return { count, seconds: (performance.now() - start) / 1000 }
}

/** The sample of work that handles `each` things every time, as a sample of those things. */
export const perItem = ({ count, seconds }, each) => ({ count: count * each, seconds })
