import { exec } from 'node:child_process'
import { existsSync } from 'node:fs'
import { cp, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import manifest from '../../package.json' with { type: 'json' }
import starter from '../../starter/app.ts'
import { defineApp } from '../app/app.ts'
import { lockOf, lockText } from '../output/compat/lock.ts'
import { DefinitionError } from '../protocol/failure.ts'
import { lockName } from './lock-file.ts'

const home = dirname(createRequire(import.meta.url).resolve('waybill/package.json'))

/** Where a new application keeps the Waybill that made it. */
export const tarballPath = `vendor/waybill-${manifest.version}.tgz`

/** The text files of a new application, by their paths. */
export async function starterFiles(name: string): Promise<Map<string, string>> {
  const files = new Map<string, string>()
  for (const file of await readdir(join(home, 'starter'))) {
    files.set(file, (await readFile(join(home, 'starter', file), 'utf8')).replaceAll(starter.name, name))
  }
  const contract = await defineApp({ ...starter['~definition'], name }).contract()
  return files
    .set(lockName, lockText(lockOf(contract, undefined)))
    .set('package.json', jsonText(packageOf(name)))
    .set('tsconfig.json', jsonText(tsconfig))
    .set('.gitignore', `node_modules/\ndist/\n.${name}/\n`)
}

/**
 * This very Waybill as a tarball, however it was installed. A new application so depends on no registry, URL or path
 * that may be gone on the next machine.
 */
export async function ownTarball(): Promise<Uint8Array> {
  const folder = await mkdtemp(join(tmpdir(), 'waybill-'))
  try {
    for (const path of [...manifest.files, 'README.md', 'LICENSE']) {
      if (existsSync(join(home, path))) await cp(join(home, path), join(folder, path), { recursive: true })
    }
    // It is built already, and npm would run `prepare` again.
    await writeFile(join(folder, 'package.json'), jsonText({ ...manifest, scripts: undefined }))
    await promisify(exec)('npm pack --pack-destination=. --dry-run=false --loglevel=error', { cwd: folder })
    return await readFile(join(folder, `waybill-${manifest.version}.tgz`))
  } catch (cause) {
    throw new DefinitionError(`Waybill could not be packed, which needs npm. ${(cause as Error).message}`, { cause })
  } finally {
    await rm(folder, { recursive: true, force: true })
  }
}

function packageOf(name: string): object {
  const { zod, tsx, typescript, '@types/node': nodeTypes } = manifest.devDependencies
  return {
    name,
    version: starter.version,
    private: true,
    type: 'module',
    engines: manifest.engines,
    bin: { [name]: `dist/${name}.mjs` },
    scripts: {
      start: 'tsx main.ts',
      build: `waybill build main.ts --out dist/${name}.mjs`,
      test: 'tsx --test app.test.ts',
      typecheck: 'tsc',
      check: 'waybill check app.ts',
    },
    dependencies: { waybill: `file:${tarballPath}`, zod },
    devDependencies: { '@types/node': nodeTypes, tsx, typescript },
  }
}

const tsconfig = {
  compilerOptions: {
    target: 'es2023',
    module: 'nodenext',
    types: ['node'],
    strict: true,
    allowImportingTsExtensions: true,
    skipLibCheck: true,
    noEmit: true,
  },
  exclude: ['dist', 'node_modules'],
}

function jsonText(value: object): string {
  return `${JSON.stringify(value, null, 2)}\n`
}
