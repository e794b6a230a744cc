import { afterEach, describe, expect, test, vi } from 'vitest'
import { reviewPage } from '../../src/surfaces/review/page.ts'
import { callerOf, create } from '../support/operations.ts'
import { openSite, owner, Reader } from './site.ts'

afterEach(() => void vi.useRealTimers())
const later = (minutes: number) => vi.setSystemTime(Date.now() + minutes * 60_000)
const isSignedIn = async (reader: Reader) => (await reader.get('inbox')).status === 200

describe('a token', () => {
  test('is asked for before any view, and then leads back to it', async () => {
    const { page, token } = await openSite()
    const reader = new Reader(page)
    for (const view of ['inbox', 'commit', 'record', 'undo'])
      expect((await reader.get(view)).location).toMatch(/^sign-in/)
    const { fields } = await reader.get((await reader.get('timeline?agent=bot')).location)
    const { location, headers } = await reader.post('sign-in', { ...fields, token: ` ${(await token()).token}\r\n` })
    expect(location).toBe('timeline?agent=bot')
    expect(headers.get('set-cookie')).toMatch(/^waybill-\w+=[^;]+; HttpOnly; SameSite=Lax$/)
    expect(await isSignedIn(reader)).toBe(true)
  })

  test('never leads away from the page', async () => {
    const { page, token } = await openSite()
    for (const next of ['//localhost:1/', '../other', 'constructor', 'inbox\nx'])
      expect((await new Reader(page).post('sign-in', { next, token: (await token()).token })).location).toBe('inbox')
  })

  test("opens nothing if it is an agent's, unknown or malformed", async () => {
    const { page, token, signedIn } = await openSite()
    const agents = (await token({ agent: 'bot' })).token
    for (const given of [agents, 'wbt.nothing', '', 'a\nb', '秘密']) {
      const { status, headers } = await new Reader(page).post('sign-in', { token: given })
      expect([status, headers.get('set-cookie')]).toEqual([401, null])
    }
    const reader = await signedIn()
    reader.cookie = reader.cookie.replace(/=.*/, `=token.${agents}`)
    expect(await isSignedIn(reader)).toBe(false)
  })

  test('ends its session when it is revoked or expires', async () => {
    const { signedIn, call } = await openSite()
    const revoked = await signedIn()
    await call('token.revoke', { id: (await call('token.list', {})).items[0].id })
    expect(await isSignedIn(revoked)).toBe(false)
    const brief = await signedIn({ expiresIn: '1h' })
    expect(await isSignedIn(brief)).toBe(true)
    later(61)
    expect(await isSignedIn(brief)).toBe(false)
  })

  test('works on another host of the store, behind a proxy, and is Secure under HTTPS', async () => {
    const site = await openSite()
    const reader = new Reader(site.page, 'http://localhost:1/review/')
    const forwarded = { 'x-forwarded-host': 'tasks.test' }
    const { headers } = await reader.post('sign-in', await site.token(), { ...forwarded, origin: 'https://tasks.test' })
    expect(headers.get('set-cookie')).toContain('; Secure')
    Object.assign(reader, { page: reviewPage(site), base: 'http://localhost:2/review/' })
    expect((await reader.get('inbox', { headers: forwarded })).status).toBe(200)
  })

  test('is not taken up by another application or port of the host name', async () => {
    const site = await openSite()
    const { cookie } = await site.signedIn()
    const otherApp = new Reader(reviewPage({ ...site, service: { ...site.service, name: 'shop' } }))
    const otherPort = new Reader(site.page, 'http://localhost:9000/review/')
    for (const other of [otherApp, otherPort]) expect(await isSignedIn(Object.assign(other, { cookie }))).toBe(false)
  })
})

describe('a one-time link', () => {
  test('works once, and a link checker does not spend it', async () => {
    const { page } = await openSite()
    const link = page.oneTimeLink(owner)
    await new Reader(page).get(link, { method: 'HEAD' })
    const first = new Reader(page)
    expect((await first.get(link)).location).toBe('inbox')
    expect(await isSignedIn(first)).toBe(true)
    expect((await new Reader(page).get(link)).status).toBe(401)
  })

  test('lasts ten minutes, and its session twelve hours', async () => {
    const { page } = await openSite()
    const reader = new Reader(page)
    const unused = page.oneTimeLink(owner)
    await reader.get(page.oneTimeLink(owner))
    later(11)
    expect((await new Reader(page).get(unused)).status).toBe(401)
    expect(await isSignedIn(reader)).toBe(true)
    later(12 * 60)
    expect(await isSignedIn(reader)).toBe(false)
  })

  test("gives its person's rights, and not those of whoever opened the store", async () => {
    const { page, propose } = await openSite()
    const id = await propose(create('a'), { by: { person: 'bo' } })
    const reader = new Reader(page)
    await reader.get(page.oneTimeLink(owner))
    expect((await reader.post('accept', { id })).status).toBe(404)
    expect(() => page.oneTimeLink(callerOf('ann', { agent: { name: 'bot' } }))).toThrow('not for agents')
  })

  test('has its session ended on the host by signing out', async () => {
    const { page } = await openSite()
    const reader = new Reader(page)
    await reader.get(page.oneTimeLink(owner))
    const { cookie } = reader
    expect((await reader.post('sign-out')).headers.get('set-cookie')).toMatch(/^[\w-]+=; Max-Age=0$/)
    expect(await isSignedIn(Object.assign(reader, { cookie }))).toBe(false)
  })
})

test('a form changes nothing unless it comes from the page, in a session, and is small', async () => {
  const { page, signedIn, propose, call } = await openSite()
  const id = await propose(create('a'))
  const reader = await signedIn()
  const elsewhere: HeadersInit[] = [
    {},
    { 'sec-fetch-site': 'same-site', origin: 'http://localhost:8787' },
    { 'sec-fetch-site': 'cross-site', 'content-type': 'application/json' },
    { origin: 'http://localhost:9000' },
    { origin: 'null' },
  ]
  for (const headers of elsewhere)
    for (const form of ['accept', 'reject', 'undo', 'sign-in', 'sign-out'])
      expect((await reader.post(form, { id }, headers)).status).toBe(403)
  expect((await reader.get(`accept?id=${id}`)).status).toBe(404)
  expect((await reader.post('reject', { id, reason: 'x'.repeat(70_000) })).status).toBe(413)
  expect((await new Reader(page).post('accept', { id })).status).toBe(401)
  expect((await call('proposal.show', { id })).status).toBe('open')
  expect((await reader.post('accept', { id }, { origin: 'http://localhost:8787' })).status).toBe(303)
})

test('every answer forbids inline code, framing and caching', async () => {
  const reader = await (await openSite()).signedIn()
  for (const address of ['/review', 'inbox', 'sign-in', 'inbox?id=none', 'no/such/page']) {
    const { headers } = await reader.get(address)
    expect(headers.get('content-security-policy')).toMatch(
      /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'$/,
    )
    expect(headers.get('cache-control')).toBe('no-store')
  }
})
