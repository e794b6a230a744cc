import { randomUUID } from 'node:crypto'
import { withoutLocation } from '../engine/store-fault.ts'
import type { Call } from '../protocol/action.ts'
import type { Caller } from '../protocol/caller.ts'
import { failureOf, WaybillError } from '../protocol/failure.ts'
import { variableOf } from '../surfaces/cli/app/application.ts'
import { agentOf, callerOf, type Globals } from '../surfaces/cli/app/globals.ts'
import type { Surroundings } from '../surfaces/cli/command.ts'
import type { App } from './app.ts'
import type { NamedStore } from './cli-store.ts'
import { authenticatorOf } from './credentials.ts'
import type { Local } from './local.ts'

/** Who the client of `mcp` is, and how its calls reach the store. */
export interface McpAccess {
  caller: Caller
  call: Call
}

/** The holder of the token in the environment, or with none the person that the flags name. */
export async function mcpAccess(app: App, store: NamedStore, surroundings: Surroundings): Promise<McpAccess> {
  const { session = randomUUID(), ...flags }: Globals = surroundings.globals
  const { call, host, local } = store
  const variable = variableOf(app.name, 'TOKEN')
  const token = surroundings.process.env[variable]?.trim()
  // It is never trusted, so no tool call can name another person. A session made up here enters no envelope.
  const asClient = ({ trusted: _, ...holder }: Caller): Caller => ({
    ...holder,
    person: flags.person ?? holder.person,
    agent: flags.agent === undefined ? holder.agent : agentOf(surroundings.globals),
    session,
    client: holder.client ?? 'mcp',
    surface: 'mcp',
  })
  if (host) return { caller: asClient(await host.whoami()), call }
  if (!local || !token) return { caller: asClient(callerOf(flags)), call }

  const holder = await holderOf(app, local, token, variable)
  const first = await holder()
  for (const name of ['person', 'workspace'] as const) {
    if ((flags[name] ?? first[name]) !== first[name])
      throw new WaybillError('usage', `The token in ${variable} decides the ${name}. Drop --${name}, or unset it.`)
  }
  const { report } = local.engine.options
  return {
    caller: asClient(first),
    call: (action, input, _, options) =>
      holder().then(
        (now) => call(action, input, asClient(now), options),
        (thrown) => failureOf(app.name, withoutLocation(thrown, report), report),
      ),
  }
}

/** The token is judged as a host judges it, and at each call, so that a revocation holds at once. */
async function holderOf(app: App, { engine }: Local, token: string, variable: string): Promise<() => Promise<Caller>> {
  // `Headers` would refuse it too, in a message that quotes it.
  if (/[^!-~]/.test(token))
    throw new WaybillError('usage', `The token in ${variable} has a space or a stray character.`)
  const authenticate = await authenticatorOf(engine, app['~definition'].auth)
  const request = new Request('http://localhost/mcp', { headers: { authorization: `Bearer ${token}` } })
  return async () => {
    const caller = await authenticate(request)
    if (caller) return caller
    throw new WaybillError('unauthenticated', `The token in ${variable} is unknown to this store, expired or revoked.`)
  }
}
