import { unavailable } from './faults.ts'

/** Counts the work under way, so that closing waits for it and refuses what comes later. */
export class Lifetime {
  readonly #location: string
  #underWay = 0
  #onIdle: (() => void) | undefined
  #closing: Promise<void> | undefined
  readonly #leave = (): void => {
    if (--this.#underWay === 0) this.#onIdle?.()
  }

  constructor(location: string) {
    this.#location = location
  }

  async during<T>(work: () => Promise<T>): Promise<T> {
    if (this.#closing) throw unavailable(this.#location, 'it has been closed')
    this.#underWay++
    try {
      return await work()
    } finally {
      this.#leave()
    }
  }

  /** Adds the tidying up of some work that is under way, which its caller need not wait for. */
  waitFor(tidying: Promise<unknown>): void {
    this.#underWay++
    tidying.then(this.#leave, this.#leave)
  }

  end(release: () => void | Promise<void>): Promise<void> {
    this.#closing ??= new Promise<void>((resolve) => {
      this.#onIdle = resolve
      if (this.#underWay === 0) resolve()
    }).then(release)
    return this.#closing
  }
}
