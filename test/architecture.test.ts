import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { beforeAll, describe, expect, test } from 'vitest'
import { buildModules } from '../scripts/modules.mjs'
import { root, run, temporaryFolder } from './support/process.ts'

const output = ['json', 'protocol', 'output']
const engine = [...output, 'define', 'processor', 'engine']
const app = [...engine, 'stores', 'surfaces', 'client', 'app']

/** For each folder of src, those that it may import. */
const allowed = {
  json: ['json'],
  protocol: ['json', 'protocol'],
  output,
  define: [...output, 'define'],
  processor: [...output, 'define', 'processor'],
  engine,
  stores: ['json', 'protocol', 'stores'],
  surfaces: [...output, 'surfaces'],
  client: [...output, 'client'],
  app,
  testing: [...app, 'testing'],
  entries: [...app, 'testing'],
  tool: [...app, 'entries', 'tool', '..'],
}

/** A store implements the engine's ports, and the client's types are read from the definitions. */
const exceptions = [
  { from: 'stores', to: /^engine\/(store|tables\/port)\.ts$/ },
  { from: 'client', to: /^define\//, typesOnly: true },
]

const sources = readdirSync(join(root, 'src'), { recursive: true, encoding: 'utf8' }).filter((path) =>
  path.endsWith('.ts'),
)
const imports = sources.flatMap((file) => {
  const text = readFileSync(join(root, 'src', file), 'utf8')
  const found = text.matchAll(/^(?:import|export) (type )?(?:[^'=()]*? from )?'([^']+)'|\bimport\('([^']+)'\)/gm)
  return [...found].map(([, type, eager, lazy]) => {
    const name = eager ?? lazy
    return {
      file,
      typesOnly: type !== undefined,
      ...(name.startsWith('.') ? { to: join(dirname(file), name) } : { name }),
    }
  })
})
const layerOf = (path) => path.split('/')[0]

test('imports point one way', () => {
  const inward = imports.filter(({ to }) => to)
  const wrong = inward.filter(({ file, to, typesOnly }) => {
    const isExcepted = (each) => each.from === layerOf(file) && each.to.test(to) && (typesOnly || !each.typesOnly)
    return !allowed[layerOf(file)]?.includes(layerOf(to)) && !exceptions.some(isExcepted)
  })
  expect(inward.length).toBeGreaterThan(sources.length)
  expect(wrong.map(({ file, to }) => `${file} imports ${to}`)).toEqual([])
})

test('the library imports no schema library, and uses each of its dependencies', () => {
  const { dependencies, optionalDependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))
  const packages = imports.flatMap(({ name }) =>
    name?.startsWith('node:') ? [] : (name?.match(/^(@[^/]+\/)?[^/]+/)[0] ?? []),
  )
  const declared = Object.keys({ ...dependencies, ...optionalDependencies }).filter((name) => !/^@types\//.test(name))
  expect([...new Set(packages)].sort()).toEqual(declared.sort())
})

describe('each way in loads none of the code of those after it', () => {
  const dist = temporaryFolder(join(root, 'node_modules/.cache'))
  let parts: Map<string, string[]>
  beforeAll(async () => {
    parts = await buildModules(dist)
    writeFileSync(join(dist, 'package.json'), '{ "type": "module" }')
  })

  /** Runs a program on the built package, and gives the sources and the packages that Node loaded for it. */
  async function loadedBy(program, ...args) {
    const cwd = temporaryFolder()
    writeFileSync(join(dist, 'program.js'), program)
    const { code, stderr } = await run(join(dist, 'program.js'), args, {
      cwd,
      env: { NODE_V8_COVERAGE: join(cwd, 'loaded') },
    })
    expect([code, stderr]).toEqual([0, ''])
    const [report] = readdirSync(join(cwd, 'loaded'))
    const urls = JSON.parse(readFileSync(join(cwd, 'loaded', report), 'utf8')).result.map(({ url }) => url)
    const files = urls.filter((url) => url.startsWith('file:')).map((url) => fileURLToPath(url))
    return files.flatMap((file) => parts.get(relative(dist, file)) ?? relative(root, file))
  }
  const among = (loaded, ...patterns) => loaded.filter((path) => patterns.some((pattern) => pattern.test(path)))

  const notes = `
    import * as waybill from './entries/index.js'
    import * as z from 'zod'
    const notes = waybill.defineCollection({ name: 'notes', subject: 'note', schema: z.object({ text: z.string() }) })
    const app = waybill.defineApp({ name: 'notes', version: '1.0.0', collections: [notes] })`
  const servers =
    /^src\/(surfaces\/(http|mcp|review)\/|client\/connection)|^node_modules\/(@?hono|@modelcontextprotocol|jose)\//
  const tables = /^src\/(engine\/tables\/(?!terms\.ts)|stores\/.*mapped\/)/
  const hosted = /^src\/(engine|stores)\/|^node_modules\/(better-sqlite3|pg)\//

  test('output only', async () => {
    const loaded = await loadedBy(
      `import { defineCli, runCli } from './entries/output.js'
       await runCli(defineCli({ name: 'tool', version: '1.0.0', description: 'A tool.', commands: [] }), process)`,
      'formats',
      '--json',
    )
    expect(loaded).toContain('src/surfaces/cli/run.ts')
    expect(among(loaded, /^src\/(define|processor|app|surfaces\/cli\/app)\//, /\/zod\//, hosted, servers)).toEqual([])
  })

  test('in memory', async () => {
    const loaded = await loadedBy(`${notes}
      const { answer } = await waybill.applyInMemory(app, {}, { kind: 'note.create', id: 'a', record: { text: 'A' } })
      process.exitCode = answer.ok ? 0 : 1`)
    expect(loaded).toContain('src/processor/in-memory.ts')
    expect(among(loaded, /^src\/surfaces\//, hosted, servers)).toEqual([])
  })

  test('hosted, where a write from the command line also loads no server and no other driver', async () => {
    const loaded = await loadedBy(
      `${notes}\nawait waybill.runApp(app, process)`,
      'note',
      'create',
      '--text',
      'A',
      '--json',
    )
    expect(loaded).toContain('src/stores/sqlite/store.ts')
    expect(among(loaded, tables, servers, /^src\/stores\/postgres\/|^node_modules\/(pg|commander|esbuild)\//)).toEqual(
      [],
    )
  })
})
