import { fork } from 'node:child_process'
import { once } from 'node:events'

/** One side of a row, in a process of its own that stays up, and idle, between its rounds. */
export class Side {
  #child = fork(new URL('side-process.mjs', import.meta.url), { execArgv: [], stdio: ['ignore', 2, 2, 'ipc'] })
  #exited = once(this.#child, 'exit')

  constructor(name) {
    this.name = name
  }

  async ask(request, input = {}) {
    this.#child.send({ request, ...input }, () => {})
    const ended = this.#exited.then(([code, signal]) => [{ error: `Its process ended with ${signal ?? code}.` }])
    const [{ result, error }] = await Promise.race([once(this.#child, 'message'), ended])
    if (error) throw new Error(`${this.name}: ${error}`)
    return result
  }

  async stop() {
    this.#child.kill()
    await this.#exited
  }
}
