import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { Ajv2020 } from 'ajv/dist/2020.js'
import { beforeAll, describe, expect, test } from 'vitest'
import manifest from '../../package.json' with { type: 'json' }
import { root, run, temporaryFolder } from '../support/process.ts'

const work = temporaryFolder()
const tarball = join(work, `waybill-${manifest.version}.tgz`)
const repository = join(work, 'repository')

// As a user has it: with none of the checkout's programs on the PATH, and no trace of the script that runs this.
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(package|lifecycle)|npm_config_local_prefix|NODE_ENV)/.test(name),
    ),
  ),
  PATH: process.env.PATH.split(':')
    .filter((folder) => !folder.includes('node_modules'))
    .join(':'),
  npm_config_prefer_offline: 'true',
  npm_config_better_sqlite3_local_prebuilds: work,
  MAKE: 'false', // so that a compilation fails at once
}

/** Runs a program that must succeed, and gives its stdout. */
function sh(cwd, program, ...args) {
  return new Promise<string>((resolve, reject) => {
    execFile(program, args, { cwd, env }, (error, stdout) =>
      error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve(stdout),
    )
  })
}

/**
 * Compiling SQLite takes minutes, so these installs reuse the checkout's binary: the driver's install script finds it
 * as a local prebuild, in place of the one that it would download. It is named for the version that they will get.
 */
async function offerCompiledDriver() {
  const range = `better-sqlite3@${manifest.optionalDependencies['better-sqlite3']}`
  const versions = [JSON.parse(await sh(work, 'npm', 'view', range, 'version', '--json'))].flat()
  const driver = join(root, 'node_modules/better-sqlite3')
  for (const version of new Set([
    ...versions,
    JSON.parse(readFileSync(join(driver, 'package.json'), 'utf8')).version,
  ])) {
    const name = `better-sqlite3-v${version}-node-v${process.versions.modules}-${process.platform}-${process.arch}.tar.gz`
    await sh(driver, 'tar', '-czf', join(work, name), 'build/Release/better_sqlite3.node')
  }
}

/** A repository of the working tree as it is now, with nothing built. */
async function commitWorkingTree() {
  const files = await sh(root, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard')
  for (const file of files.split('\0').filter((each) => each && existsSync(join(root, each)))) {
    cpSync(join(root, file), join(repository, file))
  }
  await sh(repository, 'git', 'init', '--quiet')
  await sh(repository, 'git', 'add', '--all')
  await sh(repository, 'git', '-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-qm', 'Snapshot')
}

function newProject(name) {
  const folder = join(work, name)
  mkdirSync(folder)
  writeFileSync(join(folder, 'package.json'), '{ "private": true, "type": "module" }')
  return folder
}

beforeAll(async () => {
  await Promise.all([offerCompiledDriver(), commitWorkingTree(), sh(root, 'npm', 'pack', '--pack-destination', work)])
})

describe.each([
  { source: 'tarball', spec: tarball },
  { source: 'git', spec: `git+${pathToFileURL(repository)}` },
])('an application made by waybill init, installed from $source', ({ source, spec }) => {
  const app = join(work, `${source}-app`, 'shed')
  const program = join(app, 'dist/shed.mjs')
  const shed = async (...args) => JSON.parse(await sh(app, program, ...args, '--json')).data

  beforeAll(async () => {
    const installer = newProject(source)
    await sh(installer, 'npm', 'install', spec)
    await sh(installer, 'npx', '--no', 'waybill', 'init', app)
    rmSync(installer, { recursive: true })
    await sh(app, 'npm', 'install')
    await sh(app, 'npm', 'run', 'build')
  })

  test('has its own copy of Waybill, and asks no registry for that name', () => {
    const lock = JSON.parse(readFileSync(join(app, 'package-lock.json'), 'utf8'))
    expect(lock.packages['node_modules/waybill'].resolved).toBe(`file:vendor/waybill-${manifest.version}.tgz`)
  })

  test('type-checks, passes its tests, and has an up-to-date lock', async () => {
    await sh(app, 'npm', 'run', 'typecheck')
    expect(await sh(app, 'npm', 'test')).toMatch(/pass 4\n.*fail 0/)
    const checked = JSON.parse(await sh(app, 'npm', 'run', '--silent', 'check', '--', '--json'))
    expect(checked).toMatchObject({ data: { passed: true, changes: [] }, hints: [] })
  })

  test('takes a write by CLI, built and from its source', async () => {
    await shed('item', 'create', '--id', 'drill', '--name', 'Cordless drill')
    await sh(app, 'npm', 'start', '--', 'item', 'lend', 'drill', '--to', 'ada', '--expected-revision', '1')
    expect(await shed('item', 'show', 'drill')).toMatchObject({ revision: 2, borrower: 'ada' })
  })

  test('takes a write by HTTP', async () => {
    const { token } = await shed('token', 'create', '--person', 'ada')
    const server = spawn(program, ['serve', '--port', '0'], { cwd: app, env, stdio: ['ignore', 'ignore', 'pipe'] })
    const closed = once(server, 'close')
    try {
      const response = await fetch(`${await addressOf(server)}/commands/item.create`, {
        method: 'POST',
        headers: {
          authorization: `Bearer ${token}`,
          'content-type': 'application/json',
          'idempotency-key': 'by-http-1',
        },
        body: JSON.stringify({ command: { id: 'saw', record: { name: 'Saw' } } }),
      })
      expect(await response.json()).toMatchObject({ ok: true })
    } finally {
      server.kill()
      await closed
    }
    expect(await shed('item', 'show', 'saw')).toMatchObject({ name: 'Saw' })
  })

  test('takes a write by MCP', async () => {
    const client = new Client({ name: 'test', version: '1.0.0' })
    await client.connect(new StdioClientTransport({ command: program, args: ['mcp'], cwd: app }))
    const members = { operationId: 'by-mcp-1', id: 'ladder', record: { name: 'Ladder' } }
    const result = await client.callTool({ name: 'item_create', arguments: members }).finally(() => client.close())
    expect(result.structuredContent).toMatchObject({ ok: true })
    expect(await shed('item', 'show', 'ladder')).toMatchObject({ name: 'Ladder' })
  })

  test('has declarations that compile with only what was installed', async () => {
    const entries = Object.keys(manifest.exports).filter((path) => manifest.exports[path].types)
    const imports = entries.map((path, index) => `export * as entry${index} from 'waybill${path.slice(1)}'\n`)
    writeFileSync(join(app, 'entries.ts'), imports.join(''))
    await sh(app, 'npm', 'run', 'typecheck', '--', '--skipLibCheck', 'false')
  })
})

function addressOf(server) {
  return new Promise((resolve, reject) => {
    let said = ''
    server.stderr.on('data', (chunk) => {
      said += chunk
      const address = said.match(/http:\/\/127\.0\.0\.1:\d+(?=\D)/)
      if (address) resolve(address[0])
    })
    server.on('close', () => reject(new Error(said)))
  })
}

describe('installed without the native driver', () => {
  const project = newProject('no-driver')
  const waybill = join(project, 'node_modules/waybill', manifest.bin.waybill)

  beforeAll(async () => {
    await sh(project, 'npm', 'install', '--ignore-scripts', tarball)
    rmSync(join(project, 'node_modules/better-sqlite3'), { recursive: true })
    for (const name of ['chats', 'tasks']) {
      cpSync(join(root, 'examples', name), join(project, name), { recursive: true })
      await sh(project, 'node', waybill, 'build', `${name}/main.ts`, '--out', `${name}.mjs`)
    }
  })

  test('an output-only program runs, and fits the shipped schemas', async () => {
    const schemaOf = (name) => createRequire(join(project, 'index.js'))(`waybill/schemas/${name}.json`)
    const ajv = new Ajv2020({ strict: false })
    for (const args of [
      ['chats.mjs', 'c', 'ls'],
      [waybill, '--version'],
    ]) {
      const envelope = JSON.parse(await sh(project, 'node', ...args, '--json'))
      expect([envelope.ok, ajv.validate(schemaOf('output-envelope'), envelope)]).toEqual([true, true])
    }
    const names = readdirSync(join(project, 'node_modules/waybill/schemas')).map((file) => file.replace('.json', ''))
    expect(names).toEqual(['answer', 'error', 'operation-envelope', 'output-envelope', 'output-record'])
    for (const name of names) expect(ajv.validate(schemaOf(name), {})).toBe(false)
  })

  test('a write to SQLite says which package is missing', async () => {
    const args = ['task', 'create', '--title', 'x', '--json']
    const { code, stdout } = await run(join(project, 'tasks.mjs'), args, { cwd: project })
    expect(code).toBe(3)
    expect(JSON.parse(stdout).data).toMatchObject({
      code: 'configuration',
      message: expect.stringContaining('better-sqlite3'),
    })
  })
})

describe('the tarball', () => {
  const tool = (name, ...args) => sh(root, join(root, 'node_modules/.bin', name), ...args)

  test('passes publint', () => tool('publint', 'run', tarball, '--strict'))

  test('has types that resolve from ESM and from bundlers', () => tool('attw', tarball, '--profile', 'esm-only'))
})

describe('waybill init', () => {
  const init = (cwd, ...args) => run(join(root, manifest.bin.waybill), ['init', ...args, '--json'], { cwd })

  test('from a checkout, names the application after its folder', async () => {
    const cwd = temporaryFolder()
    const { data } = JSON.parse((await init(cwd, '2 Café Loans!')).stdout)
    expect(data.name).toBe('cafe-loans')
    const read = (file) => readFileSync(join(cwd, data.folder, file), 'utf8')
    expect(data.files.filter((file) => read(file).includes('starter-app'))).toEqual([])
    expect(read('.gitignore')).toContain('.cafe-loans/')
  })

  test('writes nothing where one of its files is there already', async () => {
    const cwd = temporaryFolder()
    writeFileSync(join(cwd, 'tsconfig.json'), 'mine')
    const { code, stdout } = await init(cwd)
    expect([code, JSON.parse(stdout).data.message]).toEqual([2, expect.stringContaining('has tsconfig.json already')])
    expect([readdirSync(cwd), readFileSync(join(cwd, 'tsconfig.json'), 'utf8')]).toEqual([['tsconfig.json'], 'mine'])
  })

  test.each([
    ['a name that is not lower-kebab-case', ['--name', 'My App'], 'usage', 'Use my-app.'],
    ['the name of a dependency', ['--name', 'waybill'], 'usage', 'Use waybill-app.'],
    ['a folder that is a file', ['file'], 'configuration', 'could not be written to'],
  ])('refuses %s', async (_, args, code, message) => {
    const cwd = temporaryFolder()
    writeFileSync(join(cwd, 'file'), '')
    const { data } = JSON.parse((await init(cwd, ...args)).stdout)
    expect([data.code, data.message, readdirSync(cwd)]).toEqual([code, expect.stringContaining(message), ['file']])
  })
})
