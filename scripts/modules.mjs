// Bundles the library's modules. Each file that Node loads costs start-up time, and esbuild cannot be told to merge
// the many small chunks that lazy imports make, so this uses Rolldown.
import { relative, resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'rolldown'
import manifest from '../package.json' with { type: 'json' }

const root = fileURLToPath(new URL('..', import.meta.url))

/** What a write from the command line imports, with all that these import eagerly. */
const startUp = ['entries/index.ts', 'app/cli.ts', 'app/local.ts', 'stores/sqlite/store.ts']

/** Of those modules, each layer is one file. A layer comes after the ones that it imports. */
const layers = {
  output: /^src\/(json|protocol|output)\//,
  define: /^src\/define\//,
  processor: /^src\/processor\//,
  engine: /^src\/engine\//,
  sqlite: /^src\/stores\//,
  cli: /^src\/surfaces\/cli\/(?!app\/)/,
  'app-cli': /^src\/surfaces\/cli\/app\//,
}

/** Writes what package.json's `exports` and `bin` name. Gives each file's name with the sources that it holds. */
export async function buildModules(dir) {
  const targets = [...Object.values(manifest.exports).flatMap((target) => target.default ?? []), manifest.bin.waybill]
  const names = targets.map((file) => file.match(/dist\/(.*)\.js$/)[1])
  const packages = Object.keys({
    ...manifest.dependencies,
    ...manifest.optionalDependencies,
    ...manifest.peerDependencies,
  })
  const { output } = await build({
    cwd: root,
    input: Object.fromEntries(names.map((name) => [name, `./src/${name}.ts`])),
    platform: 'node',
    external: (id) => packages.some((name) => `${id}/`.startsWith(`${name}/`)),
    plugins: [onlyOwnCode],
    output: {
      dir,
      chunkFileNames: 'parts/[name]-[hash].js',
      comments: { jsdoc: false },
      minifyInternalExports: false,
      codeSplitting: { groups: layerGroups() },
    },
  })
  return new Map(output.map(({ fileName, moduleIds }) => [fileName, moduleIds.map(sourcePath)]))
}

function layerGroups() {
  let eager
  return Object.entries(layers).map(([name, pattern]) => ({
    debugName: name,
    name(id, graph) {
      eager ??= eagerModules(graph)
      return eager.has(id) && pattern.test(sourcePath(id)) ? name : null
    },
  }))
}

function eagerModules(graph) {
  const reached = new Set(startUp.map((path) => resolve(root, 'src', path)))
  for (const id of reached) for (const next of graph.getModuleInfo(id)?.importedIds ?? []) reached.add(next)
  return reached
}

function sourcePath(id) {
  return relative(root, id).replaceAll(sep, '/')
}

const onlyOwnCode = {
  name: 'only-own-code',
  moduleParsed({ id }) {
    if (sourcePath(id).includes('node_modules/')) this.error(`${sourcePath(id)} is not among the dependencies.`)
  },
}
