import { expect, onTestFinished } from 'vitest'
import type { ReviewPage } from '../../src/surfaces/review/page.ts'
import { byAgent, callerOf, envelope, newFile } from '../support/operations.ts'
import { openReview } from './open-review.ts'

export const owner = callerOf('ann', { trusted: true })

/** The page on a new store that closes with the test, which fails if any fault was reported. */
export async function openSite(store = newFile(), open = openReview) {
  const faults: unknown[] = []
  const review = await open(store, (fault) => faults.push(fault))
  onTestFinished(async () => {
    await review.engine.close()
    expect(faults).toEqual([])
  })
  async function call(action: string, input: object, caller = owner) {
    const outcome = await review.service.call(action, input, caller)
    if (!outcome.ok) throw new Error(outcome.error.message)
    return outcome.data as Record<string, never>
  }
  const write = (commands: object | object[], more?: object) => call('apply', { body: envelope(commands, more) })
  const token = (input: object = {}) => call('token.create', { person: 'ann', ...input })
  return {
    ...review,
    call,
    write,
    token,
    async propose(commands: object | object[], more?: object): Promise<string> {
      return (await write(commands, { mode: 'propose', ...byAgent(), ...more })).proposal.id
    },
    async signedIn(input?: object) {
      const reader = new Reader(review.page)
      await reader.post('sign-in', { token: (await token(input)).token })
      return reader
    },
  }
}

/** Requests with a browser's cookie and headers, and no socket. */
export class Reader {
  cookie = ''
  page: ReviewPage
  base: string

  constructor(page: ReviewPage, base = 'http://localhost:8787/review/') {
    this.page = page
    this.base = base
  }

  async get(address: string, init: RequestInit = {}) {
    const headers = { cookie: this.cookie, ...init.headers }
    const response = await this.page.fetch(new Request(new URL(address, this.base), { ...init, headers }))
    this.cookie = response.headers.get('set-cookie')?.split(';')[0] ?? this.cookie
    const html = await response.text()
    return {
      status: response.status,
      headers: response.headers,
      location: response.headers.get('location') ?? '',
      html,
      text: html.replace(/<[^>]*>/g, '').replace(/\s+/g, ' '),
      fields: Object.fromEntries([...html.matchAll(/hidden" name="(\w+)" value="([^"]*)"/g)].map((m) => m.slice(1))),
      link: (label: string) =>
        new RegExp(`href="([^"]*)"[^>]*>${label}<`).exec(html)?.[1]?.replaceAll('&amp;', '&') ?? '',
    }
  }

  post(address: string, fields: object = {}, headers: HeadersInit = { 'sec-fetch-site': 'same-origin' }) {
    return this.get(address, { method: 'POST', body: new URLSearchParams({ ...fields }), headers })
  }
}
