import { readFile } from 'node:fs/promises'
import { isBuiltin } from 'node:module'
import { resolve } from 'node:path'
import { type BuildFailure, type BuildOptions, type BuildResult, build, type Message, type Plugin } from 'esbuild'
import { DefinitionError, WaybillError } from '../protocol/failure.ts'

export interface BundleOptions {
  entry: string
  cwd: string
  /** Packages that are found when the program runs, besides the SQLite driver. */
  external: readonly string[]
}

export interface Bundle {
  /** An async function of `require`, `import.meta`, `__filename`, `__dirname` and a function that loads `deferred`. */
  code: string
  /** A CommonJS module of the large packages that most runs do not use. */
  deferred?: string
  /** Code that Node loads as bytecode cannot call `import()`. What is left of it names a module only at run time. */
  compilable: boolean
  /** The absolute path of each file in it. */
  sources: string[]
  warnings: string[]
}

/** A program and its packages as one script. A module that is imported lazily still runs only when it is used. */
export async function bundle(options: BundleOptions): Promise<Bundle> {
  const lean = await bundleWith([englishOnly], options)
  return (await namesLocales(lean.sources)) ? bundleWith([], options) : lean
}

async function bundleWith(plugins: Plugin[], options: BundleOptions, defers = true): Promise<Bundle> {
  const { entry, cwd } = options
  const later: string[] = []
  const program = await run(options, [...(defers ? [deferring(later)] : []), everyModuleRuns, ...plugins], {
    entryPoints: [resolve(cwd, entry)],
    format: 'esm',
    define: { 'import.meta': '__waybillMeta' },
  })
  if (Object.values(program.metafile.outputs).some(({ exports }) => exports.length > 0)) {
    throw new WaybillError(
      'usage',
      `${entry} has exports, so it is no program. Name the file that calls runApp or runCli.`,
    )
  }
  const body = program.outputFiles[0]?.text.replace(/^#!/, '//') ?? ''
  const compilable = !/(?<![\w$.])import\(/.test(body)
  if (!compilable && later.length > 0) return bundleWith(plugins, options, false)

  const contents = `module.exports = [${later.map((path) => `() => require(${JSON.stringify(path)})`).join()}]`
  const rest =
    later.length > 0
      ? await run(options, [everyModuleRuns], { stdin: { contents, resolveDir: cwd }, format: 'cjs' })
      : undefined
  return {
    code: `(async function (require, __waybillMeta, __filename, __dirname, __waybillDeferred) { "use strict"; {\n${body}\n}})`,
    deferred: rest?.outputFiles[0]?.text,
    compilable,
    sources: Object.keys(program.metafile.inputs).map((path) => resolve(cwd, path)),
    warnings: program.warnings.map(reasonOf),
  }
}

function run(
  { entry, cwd, external }: BundleOptions,
  plugins: Plugin[],
  what: BuildOptions,
): Promise<BuildResult<{ write: false; metafile: true }>> {
  return build({
    ...what,
    absWorkingDir: cwd,
    bundle: true,
    platform: 'node',
    target: 'node20',
    // Comments go, since one character beyond ASCII makes the file slower to read. Names stay, for stack traces.
    minifyWhitespace: true,
    lineLimit: 160,
    plugins: [requiredAtRunTime(['better-sqlite3', 'pg-native', ...external]), ...plugins],
    write: false,
    metafile: true,
    logLevel: 'silent',
  }).catch((cause: BuildFailure) => {
    const reasons = cause.errors?.slice(0, 5).map(reasonOf).join(' ') ?? cause.message
    throw new DefinitionError(`${entry} could not be bundled. ${reasons}`, { cause })
  })
}

/** Bytecode is loaded whole, so the packages of the servers and of PostgreSQL stay out of it. `later` gets their files. */
function deferring(later: string[]): Plugin {
  const namespace = 'deferred'
  const filter = /^(@modelcontextprotocol\/server|@hono\/node-server|@opentelemetry\/api|hono|jose|pg)(\/|$)/
  return {
    name: 'deferring',
    setup(build) {
      build.onResolve({ filter }, async ({ path, pluginData, importer, resolveDir }) => {
        if (pluginData) return undefined
        const found = await build.resolve(path, { kind: 'require-call', importer, resolveDir, pluginData: true })
        if (found.errors.length > 0) return undefined
        if (!later.includes(found.path)) later.push(found.path)
        return { path: String(later.indexOf(found.path)), namespace }
      })
      build.onLoad({ filter: /./, namespace }, ({ path }) => ({
        contents: `module.exports = __waybillDeferred()[${path}]()`,
      }))
    },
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
