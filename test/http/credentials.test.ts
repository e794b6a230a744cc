import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose'
import { afterAll, describe, expect, test } from 'vitest'
import { bearer, frames, hosted, tasksWith } from './hosted.ts'

const keys = await generateKeyPair('ES256')
const jwks = { keys: [{ ...(await exportJWK(keys.publicKey)), kid: 'one', alg: 'ES256' }] }
const mock = createServer(({ url }, response) => {
  const documents: Record<string, object> = {
    '/.well-known/openid-configuration': { issuer, jwks_uri: `${issuer}/keys` },
    '/.well-known/oauth-authorization-server/oauth': { issuer: `${issuer}/oauth`, jwks_uri: `${issuer}/keys` },
    '/keys': jwks,
  }
  const found = documents[url as string]
  response.writeHead(found ? 200 : 404).end(JSON.stringify(found))
})
await once(mock.listen(0, '127.0.0.1'), 'listening')
afterAll(() => void mock.close())
const issuer = `http://127.0.0.1:${(mock.address() as AddressInfo).port}`
const oidc = { issuer, audience: 'tasks-api', personClients: ['web'] }

const usual = { iss: issuer, aud: 'tasks-api', sub: 'grace', exp: Math.floor(Date.now() / 1000) + 600, azp: 'web' }
const signed = async (claims = {}, key: CryptoKey | Uint8Array = keys.privateKey, header = {}) =>
  bearer(
    await new SignJWT({ ...usual, ...claims }).setProtectedHeader({ alg: 'ES256', kid: 'one', ...header }).sign(key),
  )
const creation = { command: { id: 'a', record: { title: 'A' } } }

describe("Waybill's tokens", () => {
  test('every route of the table needs one, and says where to learn more', async () => {
    const { host, get } = await hosted()
    const { paths } = await get('/openapi.json')
    delete paths['/healthz']
    for (const [path, operations] of Object.entries({ ...paths, '/mcp': { post: {} } })) {
      for (const method of Object.keys(operations as object)) {
        const url = `http://localhost${path.replace('{action}', 'apply').replace(/\{\w+\}/g, '1')}`
        const { status, headers } = await host.fetch(new Request(url, { method }))
        expect([path, status]).toEqual([path, 401])
        expect(headers.get('www-authenticate')).toMatch(/^Bearer resource_metadata="http:\/\/localhost\/.well-known\//)
      }
    }
  })

  test('one that is altered, expired or revoked is refused', async () => {
    let now = Date.now()
    const { get, mint, host, token, tokenId } = await hosted(undefined, { now: () => now })
    const brief = await mint({ person: 'ada', expiresIn: '1m' })
    const status = async (secret: string) => (await get('/whoami', bearer(secret))).status
    expect([await status(brief.token), await status(`${token.slice(0, -8)}AAAAAAAA`)]).toEqual([200, 401])
    now += 61_000
    expect([await status(brief.token), await status(token)]).toEqual([401, 200])
    await host.call('token.revoke', { id: tokenId })
    expect(await status(token)).toBe(401)
  })

  test('the token decides the workspace, the agent, the grants and whom it acts for', async () => {
    const { get, post, mint, command } = await hosted()
    const as = async (holder: object) => bearer((await mint({ person: 'ada', ...holder })).token)
    expect((await command('task.create', creation, await as({ grant: ['read'] }))).status).toBe(403)
    await command('task.create', creation, await as({ agent: 'bot' }))
    expect((await get('/log')).data.items[0]).toMatchObject({ person: 'ada', agent: { name: 'bot' }, client: 'bot' })
    const forEve = { commands: [{ record: { title: 'B' } }], operationId: 'operation-1', person: 'eve' }
    expect((await post('/actions/task.create', forEve)).data.code).toBe('person-mismatch')
    expect((await post('/actions/task.create', forEve, await as({ actsFor: ['eve'] }))).status).toBe(200)
  })

  test("a relay for MCP makes a person's token an agent's", async () => {
    const { command, create } = await hosted()
    await create('a')
    const removal = { command: { id: 'a', expectedRevision: 1 } }
    expect((await command('task.delete', removal, { 'waybill-via': 'mcp' })).data.code).toBe('mode-not-allowed')
    expect((await command('task.delete', removal, { 'waybill-via': 'cli' })).data.code).toBe('usage')
  })
})

describe('OIDC access tokens', () => {
  test("only a listed client's token is the person's own", async () => {
    const { get } = await hosted(tasksWith({ auth: { oidc } }))
    const agentOf = async (claims: object) => (await get('/whoami', await signed(claims))).data.agent?.name
    expect((await get('/whoami', await signed())).data).toEqual({ person: 'grace', workspace: 'default' })
    expect(await agentOf({ azp: 'assistant' })).toBe('assistant')
    expect(await agentOf({ azp: undefined })).toBe('oidc')
    expect(await agentOf({ act: { sub: 'helper' } })).toBe('helper')
  })

  test('a token that fails any check is refused, and never reaches authenticate', async () => {
    const { get } = await hosted(tasksWith({ auth: { oidc, authenticate: () => ({ person: 'anyone' }) } }))
    for (const headers of [
      await signed({ aud: 'another-api' }),
      await signed({ exp: usual.exp - 1200 }),
      await signed({ exp: undefined }),
      await signed({ nbf: usual.exp }),
      await signed({ sub: undefined }),
      await signed({}, (await generateKeyPair('ES256')).privateKey),
      await signed({}, keys.privateKey, { kid: 'two' }),
      await signed({}, new Uint8Array(32), { alg: 'HS256' }),
      bearer(new UnsecuredJWT(usual).encode()),
    ])
      expect((await get('/whoami', headers)).status).toBe(401)
  })

  test('scopes become grants, identify has the last word, and no claim is a right by itself', async () => {
    const { get, post, command } = await hosted(
      tasksWith({
        auth: {
          oidc: {
            ...oidc,
            issuer: `${issuer}/oauth`,
            scopes: { 'tasks:read': ['read'], 'tasks:write': ['write'] },
            identify: (identity, { org }) => (typeof org === 'string' ? { ...identity, workspace: org } : undefined),
          },
        },
      }),
    )
    const member = { iss: `${issuer}/oauth`, org: 'acme', scope: 'openid constructor tasks:read' }
    expect((await get('/whoami', await signed(member))).data).toMatchObject({ workspace: 'acme', grants: ['read'] })
    expect((await get('/whoami', await signed({ ...member, org: undefined }))).status).toBe(401)
    expect((await get('/whoami', await signed())).status).toBe(401)
    expect((await command('task.create', creation, await signed(member))).status).toBe(403)
    const forEve = { commands: [creation.command], operationId: 'operation-1', person: 'eve' }
    const boastful = await signed({ ...member, scope: 'tasks:write', trusted: true, actsFor: ['eve'] })
    expect((await post('/actions/task.create', forEve, boastful)).data.code).toBe('person-mismatch')
    expect(await get('/.well-known/oauth-protected-resource/mcp')).toMatchObject({
      resource: 'http://localhost/mcp',
      authorization_servers: [`${issuer}/oauth`],
      scopes_supported: ['tasks:read', 'tasks:write'],
    })
  })

  test("keys that cannot be fetched are the host's trouble, not the caller's", async () => {
    const { get, faults } = await hosted(tasksWith({ auth: { oidc: { ...oidc, jwksUri: `${issuer}/gone` } } }))
    expect(await get('/whoami', await signed())).toMatchObject({ status: 503, data: { code: 'store-unavailable' } })
    expect(faults).toHaveLength(1)
  })

  test.each([
    { oidc: { ...oidc, issuer: 'http://id.example' } },
    { oidc: { ...oidc, audience: '' } },
    { oidc: [oidc, oidc] },
    { tokens: false },
  ])('an unsafe setting fails at start-up (%#)', (auth) => {
    expect(() => tasksWith({ auth })).toThrow(/^auth\./)
  })
})

describe("the author's authenticate", () => {
  test('judges what is no token of Waybill, and a throw lets nobody in', async () => {
    const { get, faults } = await hosted(
      tasksWith({
        auth: {
          authenticate({ token, request }) {
            if (token === 'crash') throw new Error('The directory is down.')
            return request.headers.get('x-key') === 'sesame' ? { person: 'lin', agent: 'cron' } : undefined
          },
        },
      }),
    )
    expect((await get('/whoami')).data.person).toBe('ada')
    expect((await get('/whoami', { authorization: '', 'x-key': 'sesame' })).data.agent).toEqual({ name: 'cron' })
    expect((await get('/whoami', bearer('other'))).status).toBe(401)
    expect([(await get('/whoami', bearer('crash'))).status, faults.length]).toEqual([500, 1])
  })

  test("with tokens off, Waybill's own are of no use", async () => {
    const { get } = await hosted(tasksWith({ auth: { tokens: false, authenticate: () => undefined } }))
    expect((await get('/whoami')).status).toBe(401)
  })
})

test.each(['token', 'oidc', 'authenticate'] as const)('a stream ends when its credential does: %s', async (kind) => {
  let [now, welcome] = [Date.now(), true]
  const app = tasksWith({ auth: { oidc, authenticate: () => (welcome ? { person: 'lin' } : undefined) } })
  const { request, host, token, tokenId } = await hosted(app, { now: () => now, http: { heartbeatMs: 10 } })
  const headers = { token: bearer(token), oidc: await signed(), authenticate: bearer('key') }[kind]
  const stream = frames(await request('/changes', { headers }))
  await stream.next()
  expect((await stream.next()).value).toBe(':')

  if (kind === 'token') await host.call('token.revoke', { id: tokenId })
  else if (kind === 'oidc') now += 3_600_000
  else welcome = false
  let last = ''
  for await (last of stream);
  expect(last).toMatch(/^event: error\ndata: {"format":"error","version":1,"data":{"code":"unauthenticated"/)
})
