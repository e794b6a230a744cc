import { isObject } from '../json/value.ts'
import { WaybillError } from '../protocol/failure.ts'
import type { Outcome } from '../protocol/outcome.ts'
import type { TypedApp } from './app-types.ts'
import { clientOver } from './client.ts'
import { Connection, type ConnectionOptions } from './connection.ts'
import type { Client } from './interface.ts'
import { callHost, guarded, versionHeaders } from './remote-call.ts'

type Lock = { name?: string; formats: Readonly<Record<string, { versions: object }>> }

export interface ClientOptions extends ConnectionOptions {
  /** The versions that this client was built for: the application's waybill.lock.json, or a version for each address. */
  versions?: Lock | Readonly<Record<string, number>>
}

/** A client of a host. Its types come from `typeof app`, so import the application with `import type`. */
export function createClient<A extends TypedApp>(options: ClientOptions): Client<A> {
  const { versions = {}, token } = options
  const program = typeof versions.name === 'string' ? versions.name : 'waybill'
  const connection = new Connection(program, options)
  const headers = versionHeaders(pinsOf(versions))
  let known: Outcome | undefined
  return clientOver({
    call: (action, input, signal) => callHost(program, connection, action, input, { headers, signal }),
    async whoami(signal) {
      const outcome = known ?? (await guarded(program, connection.ask({ path: '/whoami', signal }, true)))
      if (outcome.ok && typeof token === 'string') known = outcome
      else if (!outcome.ok) delete outcome.error.metadata.outcome
      return outcome
    },
  })
}

function pinsOf(versions: NonNullable<ClientOptions['versions']>): [string, number][] {
  const pins: [string, number][] = isObject(versions.formats)
    ? Object.entries((versions as Lock).formats).map(([address, format]) => [
        address,
        Math.max(...Object.keys(format.versions).map(Number)),
      ])
    : Object.entries(versions as Record<string, number>)
  if (
    pins.every(([address, version]) => /^\w+\.[\w.]+$/.test(address) && Number.isSafeInteger(version) && version >= 0)
  )
    return pins
  throw new WaybillError('configuration', '"versions" is the content of waybill.lock.json, or { "task.summary": 1 }.')
}
