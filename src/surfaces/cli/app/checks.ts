import type { Check } from '../../../output/built-in-formats.ts'
import { failureOf } from '../../../protocol/failure.ts'
import type { Outcome } from '../../../protocol/outcome.ts'
import type { Surroundings } from '../command.ts'
import { report } from '../supervise.ts'
import { carrying } from './advice.ts'
import type { Application } from './application.ts'
import { callerOf } from './globals.ts'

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
  const { remote, outcome } = await probe(app, surroundings)
  const name = 'store'
  if (!outcome.ok) {
    const remediation = { command: `${app.name} --help`, description: 'See how a store is named.' }
    return { name, status: 'fail', detail: `${outcome.error.message} [${outcome.error.code}]`, remediation }
  }
  if (remote) return { name, status: 'pass', detail: 'The host answers, and takes the token.' }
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
async function probe(app: Application, surroundings: Surroundings): Promise<{ remote?: boolean; outcome: Outcome }> {
  try {
    const { call, remote } = await app.connect(surroundings)
    const caller = { ...callerOf(surroundings.globals), agent: undefined, surface: undefined }
    const [action, input] = remote ? ['log', { limit: 1 }] : ['store.show', {}]
    return { remote, outcome: await call(action, input, caller, { signal: surroundings.signal }) }
  } catch (thrown) {
    return { outcome: failureOf(app.name, thrown, (fault) => report(surroundings, fault)) }
  }
}
