import { join } from 'node:path'
import { Readable } from 'node:stream'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import type { Caller, Outcome } from 'waybill'
import { createClient } from 'waybill/client'
import { actionTableOf } from '../../src/engine/catalogue.ts'
import { temporaryFolder } from '../support/process.ts'
import { stores } from '../support/stores.ts'
import { type Probe, probesOf } from './rights-probes.ts'
import { marker, operator, type World, worldAt } from './rights-world.ts'
import app from './scoped-app.ts'

const table = actionTableOf(app['~model'])
const actions = [...table.actions.values()]
type Action = (typeof actions)[number]
type Outsider = Caller & { name: string }

const [red, blue] = [{ team: 'red' }, { team: 'blue' }]
const annsAgent = { person: 'ann', workspace: 'default', agent: { name: 'helper' } }
const outsiders: Outsider[] = [
  { name: 'a stranger, who is in no team', person: 'sam', workspace: 'default' },
  { name: 'another person', person: 'bo', workspace: 'default', claims: blue },
  { name: 'the owner in another workspace', person: 'ann', workspace: 'other', claims: red },
  { name: "the owner's agent with another scope", ...annsAgent, claims: blue },
  {
    name: "the owner's agent with narrow grants",
    ...annsAgent,
    claims: red,
    grants: ['board.show', 'board.list', 'board.create'],
  },
]

/** A stream is read up to the last commit. */
async function settled(outcome: Outcome) {
  if (!outcome.ok || !outcome.stream) return outcome
  const data = []
  for await (const record of outcome.stream) {
    data.push(record)
    if (JSON.stringify(record).includes('"id":"last"')) break
  }
  return { ok: true, data }
}

async function tokenFor({ host }: World, { person, workspace, agent, grants, claims }: Caller) {
  const made = await host.call(
    'token.create',
    { person, agent: agent?.name, grant: grants, claims },
    { ...operator, workspace },
  )
  return (made.ok ? made.data : expect.unreachable(made.error.message)) as { token: string; id: string }
}

type Ask = (action: Action, input: Probe['input']) => Promise<{ ok: boolean; error?: { code: string } }>

function overHttp(url: string, token: string): Ask {
  const { call } = createClient<typeof app>({ url, token })
  return async ({ name }, input) => settled(await call(name, input))
}

function overMcp(url: string, token: string): Ask {
  return async (action, { commands, body, dryRun: _, ...rest }) => {
    const batch = Array.isArray(body) ? { operationId: 'probe-bare', commands: body } : (body as object)
    const params = { name: action.tool, arguments: { ...(commands as object[])?.[0], ...batch, ...rest } }
    const response = await fetch(`${url}/mcp`, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${token}`,
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
      },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }),
    })
    const text = await response.text()
    if (response.status === 401) return { ok: false, error: { code: 'unauthenticated' } }
    const { meta: __, data, ...envelope } = JSON.parse(/^data: (.*)$/m.exec(text)?.[1] ?? text).result.structuredContent
    return { ...envelope, [envelope.ok ? 'data' : 'error']: data }
  }
}

const doors = [
  { door: 'the library', serves: () => true, over: undefined },
  { door: 'HTTP', serves: () => true, over: overHttp },
  { door: 'MCP', serves: (action: Action) => action.tool !== undefined, over: overMcp },
]

/** A version is the hash of all that went before, which differs between two stores and tells nothing. */
const withoutVersions = (outcome: unknown) =>
  JSON.stringify(outcome, (key, value) => (key === 'version' ? undefined : value), 1)

const sqlite = async () => join(temporaryFolder(), 'store.db')

describe('the probes', () => {
  test('cover every action in the table', async () => {
    const world = await worldAt(await sqlite())
    const covered = Object.entries(probesOf(world)).flatMap(([name, probes]) => (probes.length > 0 ? name : []))
    expect(covered.sort()).toEqual([...table.actions.keys()].sort())
    await world.host.close()
  })

  // The others give nothing of a note to anyone, so they need only be well formed.
  const revealing =
    /^(note\.(?!create|upsert)|board\.(update|upsert|delete)|apply|operation|undo|log|diff|history|watch|proposal\.(list|show|accept|write)|export|effect\.list)/

  test.each(actions)('of $name work for someone who may see everything', async ({ name }) => {
    const world = await worldAt(await sqlite())
    const outcomes = []
    for (const { input, tells } of probesOf(world)[name] ?? []) {
      const outcome = JSON.stringify(
        await settled(await world.host.call(name, input, operator, { source: Readable.from([]) })),
      )
      if (tells !== 'receipt')
        expect(outcome).not.toMatch(/"code":"(usage|internal|envelope-|member-unknown|schema-invalid)/)
      outcomes.push(outcome)
    }
    await world.host.close()
    if (revealing.test(name)) expect(outcomes.join()).toMatch(marker)
  })
})

// Scopes are enforced in each store's queries, and credentials at each door, so the two vary apart.
const settings = stores.flatMap((store, index) =>
  (index === 0 ? doors : doors.slice(0, 1)).map((door) => ({ ...store, ...door })),
)

describe.each(settings)('on $name, through $door', ({ location, serves, over }) => {
  /** The store with the hidden records, and one that never had them. */
  let worlds: (World & { url: string; stop(): Promise<void> })[]
  let probes: Record<string, Probe[]>
  const served = actions.filter(serves)
  const real = () => worlds[0] as (typeof worlds)[0]
  const head = async () => (await real().host.call('log', {}, operator)) as unknown
  const everyProbe = () =>
    served.flatMap((action) => (probes[action.name] ?? []).map((probe) => ({ action, ...probe })))
  const doorFor = async (world: (typeof worlds)[0], caller: Caller): Promise<Ask> =>
    over
      ? over(world.url, (await tokenFor(world, caller)).token)
      : async ({ name }, input) => settled(await world.host.call(name, input, caller))

  beforeAll(async () => {
    worlds = []
    for (const bare of [false, true]) {
      const world = await worldAt(await location(), bare)
      const { url, close } = await world.host.listen({ port: 0, accessLog: false })
      worlds.push({ ...world, url, stop: () => close().then(world.host.close) })
    }
    probes = probesOf(real())
  })
  afterAll(() => Promise.all(worlds.map((world) => world.stop())))

  test.each(outsiders)(
    '$name learns nothing of a hidden record, and changes nothing',
    async ({ name: _, ...caller }) => {
      const [ask, askBare] = (await Promise.all(worlds.map((world) => doorFor(world, caller)))) as [Ask, Ask]
      const [log, proposals] = [await head(), await real().host.call('proposal.list', {}, operator)]
      const inOwnersPlace = caller.person === 'ann' && caller.workspace === 'default'

      for (const { action, input, tells } of everyProbe()) {
        const about = `${action.name} ${JSON.stringify(input)}`
        const outcome = await ask(action, input)
        expect.soft(JSON.stringify(outcome), about).not.toMatch(marker)
        for (const id of ['known', 'gone', 'planned', real().proposal].filter((id) => !about.includes(id))) {
          if (tells !== 'receipt' || !inOwnersPlace)
            expect.soft(JSON.stringify(outcome), about).not.toContain(`"${id}"`)
        }
        if (action.needs === 'admin') expect.soft(outcome.error?.code, about).toMatch(/^(not-permitted|usage)$/)
        const conceded = tells === 'receipt' ? inOwnersPlace : tells !== undefined && caller.workspace === 'default'
        if (!conceded) expect.soft(withoutVersions(outcome), about).toBe(withoutVersions(await askBare(action, input)))
      }
      expect([await head(), await real().host.call('proposal.list', {}, operator)]).toEqual([log, proposals])
    },
  )

  test("a colleague, who sees the records, gets none of the owner's answers or proposals", async () => {
    const ask = await doorFor(real(), { person: 'cy', workspace: 'default', claims: red })
    expect(JSON.stringify(await ask(table.actions.get('note.show') as Action, { id: 'known' }))).toMatch(marker)
    const personal = everyProbe().filter(
      ({ action, input }) =>
        /^(operation|proposal|undo)/.test(action.name) || (action.name === 'apply' && !Array.isArray(input.body)),
    )
    for (const { action, input } of personal) {
      const outcome = await ask(action, input)
      expect.soft(JSON.stringify(outcome), `${action.name} ${JSON.stringify(input)}`).not.toMatch(marker)
      expect.soft(outcome.ok, action.name).toBe(action.name === 'proposal.list')
    }
  })

  if (over) {
    test('a token that is revoked, altered or made up opens nothing', async () => {
      const { token, id } = await tokenFor(real(), { person: 'ann', workspace: 'default', claims: red })
      const show = await over(real().url, token)(table.actions.get('note.show') as Action, { id: 'known' })
      expect(JSON.stringify(show)).toMatch(marker)
      const foreign = (await tokenFor(real(), { person: 'ann', workspace: 'other', claims: red })).token
      const altered = foreign.replace(/\.[\w-]+\./, `.${Buffer.from('default').toString('base64url')}.`)
      await real().host.call('token.revoke', { id }, operator)

      for (const each of [token, altered, 'made-up']) {
        const ask = over(real().url, each)
        for (const action of served) {
          const outcome = await ask(action, probes[action.name]?.[0]?.input ?? {})
          expect.soft(outcome.error?.code, action.name).toBe(action.route ? 'unauthenticated' : 'usage')
          const { method, path } = action.route ?? { method: 'POST', path: '/mcp' }
          const response = await fetch(real().url + path, { method, headers: { authorization: `Bearer ${each}` } })
          expect.soft(response.status, path).toBe(401)
        }
      }
    })
  }
})
