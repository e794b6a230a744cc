import { type Context, Hono } from 'hono'
import type { Service } from '../../output/service.ts'
import type { Caller } from '../../protocol/caller.ts'
import { entryOf } from '../../protocol/codes.ts'
import { failureOf } from '../../protocol/failure.ts'
import { assets } from './assets.ts'
import { guards } from './guards.ts'
import { href } from './links.ts'
import { type Authenticate, Sessions } from './sessions.ts'
import { commitView } from './views/commit.ts'
import { accept, inboxView, reject } from './views/inbox.ts'
import { layout, type Screen } from './views/layout.ts'
import { problemScreen } from './views/problem.ts'
import { recordView } from './views/record.ts'
import { signInScreen } from './views/sign-in.ts'
import { timelineView } from './views/timeline.ts'
import { undo, undoView } from './views/undo.ts'
import { Visit } from './visit.ts'

export interface ReviewOptions {
  service: Service
  /** Reads the bearer token of a request. */
  authenticate: Authenticate
  /** Gets each fault that the page shows only as `internal`. The default is `console.error`. */
  report?(fault: unknown): void
}

export interface ReviewPage {
  /** Answers `/review` and all that is under it, with or without a base path before it. */
  fetch(request: Request): Promise<Response>
  /** A path under `/review` that signs this person in, once and within ten minutes, on this process. */
  oneTimeLink(caller: Caller): string
}

type Env = { Variables: { visit?: Visit } }
type Status = 200 | 400 | 401 | 403 | 500

const views: Record<string, (visit: Visit) => Promise<Screen>> = {
  inbox: inboxView,
  timeline: timelineView,
  commit: commitView,
  record: recordView,
  undo: undoView,
}

/** Each gives the address to go to next. */
const forms: Record<string, (visit: Visit) => Promise<string>> = { accept, reject, undo }

/** Under the idle time-out of common proxies. */
const longestWaitMs = 25_000

export function reviewPage({ service, authenticate, report = console.error }: ReviewOptions): ReviewPage {
  const sessions = new Sessions(service.name, authenticate)
  const show = (c: Context<Env>, screen: Screen, status: Status = 200, tx?: number): Response | Promise<Response> =>
    c.html(layout(service.name, c.var.visit?.caller, screen, tx), status)
  const arrive = async (c: Context<Env>): Promise<Visit | undefined> => {
    const caller = await sessions.caller(c)
    c.set('visit', caller && new Visit(service, caller, await argumentsOf(c)))
    return c.var.visit
  }

  const app = new Hono<Env>({ getPath: pageName })
  app.use(...guards)

  app.get('/', (c) => c.redirect(new URL(c.req.url).pathname.endsWith('/') ? 'inbox' : 'review/inbox', 303))
  for (const { name, type, body } of Object.values(assets))
    app.get(`/${name}`, (c) =>
      c.body(body, 200, { 'content-type': type, 'cache-control': 'public, max-age=31536000, immutable' }),
    )

  app.get('/sign-in', (c) => show(c, signInScreen(service.name, c.req.query('next'))))
  app.post('/sign-in', async (c) => {
    const { token = '', next } = await argumentsOf(c)
    const problem = await sessions.signIn(c, token.trim())
    return problem ? show(c, signInScreen(service.name, next, problem), 401) : c.redirect(ownPage(next), 303)
  })
  app.get('/enter', async (c) => {
    // A link checker asks with HEAD, and must not spend the link.
    if (c.req.method === 'HEAD') return c.body(null, 204)
    if (sessions.redeem(c, c.req.query('code') ?? '') || (await sessions.caller(c))) return c.redirect('inbox', 303)
    return show(c, signInScreen(service.name, undefined, 'This link has been used, or has expired.'), 401)
  })
  app.post('/sign-out', (c) => {
    sessions.signOut(c)
    return c.redirect('sign-in', 303)
  })

  for (const [name, view] of Object.entries(views))
    app.get(`/${name}`, async (c) => {
      const visit = await arrive(c)
      if (!visit) return c.redirect(href('sign-in', { next: href(name, c.req.query()) }), 303)
      // Read first, so that whatever lands while the view is being made wakes the page.
      const tx = await visit.head()
      return show(c, await view(visit), 200, tx)
    })
  for (const [name, submit] of Object.entries(forms))
    app.post(`/${name}`, async (c) => {
      const visit = await arrive(c)
      if (visit) return c.redirect(await submit(visit), 303)
      return show(c, signInScreen(service.name, undefined, 'Your session has ended, so nothing was changed.'), 401)
    })
  // It only waits. The browser then fetches its page again, and that request shows any failure.
  app.get('/changes', async (c) => {
    await (await arrive(c))?.entryAfter(Number(c.req.query('since')), longestWaitMs, c.req.raw.signal)
    return c.body(null, 204)
  })

  app.notFound((c) => c.text('The review page has no such address.', 404))
  app.onError((thrown, c) => {
    const { error } = failureOf(service.name, thrown, report)
    return show(c, problemScreen(error), entryOf(error.code).status as Status)
  })

  return {
    fetch: async (request) => app.fetch(request),
    oneTimeLink: (caller) => `/review/enter?code=${sessions.linkCode(caller)}`,
  }
}

/** Every page is directly under `/review/` and every link is relative, so the base path never needs to be known. */
function pageName(request: Request): string {
  const found = /\/review(\/[^/]*)?$/.exec(new URL(request.url).pathname)
  return found ? (found[1] ?? '/') : '/no/page'
}

/** Signing in leads to one of the views, and never away from the page. */
function ownPage(next = ''): string {
  const [, name = '', query] = /^(\w+)(?:\?(.*))?$/.exec(next) ?? []
  return Object.hasOwn(views, name) ? href(name, Object.fromEntries(new URLSearchParams(query))) : 'inbox'
}

/** The fields of a form, or else the query. One that was left empty is absent. */
async function argumentsOf(c: Context): Promise<Record<string, string>> {
  const given = new URLSearchParams(c.req.method === 'POST' ? await c.req.text() : new URL(c.req.url).search)
  return Object.fromEntries([...given].filter(([, value]) => value !== ''))
}
