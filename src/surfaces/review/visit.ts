import type { Service } from '../../output/service.ts'
import { mayCall } from '../../protocol/action.ts'
import type { Caller } from '../../protocol/caller.ts'
import type { CommitSummary } from '../../protocol/commit.ts'
import { WaybillError } from '../../protocol/failure.ts'
import type { Outcome } from '../../protocol/outcome.ts'
import type { Page } from '../../protocol/read.ts'

/** The data of an outcome. A failure is thrown, and becomes the page that is shown. */
export function dataOf<Data>(outcome: Outcome): Data {
  if (outcome.ok) return outcome.data as Data
  const { code, message, ...detail } = outcome.error
  throw new WaybillError(code, message, detail)
}

/** One request of a person who is signed in. All that a view knows comes through the actions, with their rights. */
export class Visit {
  readonly service: Service
  readonly caller: Caller
  /** The query, or the fields of a form. */
  readonly given: Readonly<Record<string, string | undefined>>

  constructor(service: Service, caller: Caller, given: Record<string, string>) {
    this.service = service
    this.caller = caller
    this.given = given
  }

  may(name: string): boolean {
    const action = this.service.actions.get(name)
    return action !== undefined && mayCall(action, this.caller)
  }

  attempt(action: string, input: object, signal?: AbortSignal): Promise<Outcome> {
    const present = Object.entries(input).filter(([, value]) => value !== undefined)
    return this.service.call(action, Object.fromEntries(present), this.caller, { signal })
  }

  async call<Data>(action: string, input: object): Promise<Data> {
    return dataOf(await this.attempt(action, input))
  }

  /** A page of `size` items, or of as many as the application allows. */
  page<Item>(action: string, input: object, size: number): Promise<Page<Item>> {
    return this.call(action, { ...input, limit: Math.min(size, this.service.limits.page) })
  }

  /** The newest tx, or nothing if this person may not follow the log. */
  async head(): Promise<number | undefined> {
    const outcome = await this.attempt('watch', {}, AbortSignal.abort())
    return outcome.ok ? (outcome.data as { since: number }).since : undefined
  }

  /** The first entry after `since` that this person may see. It gives nothing if the wait or the credential ends. */
  async entryAfter(since: number, waitMs: number, signal?: AbortSignal): Promise<CommitSummary | undefined> {
    if (signal?.aborted) return undefined
    const waiting = new AbortController()
    const stop = (): void => waiting.abort()
    const timer = setTimeout(stop, waitMs)
    signal?.addEventListener('abort', stop)
    try {
      const outcome = await this.attempt('watch', { since }, waiting.signal)
      for await (const entry of (outcome.ok && outcome.stream) || []) return entry as CommitSummary
    } catch (thrown) {
      if (!(thrown instanceof WaybillError && thrown.code === 'unauthenticated')) throw thrown
    } finally {
      clearTimeout(timer)
      signal?.removeEventListener('abort', stop)
    }
  }
}
