import type { OutputStream } from '../process.ts'

const quietMs = 200
const clearLine = '\r\u001b[K'

/** A count that a person can watch on a terminal. A short job shows none, and nothing is left of it afterwards. */
export function progressOn(stream: OutputStream): { show(done: number): void; clear(): void } {
  let [dueAt, shown] = [performance.now() + quietMs, false]
  return {
    show(done) {
      if (!stream.isTTY || performance.now() < dueAt) return
      ;[dueAt, shown] = [performance.now() + quietMs, true]
      stream.write(`${clearLine}${done.toLocaleString('en')} records…`)
    },
    clear() {
      if (shown) stream.write(clearLine)
    },
  }
}
