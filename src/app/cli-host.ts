import { Connection as HostConnection } from '../client/connection.ts'
import { ClientError } from '../client/errors.ts'
import { guarded, remoteCall } from '../client/remote-call.ts'
import type { Catalogue } from '../output/service.ts'
import type { CallerSummary } from '../protocol/http.ts'
import type { Outcome } from '../protocol/outcome.ts'
import { type Connection, variableOf } from '../surfaces/cli/app/application.ts'
import type { Surroundings } from '../surfaces/cli/command.ts'

/** A host as the CLI's store, with the token from the environment. */
export function connectToHost(catalogue: Catalogue, url: string, { process, signal }: Surroundings): Connection {
  const { name } = catalogue
  const variable = variableOf(name, 'TOKEN')
  const token = process.env[variable]?.trim() || undefined
  const call = remoteCall(catalogue, { url, token })

  function explained(outcome: Outcome): Outcome {
    if (!outcome.ok && outcome.error.code === 'unauthenticated') {
      outcome.error.message += token ? ` The token came from ${variable}.` : ` Put a token in ${variable}.`
    }
    return outcome
  }

  async function whoami(): Promise<CallerSummary> {
    const asking = new HostConnection(name, { url, token }).ask({ path: '/whoami', signal }, true)
    const outcome = explained(await guarded(name, asking))
    if (!outcome.ok) throw new ClientError({ ...outcome.error, metadata: {} })
    return outcome.data as CallerSummary
  }

  return { call: async (...given) => explained(await call(...given)), host: { whoami } }
}
