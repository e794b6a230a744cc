import { withoutLocation } from '../engine/store-fault.ts'
import type { Caller } from '../protocol/caller.ts'
import { type HttpHandler, httpHandler } from '../surfaces/http/handler.ts'
import type { HttpOptions } from '../surfaces/http/options.ts'
import type { App } from './app.ts'
import { authenticatorOf } from './credentials.ts'
import { lazily } from './lazily.ts'
import type { Local } from './local.ts'

/** Everything that an application serves over HTTP. */
export interface Web extends HttpHandler {
  /** A path that signs a person in to the review page, once. */
  reviewLink(caller: Caller): Promise<string>
}

/** MCP and the review page are loaded by their first request. */
export async function openWeb(app: App, { service, engine }: Local, options: HttpOptions): Promise<Web> {
  const { auth } = app['~definition']
  const report = (fault: unknown): void => engine.options.report(fault)
  const holderOf = await authenticatorOf(engine, auth)
  const authenticate = (request: Request): Promise<Caller | undefined> =>
    holderOf(request).catch((thrown) => Promise.reject(withoutLocation(thrown, report)))
  const issuers = [auth?.oidc ?? []].flat()
  const mcp = lazily(async () => (await import('../surfaces/mcp/http.ts')).mcpHandler(service))
  const review = lazily(async () =>
    (await import('../surfaces/review/page.ts')).reviewPage({ service, authenticate, report }),
  )
  const handler = httpHandler(
    {
      service,
      authenticate,
      oauth: {
        issuers: issuers.map(({ issuer }) => issuer),
        scopes: [...new Set(issuers.flatMap(({ scopes = {} }) => Object.keys(scopes)))],
      },
      probe: () => engine.store.describe(),
      report,
      mcp: async (request, caller) => (await mcp())(request, caller),
      review: async (request) => (await review()).fetch(request),
    },
    options,
  )
  return { ...handler, reviewLink: async (caller) => (await review()).oneTimeLink(caller) }
}
