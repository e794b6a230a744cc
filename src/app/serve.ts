import { once } from 'node:events'
import { workEffects } from '../engine/review/effects.ts'
import { sparingly } from '../engine/store-fault.ts'
import { inForce, tokens } from '../engine/tokens.ts'
import { type Caller, defaultWorkspace, isAgent } from '../protocol/caller.ts'
import { commandLine } from '../protocol/shell.ts'
import { type LogEntry, type LogSink, logTo } from '../surfaces/http/log.ts'
import type { HttpOptions } from '../surfaces/http/options.ts'
import { type ListenOptions, listen } from '../surfaces/http/server.ts'
import type { App } from './app.ts'
import type { Local } from './local.ts'
import { openWeb } from './web.ts'

export interface ServeOptions extends ListenOptions, Omit<HttpOptions, 'log'> {
  /** Deliver events too. The default is true. */
  effects?: boolean
  /** Log each request. The default is true. */
  accessLog?: boolean
  signal: AbortSignal
  stderr: LogSink
  /** The person who started it. At a terminal they get a link to the review page. */
  caller?: Caller
  /** Adds to a suggested command what it needs to reach the same store and workspace. */
  suggest?(command: string): string
  onListening?(address: { url: string }): void
}

/** Serves until `signal` aborts, and resolves once the requests and deliveries in progress are done. */
export async function serve(app: App, local: Local, options: ServeOptions): Promise<void> {
  const { signal, stderr, caller, effects = true, accessLog = true } = options
  const { engine } = local
  const { log, flush } = logTo(stderr)
  engine.options.report = sparingly((fault) => log(faultEntry(fault)))

  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined))
  const { http } = app['~definition']
  const web = await openWeb(app, local, {
    ...http,
    ...given,
    allowHost: [...(http?.allowHost ?? []), ...(options.allowHost ?? [])],
    allowOrigin: [...(http?.allowOrigin ?? []), ...(options.allowOrigin ?? [])],
    log: accessLog ? (http?.log ?? log) : undefined,
  })
  const advice = await firstStartAdvice(app, local, options)
  const link = stderr.isTTY && caller && !isAgent(caller) ? await web.reviewLink(caller) : undefined
  const { url, close } = await listen(web, options)

  log({ level: 'info', event: 'listening', url, msg: `Listening on ${url}` })
  if (advice) log(advice)
  if (link) log({ level: 'info', event: 'review', msg: `Review page (this link works once): ${url}${link}` })
  options.onListening?.({ url })

  const working = effects ? workEffects(engine, { follow: true, signal }) : undefined
  if (!signal.aborted) await once(signal, 'abort')
  log({ level: 'info', event: 'draining', msg: 'Finishing the requests in progress.' })
  await Promise.all([close(), working])
  flush()
}

/** How to make a token, if nobody could sign in. Reading the tokens also shows at once that the store can be used. */
async function firstStartAdvice(app: App, { engine }: Local, options: ServeOptions): Promise<LogEntry | undefined> {
  const { oidc, authenticate } = app['~definition'].auth ?? {}
  const { caller, suggest = (command) => command } = options
  const { person = 'NAME', workspace = defaultWorkspace } = caller ?? {}
  const anyToken = await engine.read(workspace, async ({ source }) => {
    for await (const token of tokens.each(source, {})) if (inForce(token, engine.now())) return true
    return false
  })
  if (anyToken || oidc || authenticate) return undefined
  const command = suggest(commandLine(app.name, 'token', 'create', '--person', person))
  const msg = `Requests need a token, and there is none yet. Make one with: ${command}`
  return { level: 'warn', event: 'no-token', command, msg }
}

/** Only the message and the stack: a driver's other members may hold a row. */
function faultEntry(fault: unknown): LogEntry {
  if (!(fault instanceof Error)) return { level: 'error', event: 'fault', msg: `A ${typeof fault} was thrown.` }
  const cause = fault.cause instanceof Error ? fault.cause.message : undefined
  return { level: 'error', event: 'fault', msg: fault.message, cause, stack: fault.stack }
}
