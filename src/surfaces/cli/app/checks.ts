import type { Check } from '../../../output/built-in-formats.ts'
import { failureOf } from '../../../protocol/failure.ts'
import type { CallerSummary } from '../../../protocol/http.ts'
import type { Outcome } from '../../../protocol/outcome.ts'
import type { Surroundings } from '../command.ts'
import { report } from '../supervise.ts'
import { carrying } from './advice.ts'
import type { Application } from './application.ts'
import { callerOf } from './globals.ts'
import { authorOf } from './views/words.ts'

type Found = { holder: CallerSummary } | { outcome: Outcome }
type Standing = { location: string; formatVersion: number | null; workspace: string; tx: number; behind: string[] }

/** What `doctor` finds of an application's definitions and of its store. It writes nothing. */
export async function appChecks(app: Application, surroundings: Surroundings): Promise<Check[]> {
  return [checkDefinitions(app), await checkStore(app, surroundings)]
}

function checkDefinitions({ actions }: Application): Check {
  const name = 'definitions'
  try {
    for (const action of actions.values()) action.input()
    return { name, status: 'pass', detail: `The inputs of all ${actions.size} actions have a JSON Schema.` }
  } catch (fault) {
    return { name, status: 'fail', detail: (fault as Error).message }
  }
}

async function checkStore(app: Application, surroundings: Surroundings): Promise<Check> {
  const found = await probe(app, surroundings)
  const name = 'store'
  if ('holder' in found) {
    const { holder } = found
    const detail = `The host takes the token as that of ${authorOf(holder)}, in the workspace "${holder.workspace}".`
    return { name, status: 'pass', detail }
  }
  const { outcome } = found
  if (!outcome.ok) {
    const remediation = { command: `${app.name} --help`, description: 'See how a store is named.' }
    return { name, status: 'fail', detail: `${outcome.error.message} [${outcome.error.code}]`, remediation }
  }
  const { location, formatVersion, workspace, tx, behind } = outcome.data as Standing
  if (formatVersion === null)
    return { name, status: 'pass', detail: `${location} is empty. The first write creates it.` }
  const detail = `${location} can be written by this build. Its workspace "${workspace}" is at tx ${tx}.`
  if (behind.length === 0) return { name, status: 'pass', detail }
  const command = carrying(`${app.name} validate`, app.name, surroundings.globals)
  return {
    name,
    status: 'warn',
    detail: `${detail} The next write upgrades or indexes: ${behind.join(', ')}.`,
    remediation: { command, description: 'Check that the stored records fit.' },
  }
}

/** An agent may run `doctor` too, so the store is looked at as its owner. A host serves no `store.show`. */
async function probe(app: Application, surroundings: Surroundings): Promise<Found> {
  try {
    const { call, host } = await app.connect(surroundings)
    if (host) return { holder: await host.whoami() }
    const caller = { ...callerOf(surroundings.globals), agent: undefined, surface: undefined }
    return { outcome: await call('store.show', {}, caller) }
  } catch (thrown) {
    return { outcome: failureOf(app.name, thrown, (fault) => report(surroundings, fault)) }
  }
}
