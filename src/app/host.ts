import { clientOver } from '../client/client.ts'
import type { Client } from '../client/interface.ts'
import { actionTableOf } from '../engine/catalogue.ts'
import type { CallOptions } from '../protocol/action.ts'
import type { Answer } from '../protocol/answer.ts'
import { type Caller, defaultWorkspace } from '../protocol/caller.ts'
import { WaybillError } from '../protocol/failure.ts'
import { summaryOfCaller } from '../protocol/http.ts'
import type { Outcome } from '../protocol/outcome.ts'
import type { HttpOptions } from '../surfaces/http/options.ts'
import type { Listening, ListenOptions } from '../surfaces/http/server.ts'
import type { App } from './app.ts'
import { lazily } from './lazily.ts'
import { openLocal } from './local.ts'
import type { StoreLocation } from './open-store.ts'
import type { Web } from './web.ts'

export interface HostOptions {
  store: StoreLocation
  /** The clock, in milliseconds since 1970. */
  now?(): number
  /** Gets each fault that callers see only as `internal`, and the cause of an outage. The default is `console.error`. */
  onFault?(fault: unknown): void
  /** For `fetch` and `listen`, over the application's own `http`. */
  http?: HttpOptions
}

/** An application, open on its store. */
export interface Host<A extends App = App> {
  /**
   * Applies, previews or proposes an envelope, or applies a bare batch. A refusal is an answer with `ok: false`; only a
   * fault throws. With no caller, this process is trusted to say who is writing.
   */
  apply(sent: unknown, caller?: Caller): Promise<Answer>
  /** Runs any action, such as `task.list`. It never throws. */
  call(action: string, input?: unknown, caller?: Caller, options?: CallOptions): Promise<Outcome>
  /** The typed client, with no network between. */
  client(caller?: Caller): Client<A>
  /** HTTP, MCP and the review page, as a web-standard handler. It needs no `this`. */
  fetch(request: Request): Promise<Response>
  /** Serves `fetch` on a port, until it or the host is closed. Closing it leaves the host open. */
  listen(options?: ListenOptions): Promise<Listening>
  /** Delivers the events that are due. With `follow`, it goes on until `signal` aborts or the host closes. */
  workEffects(options?: { follow?: boolean; signal?: AbortSignal }): Promise<{ delivered: number; failed: number }>
  /** Stops listening, ends the streams, commits what is waiting, and closes the store. */
  close(): Promise<void>
}

const owner: Caller = { person: 'system', workspace: defaultWorkspace, trusted: true }

export async function openHost<A extends App>(app: A, options: HostOptions): Promise<Host<A>> {
  const { store, now, onFault = console.error, http } = options
  const local = await openLocal(app, actionTableOf(app['~model']), store, { now, report: onFault })
  const { service, engine } = local
  const servers: Listening[] = []
  let web: Web | undefined
  const newWeb = async (): Promise<Web> =>
    (await import('./web.ts')).openWeb(app, local, { ...app['~definition'].http, ...http })
  const loadWeb = lazily(async () => {
    web = await newWeb()
    return web
  })
  return {
    async apply(body, caller = owner) {
      const outcome = await service.call('apply', { body }, caller)
      if (outcome.ok) return outcome.data as Answer
      const { answer, code, message, exit_code: _, ...detail } = outcome.error
      if (answer) return answer
      throw new WaybillError(code, message, detail)
    },
    call: (action, input = {}, caller = owner, options = undefined) => service.call(action, input, caller, options),
    client: (caller = owner) =>
      clientOver({
        call: (action, input, signal) => service.call(action, input, caller, { signal }),
        whoami: async () => ({ ok: true, format: 'waybill.caller', data: summaryOfCaller(caller) }),
      }),
    fetch: (request) => web?.fetch(request) ?? loadWeb().then((loaded) => loaded.fetch(request)),
    async listen(options = {}) {
      const server = await (await import('../surfaces/http/server.ts')).listen(await newWeb(), options)
      servers.push(server)
      return server
    },
    workEffects: async (options = {}) => (await import('../engine/review/effects.ts')).workEffects(engine, options),
    async close() {
      web?.drain()
      await Promise.all(servers.map((server) => server.close()))
      await engine.close()
    },
  }
}
