import { fullEnvelope, type Publisher } from '../../output/envelope.ts'
import type { Versions } from '../../output/pins.ts'
import { unpinned } from '../../output/service.ts'
import type { Caller } from '../../protocol/caller.ts'
import { entryOf } from '../../protocol/codes.ts'
import { failure } from '../../protocol/failure.ts'
import { negativeHeader } from '../../protocol/http.ts'
import type { Outcome } from '../../protocol/outcome.ts'
import type { LogEntry } from './log.ts'

/** One request on its way to a response, and what is learnt of it for the log. */
export class Exchange {
  readonly request: Request
  /** The headers of the response. A plain object keeps the Node adapter on its fast path. */
  readonly headers: Record<string, string> = {
    'content-type': 'application/json',
    'cache-control': 'no-store',
    'x-content-type-options': 'nosniff',
  }
  /** The pattern that matched, which holds none of the caller's text. */
  route = '(none)'
  caller: Caller | undefined
  /** What its body counts for against the limit on bytes in progress. */
  bytes = 0
  /** For what HTTP can say more exactly than the code's own status: 404, 405 and 408 are all `usage`. */
  status: number | undefined
  outcome: Outcome | undefined
  private readonly publisher: Publisher
  private readonly started = performance.now()

  constructor(request: Request, publisher: Publisher) {
    this.request = request
    this.publisher = publisher
  }

  reply(outcome: Outcome, versions: Versions = unpinned): Response {
    const { headers } = this
    const body = JSON.stringify(fullEnvelope(this.publisher, outcome, versions, performance.now() - this.started))
    this.outcome = outcome
    if (outcome.ok) {
      if (outcome.negative) headers[negativeHeader] = 'true'
      return new Response(body, { status: 200, headers })
    }
    const { code } = outcome.error
    if (code === 'store-busy' || code === 'operation-in-progress') headers['retry-after'] = '1'
    if (code === 'unauthenticated') headers['www-authenticate'] ??= 'Bearer'
    return new Response(body, { status: this.status ?? entryOf(code).status, headers })
  }

  misdirected(status: 404 | 405, message: string): Response {
    this.status = status
    return this.reply(failure(this.publisher.name, 'usage', message))
  }

  entry(status: number): LogEntry {
    const { caller, outcome } = this
    return {
      level: status >= 500 ? 'error' : 'info',
      event: 'request',
      method: this.request.method,
      route: this.route,
      status,
      code: outcome?.ok === false ? outcome.error.code : undefined,
      ms: Math.round(performance.now() - this.started),
      tx: outcome?.ok ? outcome.tx : undefined,
      workspace: caller?.workspace,
      person: caller?.person,
      client: caller?.client,
    }
  }
}
