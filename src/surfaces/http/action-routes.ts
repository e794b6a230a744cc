import { equal, type Json, type JsonObject } from '../../json/value.ts'
import { type Pin, parsePins, type Versions } from '../../output/pins.ts'
import { type Catalogue, preflight, unpinned } from '../../output/service.ts'
import type { ActionDescription } from '../../protocol/action.ts'
import type { Caller } from '../../protocol/caller.ts'
import { failureOf, WaybillError } from '../../protocol/failure.ts'
import { knownVersionsHeader } from '../../protocol/http.ts'
import { callerOf } from './bearer.ts'
import { eventStream } from './events.ts'
import type { Exchange } from './exchange.ts'
import { type Carriage, carriageOf, jsonOf, keyOf, readers } from './input.ts'
import type { Route, Site } from './site.ts'

export type Routed = ActionDescription & Required<Pick<ActionDescription, 'route'>>

export function servedActions({ actions }: Catalogue): Routed[] {
  return [...actions.values()].filter(
    (action): action is Routed => !!action.route && !action.hiddenFrom?.includes('http'),
  )
}

/** Each action has the route that the table gives it, and `POST /actions/NAME`, which takes its input whole. */
export function actionRoutes(site: Site): Route[] {
  return servedActions(site.service).flatMap((action): Route[] => {
    let carriage: Carriage | undefined
    const own: Route = {
      ...action.route,
      answer(exchange, path) {
        carriage ??= carriageOf(action)
        return perform(site, action, carriage, exchange, path)
      },
    }
    const whole: Route = {
      method: 'POST',
      path: `/actions/${action.name}`,
      answer: (exchange) => perform(site, action, 'members', exchange, {}),
    }
    return action.streams ? [own] : [own, whole]
  })
}

async function perform(
  site: Site,
  action: Routed,
  carriage: Carriage,
  exchange: Exchange,
  path: Record<string, string>,
): Promise<Response> {
  const { service, traffic } = site
  const { request } = exchange
  const { envelopeBytes, depth } = service.limits
  const caller = await callerOf(site, exchange)
  // An input may wrap an envelope in one more level. The engine holds the envelope itself to the limit.
  const body = carriage === 'query' ? undefined : jsonOf(await traffic.body(exchange, envelopeBytes), depth + 1)
  const mark = request.url.indexOf('?')
  const query = mark < 0 ? '' : request.url.slice(mark + 1)
  const input = readers[carriage]({ path, query, body, key: keyOf(request) }, action)
  const versions = versionsOf(service, action, input, request)
  if (action.streams) return stream(site, action, input, caller, exchange, versions)
  return exchange.reply(await service.call(action.name, input, caller), versions)
}

function versionsOf(catalogue: Catalogue, action: Routed, input: JsonObject, { headers }: Request): Versions {
  const exact = headers.get('format-version')
  if (exact !== null) return preflight(catalogue, action, input, parsePins([exact]))
  const known = headers.get(knownVersionsHeader)
  if (!known) return unpinned
  const emitted = action.formatsFor?.(input) ?? action.formats
  const moved = ({ address = '', version }: Pin): boolean =>
    emitted.includes(address) && catalogue.formats.get(address)?.version !== version
  const pins = known.split(',').flatMap((text) => parsePins([text]))
  return preflight(catalogue, action, input, pins.filter(moved))
}

async function stream(
  site: Site,
  action: Routed,
  input: JsonObject,
  caller: Caller,
  exchange: Exchange,
  versions: Versions,
): Promise<Response> {
  const { service, publisher, report } = site
  const { request } = exchange
  const stop = new AbortController()
  const outcome = await service.call(action.name, resumed(input, request), caller, { signal: stop.signal })
  if (!outcome.ok) return exchange.reply(outcome)
  const headers = { ...exchange.headers, 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' }
  if (request.method === 'HEAD') return new Response(null, { headers })
  const events = eventStream({
    publisher,
    versions,
    outcome,
    stop,
    heartbeatMs: site.options.heartbeatMs ?? 5000,
    unchanged: async () => equal((await callerOf(site, exchange)) as unknown as Json, caller as unknown as Json),
    masked: (thrown) => failureOf(service.name, thrown, report),
  })
  return new Response(site.traffic.follow(events), { headers })
}

/** A browser reconnects to the URL that it began with, so the header outranks `since`. */
function resumed(input: JsonObject, { headers }: Request): JsonObject {
  const last = headers.get('last-event-id')
  if (!last) return input
  if (/^\d{1,15}$/.test(last)) return { ...input, since: Number(last) }
  throw new WaybillError('usage', 'Last-Event-ID must be the id of an event, which is its tx.')
}
