import { spawnSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { bundle, root, run, temporaryFolder } from '../support/process.ts'

export const waybill = await bundle('src/tool/main.ts')

/** Runs `waybill introspect` in a folder from which the module that it writes can be compiled and imported. */
export async function introspected(location: string, ...flags: string[]) {
  const folder = temporaryFolder(join(root, 'test/tables/.made'))
  const { stdout, stderr } = await run(waybill, ['introspect', location, '--json', ...flags], { cwd: folder })
  const { data, ok } = JSON.parse(stdout)
  if (!ok) throw new Error(stdout + stderr)
  const file = join(folder, 'app.ts')
  return { summary: data, folder, file, source: readFileSync(file, 'utf8') }
}

/** What the compiler has against some modules, under the project's strict settings. */
export function typeErrorsIn(...files: string[]) {
  const config = join(temporaryFolder(join(root, 'test/tables/.made')), 'tsconfig.json')
  writeFileSync(config, JSON.stringify({ extends: join(root, 'tsconfig.json'), include: [], files }))
  const { stdout, stderr, status } = spawnSync('npx', ['tsc', '-p', config], { cwd: root, encoding: 'utf8' })
  return status === 0 ? '' : stdout + stderr
}
