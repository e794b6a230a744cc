import { lstat, mkdir, rm, writeFile } from 'node:fs/promises'
import { basename, dirname, join, resolve } from 'node:path'
import { commandLine, DefinitionError, defineCliCommand, defineFormat, WaybillError } from '../entries/output.ts'
import { shape } from '../json/shapes.ts'
import { quoted } from '../protocol/refusal.ts'
import { plainSchema } from '../protocol/schema.ts'
import { commandLineFor } from '../protocol/shell.ts'

const summary = defineFormat({
  address: 'init.summary',
  version: 1,
  description: 'The application that was made.',
  schema: plainSchema<{ name: string; folder: string; files: string[] }>(() =>
    shape.object({ name: shape.string(), folder: shape.string(), files: shape.array(shape.string()) }),
  ),
})

export const init = defineCliCommand({
  name: 'init',
  description: 'Make a small working application, with its tests and scripts. No file is overwritten.',
  input: plainSchema<{ folder?: string; name?: string }>(() =>
    shape.object({
      'folder?': shape.string('Where to make it. The default is here.'),
      'name?': shape.string("Its name, in lower-kebab-case. The default comes from the folder's."),
    }),
  ),
  positional: ['folder'],
  formats: [summary],
  examples: [{ command: 'waybill init shed', description: 'Make an application in the folder shed.' }],
  async run({ input: { folder = '.', name: given }, process, result }) {
    const root = resolve(process.cwd(), folder)
    const name = given ?? nameFrom(basename(root))
    if (nameFrom(name) !== name) {
      throw new WaybillError('usage', `${quoted(name)} cannot name an application. Use ${nameFrom(name)}.`)
    }
    const { starterFiles, ownTarball, tarballPath } = await import('./starter.ts')
    const files: Map<string, string | Uint8Array> = await starterFiles(name)
    await refuseOverwriting(root, [...files.keys(), tarballPath])
    await writeAll(root, files.set(tarballPath, await ownTarball()))
    return result(summary, { name, folder, files: [...files.keys()].sort() })
  },
  text: ({ data: { name, folder } }) => [
    { line: ['Made ', { text: name, tone: 'strong' }, '. Next:'] },
    '',
    ...[
      ...(folder === '.' ? [] : [commandLineFor(['cd'], folder)]),
      'npm install',
      'npm run build',
      commandLine('node', `dist/${name}.mjs`, 'item', 'create', '--id', 'drill', '--name', 'Cordless drill'),
    ].map((step) => ({ line: [`  ${step}`] })),
  ],
})

/** The nearest name that suits an application. It is never that of a package which the application depends on. */
function nameFrom(text: string): string {
  const plain = text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase()
  const name = (plain.replace(/^[^a-z]+/, '').match(/[a-z0-9]+/g) ?? ['app']).join('-')
  return ['waybill', 'zod', 'tsx', 'typescript'].includes(name) ? `${name}-app` : name
}

async function refuseOverwriting(root: string, paths: string[]): Promise<void> {
  const found = await Promise.all(paths.map((path) => lstat(join(root, path)).catch(() => undefined)))
  const taken = paths.filter((_, index) => found[index])
  if (taken.length === 0) return
  throw new WaybillError('usage', `${root} has ${taken.join(', ')} already. Nothing was written.`, {
    remediation: [
      { command: 'waybill init --help', description: 'See the arguments.' },
      { command: commandLine('waybill', 'init', join(root, 'new-app')), description: 'Use a new folder.' },
    ],
  })
}

/** Writes every file or none. */
async function writeAll(root: string, files: Map<string, string | Uint8Array>): Promise<void> {
  const written: string[] = []
  try {
    for (const [path, contents] of files) {
      await mkdir(dirname(join(root, path)), { recursive: true })
      await writeFile(join(root, path), contents, { flag: 'wx' })
      written.push(join(root, path))
    }
  } catch (cause) {
    await Promise.all(written.map((path) => rm(path)))
    throw new DefinitionError(`${root} could not be written to (${(cause as NodeJS.ErrnoException).code}).`, { cause })
  }
}
