import { actionTableOf } from '../engine/catalogue.ts'
import type { CallOptions } from '../protocol/action.ts'
import type { Answer } from '../protocol/answer.ts'
import { type Caller, defaultWorkspace } from '../protocol/caller.ts'
import { WaybillError } from '../protocol/failure.ts'
import type { Outcome } from '../protocol/outcome.ts'
import type { App } from './app.ts'
import { openLocal } from './local.ts'
import type { StoreLocation } from './open-store.ts'

export interface HostOptions {
  store: StoreLocation
  /** The clock, in milliseconds since 1970. */
  now?(): number
  /** Gets each fault that callers see only as `internal`. The default is `console.error`. */
  onFault?(fault: unknown): void
}

/** An application, open on its store. */
export interface Host {
  /**
   * Applies, previews or proposes an envelope, or applies a bare batch. A refusal is an answer with `ok: false`; only a
   * fault throws. With no caller, this process is trusted to say who is writing.
   */
  apply(sent: unknown, caller?: Caller): Promise<Answer>
  /** Runs any action, such as `task.list`. It never throws. */
  call(action: string, input?: unknown, caller?: Caller, options?: CallOptions): Promise<Outcome>
  /** Delivers the events that are due. With `follow`, it goes on until `signal` aborts or the host closes. */
  workEffects(options?: { follow?: boolean; signal?: AbortSignal }): Promise<{ delivered: number; failed: number }>
  /** Commits what is waiting, and closes the store. */
  close(): Promise<void>
}

const owner: Caller = { person: 'system', workspace: defaultWorkspace, trusted: true }

export async function openHost(app: App, { store, now, onFault = console.error }: HostOptions): Promise<Host> {
  const { service, engine } = await openLocal(app, actionTableOf(app['~model']), store, { now, report: onFault })
  return {
    async apply(body, caller = owner) {
      const outcome = await service.call('apply', { body }, caller)
      if (outcome.ok) return outcome.data as Answer
      const { answer, code, message, exit_code: _, ...detail } = outcome.error
      if (answer) return answer
      throw new WaybillError(code, message, detail)
    },
    call: (action, input = {}, caller = owner, options = undefined) => service.call(action, input, caller, options),
    workEffects: async (options = {}) => (await import('../engine/review/effects.ts')).workEffects(engine, options),
    close: () => engine.close(),
  }
}
