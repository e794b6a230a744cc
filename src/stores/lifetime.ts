import { unavailable } from './faults.ts'

/** Counts the work under way, so that closing waits for it and refuses what comes later. */
export class Lifetime {
  readonly #location: string
  #underWay = 0
  #onIdle: (() => void) | undefined
  #closing: Promise<void> | undefined

  constructor(location: string) {
    this.#location = location
  }

  async during<T>(work: () => Promise<T>): Promise<T> {
    if (this.#closing) throw unavailable(this.#location, 'it has been closed')
    this.#underWay++
    try {
      return await work()
    } finally {
      if (--this.#underWay === 0) this.#onIdle?.()
    }
  }

  end(release: () => void | Promise<void>): Promise<void> {
    this.#closing ??= new Promise<void>((resolve) => {
      this.#onIdle = resolve
      if (this.#underWay === 0) resolve()
    }).then(release)
    return this.#closing
  }
}
