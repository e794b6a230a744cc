import { isObject } from '../json/value.ts'
import type { OutputEnvelope } from '../output/envelope.ts'
import { failure, WaybillError } from '../protocol/failure.ts'
import { negativeHeader } from '../protocol/http.ts'
import type { Failure, Outcome } from '../protocol/outcome.ts'
import { jittered, longestWaitMs, pause, Watchdog } from './waiting.ts'

export interface ConnectionOptions {
  /** The host's address, with its base path. In a browser it may be relative to the page. */
  url: string | URL
  /** A function is asked before each request, so that it can renew the token. */
  token?: string | (() => string | Promise<string>)
  /** Sent with each request. */
  headers?: Readonly<Record<string, string>>
  /** In place of the global `fetch`. */
  fetch?(request: Request): Promise<Response>
  /** How long one try may take, and how long a stream may be silent. The default is 30,000. */
  timeoutMs?: number
  /** How many more tries follow the first. The default is 5. */
  retries?: number
  /** The first wait between tries, which then doubles. The default is 100. */
  backoffMs?: number
}

export interface Ask {
  path: string
  /** Present, the request is a POST. It is text, so that every try sends the same bytes. */
  body?: string
  headers?: Record<string, string>
  signal?: AbortSignal | undefined
}

/** What one try came to. */
export interface Try {
  outcome: Outcome
  /** `unsent`: it did nothing. `unserved`: this host has no store now, and another may. `unknown`: it may have landed. */
  again?: 'unsent' | 'unserved' | 'unknown'
  waitMs?: number
}

const neverConnected = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT']

/** Requests to one host. */
export class Connection {
  readonly timeoutMs: number
  readonly retries: number
  private readonly program: string
  private readonly options: ConnectionOptions
  private readonly base: string

  constructor(program: string, options: ConnectionOptions) {
    this.program = program
    this.options = options
    this.base = baseOf(options.url)
    this.timeoutMs = options.timeoutMs ?? 30_000
    this.retries = options.retries ?? 5
  }

  /** Tries until there is an answer. What is not `repeatable` is sent again only if it surely did nothing. */
  async ask(ask: Ask, repeatable: boolean): Promise<Outcome> {
    let doubt = false
    for (let tries = 0; ; tries++) {
      const { outcome, again, waitMs } = await this.tryOnce(ask)
      doubt ||= again === 'unknown'
      const retry = repeatable ? again : again === 'unsent'
      if (retry && tries < this.retries && (await this.backOff(tries, ask.signal, waitMs))) continue
      // Only the operation's own answer settles what an earlier try did.
      if (!outcome.ok && doubt && (again || !outcome.error.answer)) outcome.error.metadata.outcome = 'unknown'
      return outcome
    }
  }

  private async tryOnce(ask: Ask): Promise<Try> {
    const watchdog = new Watchdog(this.timeoutMs, ask.signal)
    const request = await this.request(ask, watchdog.signal).catch((fault) => {
      watchdog.stop()
      throw fault
    })
    try {
      return await this.read(await this.send(request))
    } catch (fault) {
      return this.lost(fault)
    } finally {
      watchdog.stop()
    }
  }

  async request({ path, body, headers }: Ask, signal: AbortSignal): Promise<Request> {
    const { token: given } = this.options
    const token = (typeof given === 'function' ? await given() : given)?.trim()
    // `Headers` would refuse it too, in a message that quotes it.
    if (token && /[^!-~]/.test(token)) throw new WaybillError('usage', 'The token has a space or a stray character.')
    return new Request(this.base + path, {
      method: body === undefined ? 'GET' : 'POST',
      headers: {
        ...this.options.headers,
        ...headers,
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...(token && { authorization: `Bearer ${token}` }),
      },
      body,
      redirect: 'manual',
      signal,
    })
  }

  send(request: Request): Promise<Response> {
    const { fetch: send = fetch } = this.options
    return send(request)
  }

  async read(response: Response): Promise<Try> {
    const { status, headers } = response
    const envelope = envelopeIn(await response.text())
    const waitMs = Number(headers.get('retry-after')) * 1000 || 0
    const unsent = status === 408 || status === 429
    if (!envelope) {
      const again = unsent ? 'unsent' : status >= 500 ? 'unknown' : undefined
      const message = `${this.base} answered ${status}, and not as a Waybill host does.${again ? '' : ' Check the URL.'}`
      return { outcome: failure(this.program, again ? 'store-unavailable' : 'configuration', message), again, waitMs }
    }
    const { warnings } = envelope
    if (envelope.ok) {
      const { format, data, hints, meta } = envelope
      const notes = { tx: meta.tx ?? undefined, requestId: meta.request_id ?? undefined }
      return { outcome: { ok: true, format, data, warnings, hints, ...notes, negative: headers.has(negativeHeader) } }
    }
    const { code, metadata } = envelope.data
    const unknown = metadata.outcome === 'unknown' || code === 'operation-in-progress'
    const again = unknown
      ? 'unknown'
      : unsent || code === 'store-busy'
        ? 'unsent'
        : code === 'store-unavailable'
          ? 'unserved'
          : undefined
    return { outcome: { ok: false, error: envelope.data, warnings }, again, waitMs }
  }

  lost(fault: unknown): Try & { outcome: Failure } {
    const { name, message, cause } = Object(fault) as Error
    const code = (cause as { code?: string } | undefined)?.code
    const why = name === 'TimeoutError' ? `${this.timeoutMs} ms passed` : (code ?? message)
    return {
      outcome: failure(this.program, 'store-unavailable', `No answer came from ${this.base} (${why}).`),
      again: neverConnected.includes(code ?? '') ? 'unsent' : 'unknown',
    }
  }

  backOff(tries: number, signal: AbortSignal | undefined, atLeastMs = 0): Promise<boolean> {
    return pause(Math.min(atLeastMs, longestWaitMs) + jittered(this.options.backoffMs ?? 100, tries), signal)
  }
}

function envelopeIn(text: string): OutputEnvelope | undefined {
  try {
    const value: unknown = JSON.parse(text)
    return isObject(value) && 'envelope_version' in value ? (value as unknown as OutputEnvelope) : undefined
  } catch {
    return undefined
  }
}

function baseOf(given: string | URL): string {
  const page = (globalThis as { location?: { href: string } }).location?.href
  const url = URL.canParse(given, page) ? new URL(given, page) : undefined
  if (url && /^https?:$/.test(url.protocol) && !(url.username || url.password || url.search || url.hash))
    return url.origin + url.pathname.replace(/\/+$/, '')
  throw new WaybillError('configuration', "A host's URL is http(s)://HOST/PATH, with no password or query in it.")
}
