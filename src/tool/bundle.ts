import { readFile } from 'node:fs/promises'
import { isBuiltin } from 'node:module'
import { resolve } from 'node:path'
import { type BuildFailure, build, type Message, type Plugin } from 'esbuild'
import { DefinitionError, WaybillError } from '../protocol/failure.ts'

export interface BundleOptions {
  entry: string
  cwd: string
  /** Packages that are found when the program runs, besides the SQLite driver. */
  external: readonly string[]
}

export interface Bundle {
  /** An async function of `require`, `import.meta`, `__filename` and `__dirname`. */
  code: string
  /** The absolute path of each file in it. */
  sources: string[]
  warnings: string[]
}

/** A program and its packages as one script. A module that is imported lazily still runs only when it is used. */
export async function bundle(options: BundleOptions): Promise<Bundle> {
  const lean = await bundleWith([englishOnly], options)
  return (await namesLocales(lean.sources)) ? bundleWith([], options) : lean
}

async function bundleWith(plugins: Plugin[], { entry, cwd, external }: BundleOptions): Promise<Bundle> {
  const { outputFiles, metafile, warnings } = await build({
    absWorkingDir: cwd,
    entryPoints: [resolve(cwd, entry)],
    bundle: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    // Comments go, since one character beyond ASCII makes the file slower to read. Names stay, for stack traces.
    minifyWhitespace: true,
    lineLimit: 160,
    define: { 'import.meta': '__waybillMeta' },
    plugins: [requiredAtRunTime(['better-sqlite3', 'pg-native', ...external]), everyModuleRuns, ...plugins],
    write: false,
    metafile: true,
    logLevel: 'silent',
  }).catch((cause: BuildFailure) => {
    const reasons = cause.errors?.slice(0, 5).map(reasonOf).join(' ') ?? cause.message
    throw new DefinitionError(`${entry} could not be bundled. ${reasons}`, { cause })
  })
  if (Object.values(metafile.outputs).some(({ exports }) => exports.length > 0)) {
    throw new WaybillError(
      'usage',
      `${entry} has exports, so it is no program. Name the file that calls runApp or runCli.`,
    )
  }
  const body = outputFiles[0]?.text.replace(/^#!/, '//')
  return {
    code: `(async function (require, __waybillMeta, __filename, __dirname) { "use strict"; {\n${body}\n}})`,
    sources: Object.keys(metafile.inputs).map((path) => resolve(cwd, path)),
    warnings: warnings.map(reasonOf),
  }
}

function reasonOf({ text, location }: Message): string {
  const advice = /"\.node" files/.test(text) ? ' Name its package with --external.' : ''
  return `${location ? `${location.file}:${location.line}: ` : ''}${text.replace(/\.$/, '')}.${advice}`
}

/** An `import` would be hoisted and load at every start. `require` loads when the importing module runs. */
function requiredAtRunTime(packages: readonly string[]): Plugin {
  const namespace = 'required'
  return {
    name: 'required-at-run-time',
    setup(build) {
      build.onResolve({ filter: /^[^./]/ }, ({ path, kind }) => {
        if (!isBuiltin(path) && !packages.some((name) => `${path}/`.startsWith(`${name}/`))) return undefined
        return kind === 'require-call' ? { path, external: true } : { path, namespace }
      })
      build.onLoad({ filter: /./, namespace }, ({ path }) => ({
        contents: `module.exports = require(${JSON.stringify(path)})`,
      }))
    },
  }
}

/**
 * Modules run as they would under Node, whatever `sideEffects` their package declares. Trusting it, esbuild skips the
 * initialiser of a re-exported module that is imported both eagerly and lazily, as Zod is.
 */
const everyModuleRuns: Plugin = {
  name: 'every-module-runs',
  setup(build) {
    build.onResolve({ filter: /./ }, async ({ path, pluginData, kind, importer, resolveDir }) => {
      if (pluginData) return undefined
      const found = await build.resolve(path, { kind, importer, resolveDir, pluginData: true })
      return found.errors.length > 0 ? undefined : { ...found, sideEffects: true }
    })
  },
}

const englishOnly: Plugin = {
  name: 'english-only',
  setup(build) {
    build.onLoad({ filter: /[\\/]zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js"',
    }))
  },
}

/** Whether a module outside Zod may want its messages in another language. */
async function namesLocales(sources: string[]): Promise<boolean> {
  const others = sources.filter((path) => !/[\\/]node_modules[\\/]zod[\\/]/.test(path))
  for (const path of others) {
    // What is required at run time is listed too, and is no file.
    if (/\blocales\b/.test(await readFile(path, 'utf8').catch(() => ''))) return true
  }
  return false
}
