import { failure, failureOf, WaybillError } from '../../protocol/failure.ts'
import { quoted } from '../../protocol/refusal.ts'
import { actionRoutes } from './action-routes.ts'
import { Exchange } from './exchange.ts'
import { callerFormat, healthFormat, hostRoutes } from './host-routes.ts'
import { keyOf } from './input.ts'
import type { HttpOptions, HttpParts } from './options.ts'
import { corsPreflight, originGuard } from './origins.ts'
import { routerOf } from './router.ts'
import type { Site } from './site.ts'
import { isTraced, traced } from './trace.ts'
import { Traffic } from './traffic.ts'

export interface HttpHandler {
  basePath: string
  /** It never rejects. */
  fetch(request: Request): Promise<Response>
  /** The response to what could not be read as a request at all. */
  malformed(): Response
  /** Ends the streams and refuses new requests. Those in progress go on. */
  drain(): void
}

/** The table of actions as a web-standard fetch handler. */
export function httpHandler(parts: HttpParts, options: HttpOptions): HttpHandler {
  const { name, version, formats, limits } = parts.service
  const own = [healthFormat, callerFormat].map((format) => [format.address, format] as const)
  const publisher = { name, version, formats: new Map([...own, ...formats]) }
  const traffic = new Traffic(options, limits)
  const basePath = basePathOf(options)
  const site: Site = { ...parts, options, basePath, publisher, traffic }
  const guard = originGuard(options)

  const failed = (exchange: Exchange, thrown: unknown): Response => {
    const outcome = failureOf(name, thrown, parts.report)
    const key = keyOf(exchange.request)
    if (key) outcome.error.metadata = { ...outcome.error.metadata, operation_id: key.slice(0, 128) }
    return exchange.reply(outcome)
  }
  const route = routerOf([...hostRoutes(site), ...actionRoutes(site)], basePath, failed)

  async function respond(exchange: Exchange): Promise<Response> {
    let response: Response
    try {
      traffic.enter(exchange)
      guard(exchange)
      response = corsPreflight(exchange) ?? (await route(exchange))
    } catch (thrown) {
      response = failed(exchange, thrown)
    } finally {
      traffic.leave(exchange)
    }
    options.log?.(exchange.entry(response.status))
    return response
  }

  return {
    basePath,
    fetch(request) {
      const exchange = new Exchange(request, publisher)
      return isTraced() ? traced(exchange, () => respond(exchange)) : respond(exchange)
    },
    malformed: () =>
      new Exchange(new Request('http://localhost'), publisher).reply(
        failure(name, 'usage', 'The path or the Host header of the request is malformed.'),
      ),
    drain: () => traffic.drain(),
  }
}

function basePathOf({ basePath = '' }: HttpOptions): string {
  if (/^(\/[\w~-][\w.~-]*)*\/?$/.test(basePath)) return basePath.replace(/\/$/, '')
  throw new WaybillError('usage', `${quoted(basePath)} is not a base path. Write one such as /api.`)
}
