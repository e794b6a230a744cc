import { Hono } from 'hono'
import { nearest } from '../../json/nearest.ts'
import { quoted } from '../../protocol/refusal.ts'
import { metadataPath } from './bearer.ts'
import type { Exchange } from './exchange.ts'
import type { Route } from './site.ts'

/** Finds the route of a request. Each path has one handler and there is no middleware, which is Hono's fast path. */
export function routerOf(
  routes: readonly Route[],
  basePath: string,
  failed: (exchange: Exchange, thrown: unknown) => Response,
): (exchange: Exchange) => Response | Promise<Response> {
  const byPath = new Map<string, Route[]>()
  for (const route of routes) byPath.set(route.path, [...(byPath.get(route.path) ?? []), route])
  const paths = [...byPath.keys()]

  const hono = new Hono<{ Bindings: Exchange }>({ getPath: ({ url }) => pathWithin(basePath, url) })
  for (const [path, choices] of byPath) {
    const named = path.includes('/:')
    // A last `:id` takes the rest of the path, so that an id's slashes need no escape.
    const greedy = path.endsWith('/:id') && !paths.some((other) => other.startsWith(`${path}/`))
    hono.all(greedy ? `${path}{.+}` : path, (context) => {
      const exchange = context.env
      const method = exchange.request.method === 'HEAD' ? 'GET' : exchange.request.method
      exchange.route = path
      const route = choices.find((each) => each.method === method || each.method === 'ANY')
      if (route) return route.answer(exchange, named ? context.req.param() : {})
      exchange.headers.allow = choices.map((each) => each.method).join(', ')
      return exchange.misdirected(405, `${basePath}${path} takes only ${exchange.headers.allow}.`)
    })
  }
  hono.notFound(({ env: exchange, req }) => {
    const near = nearest(req.path, paths)
    const advice = near ? `Did you mean ${basePath}${near}?` : `${basePath}/openapi.json lists them.`
    return exchange.misdirected(404, `There is no route ${quoted(new URL(req.url).pathname)}. ${advice}`)
  })
  hono.onError((fault, { env }) => failed(env, fault))
  return (exchange) => hono.fetch(exchange.request, exchange)
}

/** The path under the base, still escaped, so that an id is decoded exactly once. */
function pathWithin(basePath: string, url: string): string {
  const start = url.indexOf('/', url.indexOf('//') + 2)
  const mark = url.indexOf('?', start)
  const path = url.slice(start, mark < 0 ? undefined : mark)
  if (basePath === '') return path
  if (path.startsWith(`${basePath}/`)) return path.slice(basePath.length)
  // RFC 9728 puts the resource's whole path after the well-known one.
  return path.startsWith(metadataPath + basePath) ? path.replace(metadataPath + basePath, metadataPath) : '/'
}
