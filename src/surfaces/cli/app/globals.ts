import { userInfo } from 'node:os'
import { shape } from '../../../json/shapes.ts'
import { type Caller, defaultWorkspace } from '../../../protocol/caller.ts'
import { WaybillError } from '../../../protocol/failure.ts'
import type { Agent, By } from '../../../protocol/operation.ts'
import { plainSchema, type Schema } from '../../../protocol/schema.ts'
import { type Connection, variableOf } from './application.ts'

/** The flags that every command of a hosted application takes. */
export type Globals = { store?: string; workspace?: string; person?: string; agent?: string; session?: string }

export const identityFlags = ['person', 'agent', 'session'] as const
export const globalNames: readonly string[] = ['store', 'workspace', ...identityFlags]

export function globalsSchema(program: string): Schema {
  const text = (description: string): ReturnType<typeof shape.string> => shape.string(description, { minLength: 1 })
  const otherwise = `The default is $${variableOf(program, 'STORE')}, or the nearest .${program}/store.db.`
  return plainSchema(() =>
    shape.object({
      'store?': text(`A SQLite file, a postgres:// URL or a host's URL. ${otherwise}`),
      'workspace?': text(`The workspace in the store. The default is "${defaultWorkspace}".`),
      'person?': text('The person that it is done for. The default is your login name.'),
      'agent?': text('The agent that does it.'),
      'session?': text("The agent's session, which can be undone as a whole."),
    }),
  )
}

/** Whoever can open the store is trusted to say who is writing. A host goes by its credential instead. */
export function callerOf(globals: Globals): Caller {
  const { person = loginName(), workspace = defaultWorkspace } = globals
  return { person, workspace, agent: agentOf(globals), trusted: true, surface: 'cli' }
}

/** Who an envelope names: what the flags say, and for the rest the holder of a host's token, or else the login name. */
export async function writerOf(globals: Globals, { host }: Connection): Promise<By> {
  const named = agentOf(globals)
  const { person, agent } = (await host?.whoami()) ?? callerOf(globals)
  return { person: globals.person ?? person, agent: named ?? agent }
}

export function agentOf({ agent: name, session }: Globals): Agent | undefined {
  if (name !== undefined) return session === undefined ? { name } : { name, session }
  if (session !== undefined) throw new WaybillError('usage', 'A session belongs to an agent. Give --agent too.')
  return undefined
}

function loginName(): string {
  try {
    return userInfo().username
  } catch {
    throw new WaybillError('usage', 'This user has no login name. Give --person.')
  }
}
