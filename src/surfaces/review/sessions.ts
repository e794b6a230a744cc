import { randomBytes } from 'node:crypto'
import type { Context } from 'hono'
import { deleteCookie, getCookie } from 'hono/cookie'
import { serialize } from 'hono/utils/cookie'
import { sha256 } from '../../json/canonical.ts'
import { type Caller, isAgent } from '../../protocol/caller.ts'
import { WaybillError } from '../../protocol/failure.ts'

export type Authenticate = (request: Request) => Promise<Caller | undefined>

const linkMs = 10 * 60_000
const linkSessionMs = 12 * 3_600_000
/** Browsers drop a cookie of more than 4,096 bytes without a word. */
const longestCookie = 4000

/** Secrets that stand for a caller for a while, in this process alone. Only their hashes are kept. */
class Passes {
  private readonly held = new Map<string, { caller: Caller; until: number }>()
  private readonly lastsMs: number

  constructor(lastsMs: number) {
    this.lastsMs = lastsMs
  }

  issue(caller: Caller): string {
    for (const [hash, { until }] of this.held) if (until <= Date.now()) this.held.delete(hash)
    const secret = randomBytes(32).toString('base64url')
    this.held.set(sha256(secret), { caller, until: Date.now() + this.lastsMs })
    return secret
  }

  holder(secret: string): Caller | undefined {
    const pass = this.held.get(sha256(secret))
    return pass && pass.until > Date.now() ? pass.caller : undefined
  }

  end(secret: string): void {
    this.held.delete(sha256(secret))
  }
}

/**
 * Who is at the browser. A token is itself the cookie and is checked on every request, so any host can serve the
 * session, and it ends when the token does. A one-time link has no token, so its session lives in this process.
 */
export class Sessions {
  private readonly app: string
  private readonly authenticate: Authenticate
  private readonly links = new Passes(linkMs)
  private readonly linked = new Passes(linkSessionMs)

  constructor(app: string, authenticate: Authenticate) {
    this.app = app
    this.authenticate = authenticate
  }

  linkCode(caller: Caller): string {
    if (isAgent(caller)) throw new WaybillError('not-permitted', 'The review page is for people, not for agents.')
    return this.links.issue(asReviewer(caller))
  }

  /** Gives false for a code that is unknown, spent or too old. */
  redeem(c: Context, code: string): boolean {
    const caller = this.links.holder(code)
    this.links.end(code)
    if (caller) c.header('set-cookie', this.cookie(c, `link.${this.linked.issue(caller)}`))
    return caller !== undefined
  }

  /** Gives the reason if the token opens no session. */
  async signIn(c: Context, token: string): Promise<string | undefined> {
    const caller = await this.bearer(c, token)
    if (!caller) return 'This token is unknown, expired or revoked.'
    if (isAgent(caller)) return "This is an agent's token. Only a person can review."
    const cookie = this.cookie(c, `token.${token}`)
    if (cookie.length > longestCookie) return 'This token is too long for a browser to keep.'
    c.header('set-cookie', cookie)
  }

  async caller(c: Context): Promise<Caller | undefined> {
    const { kind, secret } = this.credential(c)
    if (kind === 'link') return this.linked.holder(secret)
    const caller = kind === 'token' ? await this.bearer(c, secret) : undefined
    return caller && !isAgent(caller) ? asReviewer(caller) : undefined
  }

  signOut(c: Context): void {
    this.linked.end(this.credential(c).secret)
    deleteCookie(c, this.cookieName(c), { path: undefined })
  }

  private async bearer(c: Context, token: string): Promise<Caller | undefined> {
    if (!/^[!-~]+$/.test(token)) return undefined
    try {
      return await this.authenticate(new Request(c.req.url, { headers: { authorization: `Bearer ${token}` } }))
    } catch (thrown) {
      if (thrown instanceof WaybillError && thrown.code === 'unauthenticated') return undefined
      throw thrown
    }
  }

  private credential(c: Context): { kind?: string; secret: string } {
    const [, kind, secret = ''] = /^(link|token)\.(.+)$/.exec(getCookie(c, this.cookieName(c)) ?? '') ?? []
    return { kind, secret }
  }

  /** With no `Path`, the browser keeps it to the page's own folder, whatever prefix a proxy has put before that. */
  private cookie(c: Context, value: string): string {
    const secure = [c.req.url, c.req.header('origin'), c.req.header('x-forwarded-proto')].some((each) =>
      each?.startsWith('https'),
    )
    return serialize(this.cookieName(c), value, { httpOnly: true, sameSite: 'Lax', secure })
  }

  /** Browsers share cookies between the ports of a host name, so the name tells both application and port apart. */
  private cookieName(c: Context): string {
    return `waybill-${sha256(`${this.app} ${publicHost(c)}`).slice(0, 12)}`
  }
}

/** The host and port in the browser's address bar. */
export function publicHost(c: Context): string {
  return c.req.header('x-forwarded-host')?.split(',')[0] ?? new URL(c.req.url).host
}

function asReviewer({ trusted: _, ...caller }: Caller): Caller {
  return { ...caller, surface: 'http' }
}
