import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { type CliProcess, DefinitionError, WaybillError } from '../entries/output.ts'
import type { Contract } from '../output/compat/lock.ts'
import { loadDefault } from './load.ts'

/** The module that was named, or else the first with one of the usual names, here or in src. */
export function findModule(given: string | undefined, usualNames: readonly string[], cwd: string): string {
  const usual = ['.', 'src'].flatMap((folder) =>
    usualNames.flatMap((name) => ['ts', 'mts', 'js', 'mjs'].map((ending) => join(folder, `${name}.${ending}`))),
  )
  const found = (given === undefined ? usual : [given]).find((file) => existsSync(resolve(cwd, file)))
  if (found) return found
  if (given !== undefined) throw new DefinitionError(`There is no file ${given}.`)
  const names = usualNames.map((name) => `${name}.ts`).join(' or ')
  throw new WaybillError('usage', `There is no ${names} here or in src. Name the module.`)
}

const whichModule =
  'Name the module whose default export is the result of defineApp, defineCli or adaptCommander, not the file that runs it.'

/** A module that runs its own CLI as it loads finds no command among our arguments, and cannot choose our exit code. */
async function loadInert(file: string, process: CliProcess, signal: AbortSignal): Promise<unknown> {
  const { exit } = process
  let exited: DefinitionError | undefined
  process.argv = process.argv.slice(0, 2)
  process.exit = (code) => {
    // Our own exits, on a signal or a crash, come after an abort.
    if (signal.aborted) return exit.call(process, code)
    exited = new DefinitionError(`${file} runs a program as it loads. ${whichModule}`)
    throw exited
  }
  try {
    return await loadDefault(file, process.cwd())
  } catch (thrown) {
    throw exited ?? thrown
  } finally {
    process.exit = exit
  }
}

/** What the module's default export promises. Throws `configuration`. */
export async function loadContract(file: string, process: CliProcess, signal: AbortSignal): Promise<Contract> {
  const program = (await loadInert(file, process, signal)) as { contract?(): Contract | Promise<Contract> } | undefined
  if (typeof program?.contract !== 'function') throw new DefinitionError(`${file} has no definitions. ${whichModule}`)
  try {
    return await program.contract()
  } catch (cause) {
    // The module has its own copy of Waybill, whose errors are not of our classes.
    throw new DefinitionError(`The definitions in ${file} cannot be read. ${(cause as Error).message}`, { cause })
  }
}
