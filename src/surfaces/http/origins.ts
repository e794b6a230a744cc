import { WaybillError } from '../../protocol/failure.ts'
import { negativeHeader } from '../../protocol/http.ts'
import { quoted } from '../../protocol/refusal.ts'
import type { Exchange } from './exchange.ts'
import type { HttpOptions } from './options.ts'

/** No DNS answer can point one of these at another machine, so a hostile page cannot be served from it. */
const unrebindable = /^(localhost|\d+\.\d+\.\d+\.\d+|\[[\da-f:.]+\])$/

const exposed = `retry-after, www-authenticate, mcp-session-id, ${negativeHeader}`

/** Refuses a request for a foreign host name or from a foreign page, and gives an allowed page its CORS headers. */
export function originGuard({ allowHost = [], allowOrigin = [], publicOrigin }: HttpOptions): (it: Exchange) => void {
  const own = publicOrigin === undefined ? undefined : originOf(publicOrigin)
  const names = new Set([...allowHost.map(hostNameOf), ...(own ? [new URL(own).hostname] : [])])
  const origins = new Set(allowOrigin.map(originOf))
  let lastAllowed: string | undefined

  return ({ request, headers }) => {
    const host = request.headers.get('host') ?? new URL(request.url).host
    if (host !== lastAllowed) {
      const name = host.replace(/:\d*$/, '').toLowerCase()
      if (!unrebindable.test(name) && !names.has(name) && !names.has('*')) {
        throw new WaybillError(
          'not-permitted',
          `This host does not answer to ${quoted(name)}. Its operator can add the name with --allow-host or allowHost.`,
        )
      }
      lastAllowed = host
    }
    const origin = request.headers.get('origin')
    if (origin === null || origin === own || origin === `http://${host}` || origin === `https://${host}`) return
    // A form on a page with no referrer hides its origin. The browser still says where it was.
    if (origin === 'null' && request.headers.get('sec-fetch-site') === 'same-origin') return
    if (!origins.has(origin)) {
      throw new WaybillError(
        'not-permitted',
        `Pages of ${quoted(origin)} may not call this host. Its operator can add them with --allow-origin or allowOrigin.`,
      )
    }
    headers['access-control-allow-origin'] = origin
    headers['access-control-expose-headers'] = exposed
    headers.vary = 'origin'
  }
}

/** The answer to an allowed page that asks what it may send. Cookies are never allowed. */
export function corsPreflight({ request, headers }: Exchange): Response | undefined {
  if (request.method !== 'OPTIONS' || !headers['access-control-allow-origin']) return undefined
  headers['access-control-allow-methods'] = 'GET, POST'
  headers['access-control-allow-headers'] = request.headers.get('access-control-request-headers') ?? ''
  headers['access-control-max-age'] = '600'
  return new Response(null, { status: 204, headers })
}

function originOf(text: string): string {
  if (/^https?:\/\/[^/*@?#]+\/?$/i.test(text) && URL.canParse(text)) return new URL(text).origin
  throw new WaybillError('usage', `${quoted(text)} is not an origin. Write one such as https://app.example.com.`)
}

function hostNameOf(text: string): string {
  if (text === '*') return text
  if (!/[/*@?#]/.test(text) && URL.canParse(`http://${text}`)) return new URL(`http://${text}`).hostname
  throw new WaybillError('usage', `${quoted(text)} is not a host name. Write one such as api.example.com, or *.`)
}
