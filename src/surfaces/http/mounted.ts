import { callerOf } from './bearer.ts'
import type { Exchange } from './exchange.ts'
import type { Route, Site } from './site.ts'

/** The page takes a body before it knows who sent it, so it gets little room. */
const reviewBodyBytes = 64 * 1024
/** Room for a JSON-RPC message around the largest envelope. */
const framingBytes = 64 * 1024

/** The other surfaces that speak HTTP. They get a request once it has passed this one's guards and limits. */
export function mountedRoutes(site: Site): Route[] {
  const { traffic, service } = site

  async function mcp(exchange: Exchange): Promise<Response> {
    const caller = await callerOf(site, exchange, '/mcp')
    const request = await received(site, exchange, service.limits.envelopeBytes + framingBytes, exchange.request.signal)
    const { body, status, headers: own } = await site.mcp(request, caller)
    const { 'content-type': _, ...ours } = exchange.headers
    const headers = { ...ours, ...Object.fromEntries(own) }
    const endless = body && request.headers.get('mcp-method') === 'subscriptions/listen'
    return new Response(endless ? traffic.follow(body) : body, { status, headers })
  }

  const review = (exchange: Exchange): Promise<Response> =>
    traffic.waiting(exchange.request, async (signal) =>
      site.review(await received(site, exchange, reviewBodyBytes, signal)),
    )

  return [
    { method: 'ANY', path: '/mcp', answer: mcp },
    { method: 'ANY', path: '/review/*', answer: review },
  ]
}

/** The request with its whole body in hand, at the address that its sender used. */
async function received(site: Site, exchange: Exchange, limit: number, signal: AbortSignal): Promise<Request> {
  const { method, headers, url } = exchange.request
  const body = method === 'GET' || method === 'HEAD' ? undefined : await site.traffic.body(exchange, limit)
  const { origin, pathname, search } = new URL(url)
  const address = new URL(pathname + search, site.options.publicOrigin ?? origin)
  return new Request(address, { method, headers: [...headers], signal, body })
}
