import { createRemoteJWKSet, decodeJwt, errors, type JWTVerifyGetKey, jwtVerify } from 'jose'
import type { Engine } from '../engine/engine.ts'
import { isObject, type JsonObject, member } from '../json/value.ts'
import { WaybillError } from '../protocol/failure.ts'
import { type Identity, isSecure, type OidcOptions } from './auth.ts'

type Verify = () => Promise<Identity | undefined | null>

const skewSeconds = 5
const fetchMs = 5000
/** How long a failed discovery stands, so that a flood of requests is no flood for the issuer. */
const restMs = 1000

/** For a JWT that names one of the issuers, the check of it. What it names chooses the keys, and proves nothing. */
export function issuersOf(issuers: readonly OidcOptions[], engine: Engine): (token: string) => Verify | undefined {
  const known = new Map(issuers.map((options) => [options.issuer, { options, keys: keysOf(options, engine) }]))
  return (token) => {
    const found = known.get(issuerNamedBy(token) ?? '')
    return found && (() => verify(token, found.options, found.keys, engine.now()))
  }
}

function issuerNamedBy(token: string): string | undefined {
  try {
    return decodeJwt(token).iss
  } catch {
    return undefined
  }
}

async function verify(token: string, options: OidcOptions, keys: JWTVerifyGetKey, nowMs: number): ReturnType<Verify> {
  const { issuer, audience, identify = (identity) => identity } = options
  const checks = { issuer, audience, requiredClaims: ['exp', 'sub'], clockTolerance: skewSeconds }
  const verified = await jwtVerify(token, keys, { ...checks, currentDate: new Date(nowMs) }).catch((fault) => {
    if (fault instanceof WaybillError) throw fault
  })
  const claims = verified?.payload as JsonObject | undefined
  return typeof claims?.sub === 'string' ? identify(identityOf(claims, options), claims) : undefined
}

/** A token is an agent's unless its client is known to be the person's own, and it names no actor (RFC 8693). */
function identityOf(claims: JsonObject, { personClients = [], scopes, workspace }: OidcOptions): Identity {
  const text = (value: unknown): string | undefined => (typeof value === 'string' && value ? value : undefined)
  const client = text(claims.client_id ?? claims.azp ?? claims.cid ?? claims.appid)
  const own = client !== undefined && personClients.includes(client) && claims.act === undefined
  const actor = isObject(claims.act) ? text(claims.act.sub) : undefined
  const held = [claims.scope ?? claims.scp ?? []].flat().flatMap((each) => String(each).split(' '))
  return {
    person: claims.sub as string,
    workspace,
    agent: own ? undefined : (actor ?? client ?? 'oidc'),
    grants: scopes && held.flatMap((scope) => member(scopes, scope) ?? []),
    claims,
  }
}

/** An issuer that cannot be reached is the host's trouble. Its callers are told to wait, not to sign in again. */
function keysOf({ issuer, jwksUri }: OidcOptions, engine: Engine): JWTVerifyGetKey {
  let keys: Promise<JWTVerifyGetKey> | undefined
  async function open(): Promise<JWTVerifyGetKey> {
    try {
      return createRemoteJWKSet(new URL(jwksUri ?? (await discover(issuer))), { timeoutDuration: fetchMs })
    } catch (fault) {
      setTimeout(() => {
        keys = undefined
      }, restMs).unref()
      throw fault
    }
  }
  return async (header, token) => {
    try {
      keys ??= open()
      return await (await keys)(header, token)
    } catch (fault) {
      const { JWKSNoMatchingKey, JWKSMultipleMatchingKeys, JOSENotSupported } = errors
      if ([JWKSNoMatchingKey, JWKSMultipleMatchingKeys, JOSENotSupported].some((kind) => fault instanceof kind))
        throw fault
      engine.options.report(fault)
      throw new WaybillError('store-unavailable', `The keys of ${issuer} cannot be fetched now. Try again shortly.`)
    }
  }
}

/** Reads OpenID Connect's metadata, or else OAuth's (RFC 8414). */
async function discover(issuer: string): Promise<string> {
  const { origin, pathname } = new URL(issuer)
  const path = pathname.replace(/\/$/, '')
  for (const url of [
    `${origin}${path}/.well-known/openid-configuration`,
    `${origin}/.well-known/oauth-authorization-server${path}`,
  ]) {
    const response = await fetch(url, { redirect: 'manual', signal: AbortSignal.timeout(fetchMs) })
    const text = await response.text()
    if (!response.ok) continue
    const metadata = JSON.parse(text)
    if (metadata.issuer === issuer && isSecure(metadata.jwks_uri)) return metadata.jwks_uri
    throw new Error(`${url} must name the issuer ${issuer}, and a jwks_uri on https.`)
  }
  throw new Error(`${issuer} publishes no metadata. Give auth.oidc its jwksUri.`)
}
