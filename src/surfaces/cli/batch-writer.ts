import type { Write } from './process.ts'

const batchLength = 64 * 1024
const longestWaitMs = 20

/** Joins small writes into large ones, without holding back the records of a slow stream. */
export class BatchWriter {
  /** Why the stream takes no more. Whatever is written after that is dropped. */
  fault: NodeJS.ErrnoException | undefined
  readonly #write: Write
  readonly #onFault: (fault: Error) => void
  #batch = ''
  #flushedAt = 0
  #scheduled = false
  #inFlight: Promise<void> | undefined

  constructor(write: Write, onFault: (fault: Error) => void) {
    this.#write = write
    this.#onFault = onFault
  }

  /** Gives a promise when the caller must wait before it writes more. */
  write(text: string): Promise<void> | undefined {
    this.#batch += text
    // The clock is for a producer that computes between records, and so gives the event loop no turn.
    if (this.#batch.length >= batchLength || Date.now() - this.#flushedAt > longestWaitMs) return this.flush()
    if (!this.#scheduled) {
      this.#scheduled = true
      setImmediate(() => {
        this.#scheduled = false
        if (this.#batch) void this.flush()
      })
    }
    return this.#inFlight
  }

  /** Resolves once all that was written has left, and the event loop has had a turn to deliver signals. */
  flush(): Promise<void> | undefined {
    const batch = this.#batch
    this.#batch = ''
    this.#flushedAt = Date.now()
    return batch ? this.send(batch) : this.#inFlight
  }

  /** Writes at once, ahead of the batch. */
  send(chunk: string | Uint8Array): Promise<void> {
    const sent: Promise<void> = new Promise((resolve) => {
      const done = (fault?: Error | null): void => {
        if (fault && !this.fault) {
          this.fault = fault
          this.#onFault(fault)
        }
        setImmediate(() => {
          if (this.#inFlight === sent) this.#inFlight = undefined
          resolve()
        })
      }
      if (this.fault) done()
      else this.#write(chunk, done)
    })
    this.#inFlight = sent
    return sent
  }
}
