import type { JsonObject } from '../../json/value.ts'
import type { Caller } from '../../protocol/caller.ts'
import { WaybillError } from '../../protocol/failure.ts'
import { viaHeader } from '../../protocol/http.ts'
import { commandLine } from '../../protocol/shell.ts'
import type { Exchange } from './exchange.ts'
import type { Site } from './site.ts'

export const metadataPath = '/.well-known/oauth-protected-resource'

/** The caller of a request. Without one it throws, and the response says where to learn how to sign in. */
export async function callerOf(site: Site, exchange: Exchange, resource: '' | '/mcp' = ''): Promise<Caller> {
  const { request, headers } = exchange
  const caller = await site.authenticate(request)
  if (caller) {
    exchange.caller = resource ? { ...caller, surface: 'mcp' } : relayed(caller, request)
    return exchange.caller
  }
  const sent = request.headers.has('authorization')
  const metadata = `resource_metadata=${JSON.stringify(rootOf(site, request) + metadataPath + resource)}`
  headers['www-authenticate'] = `Bearer ${sent ? 'error="invalid_token", ' : ''}${metadata}`
  const command = commandLine(site.service.name, 'token', 'create', '--help')
  throw new WaybillError(
    'unauthenticated',
    sent
      ? 'The credential is unknown, expired or revoked.'
      : 'Send a token, in the header "Authorization: Bearer ...".',
    { remediation: [{ command, description: "See how the host's operator makes a token." }] },
  )
}

/** A relay's word can only narrow a credential: it makes a person's an agent's, and never the other way. */
function relayed(caller: Caller, { headers }: Request): Caller {
  const via = headers.get(viaHeader)
  if (via === null) return { ...caller, surface: 'http' }
  const [, session] = /^mcp(?:; session=([!-~]{1,200}))?$/.exec(via) ?? malformedVia()
  return { session, ...caller, client: caller.client ?? 'mcp', surface: 'mcp' }
}

function malformedVia(): never {
  throw new WaybillError('usage', 'Waybill-Via is "mcp", or "mcp; session=ID".')
}

/** OAuth protected-resource metadata (RFC 9728). */
export function resourceMetadata(site: Site, request: Request, resource: '' | '/mcp'): JsonObject {
  const { issuers, scopes } = site.oauth
  return {
    resource: rootOf(site, request) + resource,
    resource_name: site.service.name,
    bearer_methods_supported: ['header'],
    ...(issuers.length > 0 && { authorization_servers: [...issuers] }),
    ...(scopes.length > 0 && { scopes_supported: [...scopes] }),
  }
}

function rootOf({ options, basePath }: Site, request: Request): string {
  return new URL(options.publicOrigin ?? request.url).origin + basePath
}
