import { flawInValue } from '../json/parse.ts'
import { isObject, type JsonObject } from '../json/value.ts'
import type { Catalogue } from '../output/service.ts'
import type { Call } from '../protocol/action.ts'
import { failure, WaybillError } from '../protocol/failure.ts'
import { knownVersionsHeader, viaHeader } from '../protocol/http.ts'
import type { Outcome } from '../protocol/outcome.ts'
import { refusal } from '../protocol/refusal.ts'
import { failureFrom } from '../protocol/refusal-failure.ts'
import { type Ask, Connection, type ConnectionOptions } from './connection.ts'
import { openFeed } from './feed.ts'

/** Deeper than any host takes, and shallow enough to stop at a value that holds itself. */
const deepest = 1000

/**
 * The table of actions, on a host. The credential decides who calls, so of the caller only what narrows it is sent.
 * Data comes back in this build's versions, whichever the host has moved on to.
 */
export function remoteCall(catalogue: Catalogue, options: ConnectionOptions): Call {
  const { name: program, actions, formats } = catalogue
  const connection = new Connection(program, options)
  return async (name, input, caller, { signal } = {}) => {
    const action = actions.get(name)
    if (action && !action.route) {
      const message = `A host does not serve ${name}. Run it where the store is, with --store naming its file or database.`
      return failure(program, 'usage', message)
    }
    const { agent, session, surface } = caller
    const headers = {
      ...versionHeaders((action?.formats ?? []).map((address) => [address, formats.get(address)?.version ?? 0])),
      ...(surface === 'mcp' && { [viaHeader]: session ? `mcp; session=${encodeURI(session)}` : 'mcp' }),
    }
    const named = agent && isObject(input) && input.operationId !== undefined && input.agent === undefined
    return callHost(program, connection, name, named ? { ...input, agent } : input, { headers, signal })
  }
}

export function versionHeaders(versions: readonly (readonly [string, number])[]): Record<string, string> {
  return versions.length > 0 ? { [knownVersionsHeader]: versions.map((pin) => pin.join('=')).join(',') } : {}
}

/** Runs one action on a host. It never rejects, and a failure names the operation's id. */
export async function callHost(
  program: string,
  connection: Connection,
  action: string,
  input: unknown,
  how: Pick<Ask, 'headers' | 'signal'>,
): Promise<Outcome> {
  const members: JsonObject = isObject(input) ? input : {}
  const id = (isObject(members.body) ? members.body : members).operationId
  const bare = id === undefined && (action === 'apply' || 'commands' in members)

  async function send(): Promise<Outcome> {
    // `JSON.stringify` would make null of NaN, and null clears a field.
    const flaw = flawInValue(input, deepest)
    if (flaw) return failureFrom(program, [refusal(flaw.code, flaw.pointer, flaw.message)])
    if (action !== 'watch') {
      const path = `/actions/${encodeURIComponent(action)}`
      return connection.ask({ ...how, path, body: JSON.stringify(input) }, !bare)
    }
    const query = new URLSearchParams(JSON.parse(JSON.stringify(members)))
    return openFeed(connection, { ...how, path: `/changes?${query}` })
  }

  const outcome = await guarded(program, send())
  if (outcome.ok) return outcome
  const { error } = outcome
  if (typeof id === 'string') error.metadata.operation_id = id
  if (error.metadata.outcome === 'unknown') {
    if (id === undefined && !bare) delete error.metadata.outcome
    else if (!error.answer && !error.message.includes('outcome is unknown')) {
      const advice = bare ? 'Read before you try again.' : `Send the same operation again, with the id ${id}.`
      error.message += ` The outcome is unknown. ${advice}`
    }
  }
  return outcome
}

/** What is thrown here is the caller's own, such as a failure to renew a token, so it is not masked. */
export function guarded(program: string, asking: Promise<Outcome>): Promise<Outcome> {
  return asking.catch((fault) =>
    fault instanceof WaybillError
      ? failure(program, fault.code, fault.message, fault.detail)
      : failure(program, 'configuration', `The request could not be made: ${Object(fault).message}`),
  )
}
