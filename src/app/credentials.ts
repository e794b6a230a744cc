import type { Engine } from '../engine/engine.ts'
import { callerOfToken, tokenPrefix } from '../engine/tokens.ts'
import { type Caller, defaultWorkspace } from '../protocol/caller.ts'
import type { AuthOptions, Identity } from './auth.ts'

export type Authenticator = (request: Request) => Promise<Caller | undefined>

/** Each credential has one judge: Waybill for its own tokens, an issuer for its own, and the author for the rest. */
export async function authenticatorOf(engine: Engine, auth: AuthOptions = {}): Promise<Authenticator> {
  const { tokens = true, oidc, authenticate } = auth
  const issuerOf = oidc && (await import('./oidc.ts')).issuersOf([oidc].flat(), engine)

  async function foreign(token: string | undefined, request: Request): Promise<Caller | undefined> {
    const issuer = token === undefined ? undefined : issuerOf?.(token)
    const identity = await (issuer ? issuer() : authenticate?.({ token, request }))
    return identity ? callerOf(identity) : undefined
  }

  return (request) => {
    const token = /^bearer +(\S+)$/i.exec(request.headers.get('authorization') ?? '')?.[1]
    return tokens && token?.startsWith(tokenPrefix) ? callerOfToken(engine, token) : foreign(token, request)
  }
}

/** Members are taken by name, so that nothing else in a user's row or a token's claims can become a right. */
function callerOf({ person, workspace, agent, actsFor, grants, claims, trusted }: Identity): Caller {
  const isList = (list: unknown): boolean => list === undefined || Array.isArray(list)
  if (typeof person !== 'string' || !isList(actsFor) || !isList(grants))
    throw new TypeError('An identity needs "person" as a string, and "actsFor" and "grants" as arrays if at all.')
  return {
    person,
    workspace: workspace ?? defaultWorkspace,
    actsFor,
    grants,
    claims,
    ...(agent !== undefined && { agent: { name: agent }, client: agent }),
    ...(trusted === true && { trusted }),
  }
}
