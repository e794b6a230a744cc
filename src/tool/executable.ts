import { existsSync } from 'node:fs'
import { mkdir, readdir, rm } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { setFlagsFromString } from 'node:v8'
import { Script } from 'node:vm'
import { sha256 } from '../json/canonical.ts'
import { DefinitionError } from '../protocol/failure.ts'
import type { Bundle } from './bundle.ts'
import { replaceFile } from './replace-file.ts'

/**
 * Writes a launcher, and beside it a folder with the code and its bytecode, so that a start compiles nothing. The parts
 * are named by their contents and the launcher is replaced last, so it never meets the parts of another build.
 * Gives the folder, if the executable needs one. Throws `configuration`.
 */
export async function writeExecutable(
  file: string,
  { code, deferred, compilable: compiled }: Bundle,
): Promise<string | undefined> {
  const folder = join(dirname(file), `${basename(file, '.mjs')}.parts`)
  const stem = `program-${sha256(code + deferred).slice(-12)}`
  try {
    await mkdir(compiled ? folder : dirname(file), { recursive: true })
    if (compiled) {
      await replaceFile(join(folder, `${stem}.js`), code)
      if (deferred) await replaceFile(join(folder, `${stem}.cjs`), deferred)
      await replaceFile(join(folder, `${stem}.cache`), bytecodeOf(code, join(basename(folder), `${stem}.js`)))
    }
    const program = compiled ? fromParts(`${basename(folder)}/${stem}`) : `const program = ${code}`
    await replaceFile(file, launcher(program), 0o755)
    await removeOtherParts(folder, stem)
    return compiled ? folder : undefined
  } catch (cause) {
    throw new DefinitionError(`${file} could not be written (${(cause as NodeJS.ErrnoException).code}).`, { cause })
  }
}

/** V8 compiles a function at its first call, and caches only what it has compiled, unless it is told not to be lazy. */
function bytecodeOf(code: string, filename: string): Uint8Array {
  setFlagsFromString('--no-lazy')
  const script = new Script(code, { filename })
  // The cache records the flags, and is taken only by a process with the same ones.
  setFlagsFromString('--lazy')
  return script.createCachedData()
}

function launcher(program: string): string {
  return `#!/usr/bin/env node
// Made by waybill build.
const require = process.getBuiltinModule('node:module').createRequire(import.meta.url)
${program}
await program(require, import.meta, import.meta.filename, import.meta.dirname, () => require(stem + '.cjs'))
`
}

/** Another version of Node turns the bytecode down, and compiles the code as usual. */
function fromParts(stem: string): string {
  return `const { existsSync, readFileSync } = require('node:fs')
const { Script } = require('node:vm')
const stem = require('node:path').join(import.meta.dirname, ${JSON.stringify(stem)})
if (!existsSync(stem + '.js')) {
  console.error(stem + '.js is missing. Copy the .parts folder together with this file.')
  process.exit(3)
}
const cachedData = existsSync(stem + '.cache') ? readFileSync(stem + '.cache') : undefined
const program = new Script(readFileSync(stem + '.js').toString(), { filename: stem + '.js', cachedData }).runInThisContext()`
}

async function removeOtherParts(folder: string, stem: string): Promise<void> {
  for (const name of existsSync(folder) ? await readdir(folder) : []) {
    if (/^program-\w{12}\.(js|cjs|cache)$/.test(name) && !name.startsWith(stem)) await rm(join(folder, name))
  }
}
