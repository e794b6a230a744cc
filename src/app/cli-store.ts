import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { ActionTable } from '../engine/catalogue.ts'
import { WaybillError } from '../protocol/failure.ts'
import { type Connection, variableOf } from '../surfaces/cli/app/application.ts'
import type { Globals } from '../surfaces/cli/app/globals.ts'
import type { Surroundings } from '../surfaces/cli/command.ts'
import { report } from '../surfaces/cli/supervise.ts'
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
    const local = await openLocal(app, table, location, { report: (fault) => report(surroundings, fault) })
    return { call: local.service.call, local }
  }
  if (workspace !== undefined) {
    throw new WaybillError(
      'usage',
      "On a host the token decides the workspace. Drop --workspace, or use that one's token.",
    )
  }
  return (await import('./cli-host.ts')).connectToHost(table, location.trim(), surroundings)
}

function nearestStore(program: string, start: string): string {
  const storeIn = (folder: string): string => join(folder, `.${program}`, 'store.db')
  for (let folder = start; ; folder = dirname(folder)) {
    if (existsSync(storeIn(folder))) return storeIn(folder)
    if (dirname(folder) === folder) return storeIn(start)
  }
}
