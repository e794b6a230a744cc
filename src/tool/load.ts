import { mkdtemp, readFile, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { dirname, extname, join, resolve, sep } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Loader, Plugin } from 'esbuild'
import { DefinitionError } from '../protocol/failure.ts'

/**
 * The default export of a JavaScript or TypeScript module. The author's own files are bundled into a temporary
 * folder, so nothing is written to the project. Throws `configuration`, with the cause in its message.
 */
export async function loadDefault(file: string, cwd: string): Promise<unknown> {
  const { build } = await import('esbuild')
  const folder = await mkdtemp(join(tmpdir(), 'waybill-'))
  const outfile = join(folder, 'definitions.mjs')
  try {
    await build({
      entryPoints: [resolve(cwd, file)],
      outfile,
      bundle: true,
      format: 'esm',
      platform: 'node',
      target: 'node20',
      // Packages are found as Node would find them.
      conditions: [],
      mainFields: ['main'],
      logLevel: 'silent',
      banner: {
        js: `import { createRequire as __waybillRequire } from 'node:module'; const require = __waybillRequire(${JSON.stringify(resolve(cwd, file))});`,
      },
      define: {
        'import.meta.url': '__waybillUrl',
        'import.meta.filename': '__waybillFile',
        'import.meta.dirname': '__waybillFolder',
        'import.meta.main': 'false',
        __filename: '__waybillFile',
        __dirname: '__waybillFolder',
      },
      plugins: [packagesInPlace, ownLocations],
    })
    const exported = (await import(pathToFileURL(outfile).href)).default
    return exported?.__esModule ? exported.default : exported
  } catch (cause) {
    throw new DefinitionError(`${file} could not be loaded. ${cause instanceof Error ? cause.message : cause}`, {
      cause,
    })
  } finally {
    await rm(folder, { recursive: true, force: true })
  }
}

/** Installed packages are imported from where they are, native ones too. */
const packagesInPlace: Plugin = {
  name: 'packages-in-place',
  setup(build) {
    build.onResolve({ filter: /^[^./]/ }, async ({ path, pluginData, kind, importer, resolveDir }) => {
      if (pluginData || kind === 'entry-point') return undefined
      const found = await build.resolve(path, { kind, importer, resolveDir, pluginData: true })
      // One that is missing may be optional, and fails only if it is used.
      if (found.errors.length > 0 || found.external) return { path, external: true }
      if (!found.path.includes(`${sep}node_modules${sep}`) || /\.[cm]?tsx?$/.test(found.path)) return undefined
      return { path: kind === 'require-call' ? found.path : pathToFileURL(found.path).href, external: true }
    })
  },
}

/** Each file goes on seeing its own location, so it finds the files that it reads. */
const ownLocations: Plugin = {
  name: 'own-locations',
  setup(build) {
    build.onLoad({ filter: /\.[cm]?[jt]sx?$/ }, async ({ path }) => {
      const [url, file, folder] = [pathToFileURL(path).href, path, dirname(path)].map((each) => JSON.stringify(each))
      const source = new TextDecoder().decode(await readFile(path)).replace(/^#!/, '//')
      return {
        contents: `const __waybillUrl = ${url}, __waybillFile = ${file}, __waybillFolder = ${folder};${source}`,
        loader: extname(path).replace(/^\.[cm]?/, '') as Loader,
      }
    })
  },
}
