import { Hono } from 'hono'
import type { Service } from '../../output/service.ts'
import type { Caller } from '../../protocol/caller.ts'
import { type Authenticate, Sessions } from './sessions.ts'

export interface ReviewOptions {
  service: Service
  /** Reads the bearer token of a request. */
  authenticate: Authenticate
  /** Gets each fault that the page shows only as `internal`. The default is `console.error`. */
  report?(fault: unknown): void
}

export interface ReviewPage {
  /** Answers `/review` and all that is under it, with or without a base path before it. */
  fetch(request: Request): Promise<Response>
  /** A path under `/review` that signs this person in, once and within ten minutes, on this process. */
  oneTimeLink(caller: Caller): string
}

export function reviewPage({ service, authenticate }: ReviewOptions): ReviewPage {
  const sessions = new Sessions(service.name, authenticate)
  const app = new Hono()
  return {
    fetch: async (request) => app.fetch(request),
    oneTimeLink: (caller) => `/review/enter?code=${sessions.linkCode(caller)}`,
  }
}
