import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { ActionTable } from '../engine/catalogue.ts'
import type { Call } from '../protocol/action.ts'
import { WaybillError } from '../protocol/failure.ts'
import { type Connection, variableOf } from '../surfaces/cli/app/application.ts'
import type { Globals } from '../surfaces/cli/app/globals.ts'
import type { Surroundings } from '../surfaces/cli/command.ts'
import { report } from '../surfaces/cli/supervise.ts'
import { escapeLine } from '../surfaces/cli/text/escape.ts'
import type { App } from './app.ts'
import type { Local } from './local.ts'

export interface NamedStore extends Connection {
  /** Absent for a host. */
  local?: Local
}

/** The store that `--store` or the environment names, or else the nearest one. Nothing is created until a write. */
export async function openNamedStore(app: App, table: ActionTable, surroundings: Surroundings): Promise<NamedStore> {
  const { process } = surroundings
  const { store, workspace }: Globals = surroundings.globals
  const location = store ?? (process.env[variableOf(app.name, 'STORE')] || nearestStore(app.name, process.cwd()))
  if (!/^\s*https?:\/\//i.test(location)) {
    const { openLocal } = await import('./local.ts')
    let tell = report
    const local = await openLocal(app, table, location, { report: (fault) => tell(surroundings, fault) })
    const call: Call = (action, ...rest) => {
      tell = action === 'effect.work' ? reportUndelivered : report
      return local.service.call(action, ...rest)
    }
    return { call, local }
  }
  if (workspace !== undefined) {
    throw new WaybillError(
      'usage',
      "On a host the token decides the workspace. Drop --workspace, or use that one's token.",
    )
  }
  return (await import('./cli-host.ts')).connectToHost(table, location.trim(), surroundings)
}

/** A delivery that fails is routine and is tried again, so it gets a line and no stack. */
function reportUndelivered({ process }: Pick<Surroundings, 'process'>, fault: unknown): void {
  const reasons = fault instanceof Error ? [fault, fault.cause] : [fault]
  const told = reasons.flatMap((each) =>
    each === undefined ? [] : each instanceof Error ? each.message : String(each),
  )
  process.stderr.write(`Not delivered: ${escapeLine(told.join(': '))}\n`)
}

function nearestStore(program: string, start: string): string {
  const storeIn = (folder: string): string => join(folder, `.${program}`, 'store.db')
  for (let folder = start; ; folder = dirname(folder)) {
    if (existsSync(storeIn(folder))) return storeIn(folder)
    if (dirname(folder) === folder) return storeIn(start)
  }
}
