import type { Context, MiddlewareHandler } from 'hono'
import { bodyLimit } from 'hono/body-limit'
import { WaybillError } from '../../protocol/failure.ts'
import { publicHost } from './sessions.ts'

const largestForm = 64 * 1024

const headers = {
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
  ].join('; '),
  'x-frame-options': 'DENY',
  'x-content-type-options': 'nosniff',
  'cross-origin-resource-policy': 'same-origin',
  // With `no-referrer`, a browser would send `Origin: null` with the page's own forms.
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
}

const withHeaders: MiddlewareHandler = (c, next) => {
  for (const [name, value] of Object.entries(headers)) c.header(name, value)
  return next()
}

/** `SameSite` alone would let in another port or a sibling subdomain. A request that does not say is refused. */
function isFromThePage(c: Context): boolean {
  const site = c.req.header('sec-fetch-site')
  if (site !== undefined) return site === 'same-origin'
  const origin = c.req.header('origin') ?? ''
  return URL.canParse(origin) && new URL(origin).host === publicHost(c)
}

/** Hono's own guard passes any body that is not a form, which would leave the page to depend on the host's CORS. */
const ownFormsOnly: MiddlewareHandler = (c, next) => {
  if (c.req.method === 'POST' && !isFromThePage(c))
    throw new WaybillError('not-permitted', 'This form was not sent from the review page, so nothing was changed.')
  return next()
}

const smallFormsOnly = bodyLimit({
  maxSize: largestForm,
  onError() {
    throw new WaybillError('too-large', `A form holds at most ${largestForm} bytes.`)
  },
})

/** What stands before every address of the page. */
export const guards = [withHeaders, ownFormsOnly, smallFormsOnly]
