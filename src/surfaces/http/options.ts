import type { Service } from '../../output/service.ts'
import type { Caller } from '../../protocol/caller.ts'
import type { Log } from './log.ts'

export interface HttpOptions {
  /** The path that every route is under, such as `/api`. */
  basePath?: string
  /** Host names to answer to, beside `localhost` and IP addresses. `*` is any. */
  allowHost?: readonly string[]
  /** Other origins whose pages may call, such as `https://app.example.com`. They get CORS headers. */
  allowOrigin?: readonly string[]
  /** The origin that callers use, where a proxy stands in front. */
  publicOrigin?: string
  /** How long a request's body may take to arrive. The default is 10,000. */
  bodyMs?: number
  /** How often a quiet stream gets a comment, and has its credential checked. The default is 5,000. */
  heartbeatMs?: number
  /** Requests and streams in progress. Beyond it they get `store-busy`. The default is 10,000. */
  maxRequests?: number
  /** Bytes of the bodies in progress. Beyond it they get `store-busy`. The default is eight envelopes' worth. */
  maxBodyBytes?: number
  /** Gets an entry for each request. */
  log?: Log
}

/** What the HTTP surface is handed. */
export interface HttpParts {
  service: Service
  /** The caller that a request's credential stands for, if it has one that is in force. */
  authenticate(request: Request): Promise<Caller | undefined>
  /** Where an OAuth client gets a token, and the scopes that it may ask for. */
  oauth: { issuers: readonly string[]; scopes: readonly string[] }
  /** Rejects if the store cannot be reached. */
  probe(): Promise<unknown>
  report(fault: unknown): void
  mcp(request: Request, caller: Caller): Promise<Response>
  review(request: Request): Promise<Response>
}
