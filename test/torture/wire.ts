import { Agent, request } from 'node:http'
import { text } from 'node:stream/consumers'
import type { HostProcess } from './hosts.ts'

export interface Reply {
  status: number
  body: string
}

/** The client hangs up as soon as its request has gone, or just as the answer arrives. */
export type HangUp = 'request' | 'answer'

const patienceMs = 1000

/** The clients' connections to the hosts. It retries nothing, so that a client knows of every attempt. */
export class Wire {
  readonly #agent = new Agent({ keepAlive: true })
  readonly #token: string
  #armed: { at: HangUp; done(): void } | undefined

  constructor(token: string) {
    this.#token = token
  }

  /** Gives nothing if no whole reply came in time. `patience` grows with a client's attempts. */
  send({ url }: HostProcess, path: string, body: string | undefined, patience: number) {
    if (!url) return Promise.resolve(undefined)
    const armed = body === undefined ? undefined : this.#armed
    if (armed) this.#armed = undefined
    return new Promise<Reply | undefined>((resolve) => {
      const outgoing = request(url + path, {
        agent: this.#agent,
        method: body === undefined ? 'GET' : 'POST',
        headers: { authorization: `Bearer ${this.#token}`, 'content-type': 'application/json' },
        timeout: patienceMs * patience,
      })
      const giveUp = () => {
        outgoing.destroy()
        resolve(undefined)
      }
      outgoing.on('error', giveUp).on('timeout', giveUp)
      outgoing.on('response', (response) => {
        text(response).then((body) => resolve({ status: response.statusCode ?? 0, body }), giveUp)
      })
      if (armed) {
        let isCut = false
        outgoing.on(armed.at === 'request' ? 'finish' : 'response', () => {
          isCut = true
          giveUp()
          armed.done()
        })
        outgoing.on('close', () => {
          if (!isCut) this.#armed = armed
        })
      }
      outgoing.end(body)
    })
  }

  /** Resolves once a write's connection has been cut. */
  hangUp(at: HangUp) {
    return new Promise<void>((done) => {
      this.#armed = { at, done }
    })
  }

  close() {
    this.#agent.destroy()
  }
}
