// Builds the package into dist/ and schemas/ and, unless given --package, each example into examples/dist/.
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { tsImport } from 'tsx/esm/api'
import manifest from '../package.json' with { type: 'json' }
import { buildModules } from './modules.mjs'

process.chdir(fileURLToPath(new URL('..', import.meta.url)))
await writeModules()
await writeSchemas()
if (!process.argv.includes('--package')) buildExamples()
writeDeclarations()

async function writeModules() {
  const files = await buildModules('dist')
  for (const part of readdirSync('dist/parts')) if (!files.has(`parts/${part}`)) rmSync(`dist/parts/${part}`)
}

async function writeSchemas() {
  const source = (path) => tsImport(`../src/${path}`, import.meta.url)
  const { record, envelope, error } = (await source('output/envelope-schemas.ts')).envelopeSchemas()
  const { $schema } = record
  const { operationEnvelopeSchema } = await source('protocol/operation.ts')
  const { answerSchema } = await source('protocol/answer-schema.ts')
  const schemas = {
    'output-record': record,
    'output-envelope': envelope,
    error,
    'operation-envelope': { $schema, title: 'Operation envelope', ...operationEnvelopeSchema },
    answer: { $schema, title: 'Answer', ...answerSchema },
  }
  mkdirSync('schemas', { recursive: true })
  for (const [name, schema] of Object.entries(schemas)) {
    writeFileSync(`schemas/${name}.json`, `${JSON.stringify(schema, null, 2)}\n`)
  }
}

function buildExamples() {
  for (const name of readdirSync('examples')) {
    const entry = `examples/${name}/main.ts`
    if (existsSync(entry)) node(manifest.bin.waybill, 'build', entry, '--out', `examples/dist/${name}.mjs`)
  }
}

function writeDeclarations() {
  rmSync('dist/types', { recursive: true, force: true })
  node('node_modules/typescript/bin/tsc', '--project', 'tsconfig.build.json')
}

/** What it prints goes to stderr, since `npm pack` runs this script and gives its own result on stdout. */
function node(...args) {
  try {
    execFileSync(process.execPath, args, { stdio: ['ignore', 2, 2] })
  } catch {
    process.exit(1)
  }
}
