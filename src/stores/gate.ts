/** Lets a fixed number of tasks run at once. The others wait in the order they came, for a bounded time. */
export class Gate {
  readonly #width: number
  readonly #waiting = new Set<() => void>()
  #inside = 0

  constructor(width: number) {
    this.#width = width
  }

  async pass<T>(task: () => Promise<T>, timeoutMs: number, late: () => Error): Promise<T> {
    if (this.#inside < this.#width) this.#inside++
    else await this.#wait(timeoutMs, late)
    try {
      return await task()
    } finally {
      const [next] = this.#waiting
      if (next) next()
      else this.#inside--
    }
  }

  #wait(timeoutMs: number, late: () => Error): Promise<void> {
    return new Promise((resolve, reject) => {
      const admit = (): void => {
        this.#waiting.delete(admit)
        clearTimeout(timer)
        resolve()
      }
      const timer = setTimeout(() => {
        this.#waiting.delete(admit)
        reject(late())
      }, timeoutMs)
      this.#waiting.add(admit)
    })
  }
}
