import type { JsonObject } from '../json/value.ts'
import { type Caller, isWorkspace } from '../protocol/caller.ts'
import { DefinitionError } from '../protocol/failure.ts'

/** Whom a credential stands for. */
export interface Identity extends Pick<Caller, 'person' | 'actsFor' | 'grants' | 'claims'> {
  /** The default is `default`. */
  workspace?: string
  /** The name of the agent that holds the credential. Absent, the person holds it. */
  agent?: string
  /** It may write as any person. No credential is, unless it says so here. */
  trusted?: boolean
}

type Found = Identity | undefined | null

/** Gives nothing to refuse. Read only the request's headers: it is asked again while a stream is open. */
export type Authenticate = (credential: { token: string | undefined; request: Request }) => Found | Promise<Found>

export interface OidcOptions {
  /** Exactly as it is in the tokens' `iss`. */
  issuer: string
  /** What a token must have in `aud`, so that one made for another API is of no use here. */
  audience: string
  /** The default is the one that the issuer's metadata names. */
  jwksUri?: string
  /** The OAuth clients that are a person's own hands, such as your web app. Every other client is an agent. */
  personClients?: readonly string[]
  /** For each OAuth scope, its grants. Absent, scopes are not read, and a token may do all that its person may. */
  scopes?: Readonly<Record<string, readonly string[]>>
  /** The default is `default`. */
  workspace?: string
  /** Changes or refuses the identity that a verified token would have. */
  identify?(identity: Identity, claims: JsonObject): Found | Promise<Found>
}

/** The credentials that a host takes. */
export interface AuthOptions {
  /** Waybill's own tokens, from `token create`. The default is true. */
  tokens?: boolean
  /** JWT access tokens of one or more issuers. */
  oidc?: OidcOptions | readonly OidcOptions[]
  /** Judges every other request. */
  authenticate?: Authenticate
}

export function assertAuth({ tokens = true, oidc = [], authenticate }: AuthOptions = {}): void {
  const issuers = [oidc].flat()
  if (!tokens && issuers.length === 0 && !authenticate)
    throw new DefinitionError('auth.tokens is false, so nobody could sign in. Add auth.oidc or auth.authenticate.')
  for (const { issuer, audience, jwksUri = issuer, workspace } of issuers) {
    if (!isSecure(issuer) || !isSecure(jwksUri))
      throw new DefinitionError('auth.oidc needs its issuer and jwksUri as https:// URLs, or http:// on loopback.')
    if (!audience) throw new DefinitionError(`auth.oidc needs an audience for ${issuer}: this API's name there.`)
    if (workspace !== undefined && !isWorkspace(workspace))
      throw new DefinitionError(`"${workspace}" in auth.oidc cannot name a workspace.`)
  }
  if (new Set(issuers.map(({ issuer }) => issuer)).size < issuers.length)
    throw new DefinitionError('auth.oidc lists one issuer twice. Keep one entry for each.')
}

/** Keys that come by plain HTTP over a network could be anyone's. */
export function isSecure(url: string): boolean {
  if (!URL.canParse(url)) return false
  const { protocol, hostname } = new URL(url)
  return protocol === 'https:' || (protocol === 'http:' && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname))
}
