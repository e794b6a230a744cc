import { shape } from '../../json/shapes.ts'
import { defineFormat } from '../../output/format.ts'
import { WaybillError } from '../../protocol/failure.ts'
import { summaryOfCaller } from '../../protocol/http.ts'
import { envelopeMembers } from '../../protocol/operation.ts'
import { plainSchema } from '../../protocol/schema.ts'
import { callerOf, metadataPath, resourceMetadata } from './bearer.ts'
import type { Exchange } from './exchange.ts'
import { mountedRoutes } from './mounted.ts'
import type { Route, Site } from './site.ts'

const { array, choice, object, string } = shape

export const healthFormat = defineFormat({
  address: 'waybill.health',
  version: 1,
  description: 'The host is up, and reaches its store.',
  schema: plainSchema(() => object({ status: choice(['ok']) })),
})

export const callerFormat = defineFormat({
  address: 'waybill.caller',
  version: 1,
  description: 'Whom the credential stands for.',
  schema: plainSchema(() =>
    object({
      person: string(),
      workspace: string(),
      'agent?': envelopeMembers.agent,
      'actsFor?': array(string()),
      'grants?': array(string()),
    }),
  ),
})

/** The routes that are no action. */
export function hostRoutes(site: Site): Route[] {
  const get = (path: string, answer: Route['answer']): Route => ({ method: 'GET', path, answer })
  const document = ({ headers }: Exchange, text: string): Response => new Response(text, { headers })
  /** Anyone may ask, so the cause, which names the store's place, goes only to the operator. */
  const unhealthy = (fault: unknown): never => {
    site.report(fault)
    throw new WaybillError('store-unavailable', 'The store cannot be used now. The log has the cause.')
  }
  let probing: Promise<unknown> | undefined
  let openApi: string | undefined
  return [
    get('/healthz', async (exchange) => {
      probing ??= site
        .probe()
        .catch(unhealthy)
        .finally(() => {
          probing = undefined
        })
      await probing
      return exchange.reply({ ok: true, format: healthFormat.address, data: { status: 'ok' } })
    }),
    get('/whoami', async (exchange) =>
      exchange.reply({ ok: true, format: callerFormat.address, data: summaryOfCaller(await callerOf(site, exchange)) }),
    ),
    get('/openapi.json', async (exchange) => {
      openApi ??= JSON.stringify((await import('./openapi.ts')).openApiOf(site.service, site.basePath))
      return document(exchange, openApi)
    }),
    ...(['', '/mcp'] as const).map((resource) =>
      get(metadataPath + resource, async (exchange) =>
        document(exchange, JSON.stringify(resourceMetadata(site, exchange.request, resource))),
      ),
    ),
    ...mountedRoutes(site),
  ]
}
