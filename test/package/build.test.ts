import { execFileSync } from 'node:child_process'
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import { bundle, root, run, temporaryFolder } from '../support/process.ts'

let waybill: string
beforeAll(async () => {
  waybill = await bundle('src/tool/main.ts')
})

/** Builds these files into out/app.mjs, in a folder from which the checkout's packages are found. */
async function built(files, ...args) {
  const cwd = temporaryFolder(join(root, 'node_modules/.cache'))
  write(cwd, files)
  const build = async (...more) => {
    const { stdout } = await run(waybill, ['build', '--json', ...more], { cwd })
    return JSON.parse(stdout).data
  }
  const data = await build(...(args.includes('--out') ? [] : ['--out', 'out/app.mjs']), ...args)
  const parts = join(cwd, 'out/app.parts')
  const part = (ending) =>
    join(
      parts,
      readdirSync(parts).find((name) => name.endsWith(ending)),
    )
  return { cwd, data, build, parts, part, program: join(cwd, 'out/app.mjs') }
}

function write(folder, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true })
    writeFileSync(join(folder, path), text)
  }
}

test('a built application is an executable that makes a durable write, and loads no server for it', async () => {
  const { cwd, program, data } = await built(
    { 'loaded.cjs': `process.on('exit', () => console.error(process.moduleLoadList.join('\\n')))` },
    join(root, 'examples/tasks/main.ts'),
  )
  expect(data.parts).toBe('out/app.parts')
  const args = ['task', 'create', '--id', 'a', '--title', 'Café', '--store', 'store.db']
  const { code, stderr } = await run('--require', ['./loaded.cjs', program, ...args], { cwd })
  expect([code, stderr]).toEqual([0, expect.stringContaining('NativeModule crypto')])
  expect(stderr).not.toMatch(/^NativeModule (http|http2|tls|child_process)$/m)

  const shown = execFileSync(program, ['task', 'show', 'a', '--store', 'store.db', '--json'], { cwd, encoding: 'utf8' })
  expect(JSON.parse(shown).data).toMatchObject({ title: 'Café', revision: 1 })
})

test('a program keeps its top-level await, its location, and the laziness of its imports', async () => {
  const { program, data } = await built({
    'main.ts': `#!/usr/bin/env node
      const require = 'a name of its own'
      console.log(import.meta.filename, require)
      await import('./late.ts')`,
    'late.ts': `console.log('late')`,
  })
  expect([data.parts, (await run(program, [])).stdout]).toEqual([
    'out/app.parts',
    `${program} a name of its own\nlate\n`,
  ])
})

test('a program that imports a computed name is one file, which finds the module at run time', async () => {
  const { cwd, program, data } = await built({
    'main.ts': 'console.log((await import(process.argv[2])).default)',
    'plugin.mjs': `export default await 'found'`,
  })
  const { stdout, stderr } = await run(program, [join(cwd, 'plugin.mjs')])
  expect([data.parts, stdout, stderr]).toEqual([null, 'found\n', ''])
})

test('Node takes the bytecode, and the program runs as well with stale bytecode or none', async () => {
  const { cwd, program, part } = await built({
    'main.ts': `console.log('ran')`,
    'watch.cjs': `const vm = require('node:vm')
      vm.Script = class extends vm.Script { constructor(...all) { super(...all); console.log(this.cachedDataRejected) } }`,
  })
  const said = async () => (await run('--require', ['./watch.cjs', program], { cwd })).stdout
  expect(await said()).toBe('false\nran\n')
  writeFileSync(part('.cache'), readFileSync(part('.cache')).fill(0, 4, 8))
  expect(await said()).toBe('true\nran\n')
  rmSync(part('.cache'))
  expect(await said()).toBe('undefined\nran\n')
})

test('a program runs wherever it is copied with its parts, and says so if they are missing', async () => {
  const { cwd } = await built({ 'main.ts': `console.log('ran')` })
  const elsewhere = temporaryFolder()
  cpSync(join(cwd, 'out/app.mjs'), join(elsewhere, 'app.mjs'))
  expect(await run(join(elsewhere, 'app.mjs'), [])).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('.parts'),
  })
  cpSync(join(cwd, 'out'), elsewhere, { recursive: true })
  expect((await run(join(elsewhere, 'app.mjs'), [])).stdout).toBe('ran\n')
})

test("a second build replaces the first one's parts, and no other file", async () => {
  const { cwd, build, parts, program } = await built({ 'main.ts': 'console.log(1)' })
  write(cwd, { 'main.ts': 'console.log(2)', 'out/app.parts/mine.txt': '' })
  await build('--out', 'out/app.mjs')
  expect((await run(program, [])).stdout).toBe('2\n')
  expect(readdirSync(parts).map((name) => name.split('.')[1])).toEqual(['txt', 'cache', 'js'])
})

test("Zod's other languages are left out unless the program names them", async () => {
  const message = 'console.log(z.string().safeParse(1).error.issues[0].message)'
  const plain = await built({ 'main.ts': `import { z } from 'zod'; ${message}` })
  expect((await run(plain.program, [])).stdout).toContain('expected string')
  expect(readFileSync(plain.part('.js'), 'utf8')).not.toContain('erwartet')

  const german = await built({ 'main.ts': `import { z } from 'zod'; z.config(z.locales.de()); ${message}` })
  expect((await run(german.program, [])).stdout).toContain('erwartet')
})

test('a package that is imported both eagerly and lazily is ready for its first use', async () => {
  const { program } = await built({
    'main.ts': `import * as z from 'zod'; console.log(z.string().parse('eager')); await import('./late.ts')`,
    'late.ts': `import * as z from 'zod/v4'; console.log(z.string().parse('lazy'))`,
  })
  expect((await run(program, [])).stdout).toBe('eager\nlazy\n')
})

test('an external package is found when the program runs', async () => {
  const { cwd, program } = await built(
    { 'main.ts': `import it from 'native/it.js'; console.log(it)` },
    '--external=native',
  )
  write(cwd, { 'node_modules/native/it.js': `module.exports = 'installed later'` })
  expect((await run(program, [])).stdout).toBe('installed later\n')
})

test.each([
  ['no entry', {}, [], 'usage', 'There is no main.ts'],
  ['a missing entry', {}, ['gone.ts'], 'configuration', 'There is no file gone.ts'],
  ['a syntax error', { 'main.ts': '\nconst = 1' }, [], 'configuration', 'main.ts:2: '],
  ['a missing import', { 'main.ts': `import 'not-installed'` }, [], 'configuration', '"not-installed"'],
  ['a native addon', { 'main.ts': `import './a.node'`, 'a.node': '' }, [], 'configuration', '--external'],
  ['definitions in place of a program', { 'app.ts': 'export default {}' }, ['app.ts'], 'usage', 'runApp'],
  ['another ending', { 'main.ts': '' }, ['--out', 'out/app.js'], 'usage', '.mjs'],
  ['its own source as the output', { 'main.mjs': '' }, ['--out', 'main.mjs'], 'usage', "program's source"],
  ['a folder that is a file', { 'main.ts': '' }, ['--out', 'main.ts/a.mjs'], 'configuration', 'ENOTDIR'],
])('%s is refused with its cause, and nothing is written', async (_, files, args, code, cause) => {
  const { cwd, data } = await built(files, ...args)
  expect(data).toMatchObject({ code, message: expect.stringContaining(cause) })
  expect(existsSync(join(cwd, 'out'))).toBe(false)
})
