import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { bundle, root, run, temporaryFolder } from '../support/process.ts'

const waybill = await bundle('src/tool/main.ts')

const definitions = `
import { writeFileSync } from 'node:fs'
import { defineCli, defineCliCommand, defineFormat, runCli } from '${root}src/entries/output.ts'
import * as z from '${root}node_modules/zod/index.js'

const note = defineFormat({
  address: 'note.summary',
  version: 1,
  schema: z.object({ title: z.string().describe('Words.'), state: z.enum(['open', 'done']) }),
})
const name: string = 'check'
const command = defineCliCommand({
  name,
  description: 'Check a note.',
  input: z.object({ level: z.enum(['low', 'high']).optional() }),
  formats: [note],
  errors: { 'note-missing': 'No such note.' },
  run: () => writeFileSync('ran', ''),
})
const cli = defineCli({ name: 'notes', version: '1.0.0', commands: [command] })
export default cli
`

function project(source = definitions) {
  const cwd = temporaryFolder()
  const write = (file, text) => writeFileSync(join(cwd, file), text)
  write('app.ts', source)
  return {
    cwd,
    write,
    edit: (from, to) => write('app.ts', source.replace(from, to)),
    lock: () => readFileSync(join(cwd, 'waybill.lock.json'), 'utf8'),
    check: (...args) => run(waybill, ['check', ...args], { cwd }),
  }
}

const first = project()
const written = await first.check('--update')

function locked(source) {
  const made = project(source)
  made.write('waybill.lock.json', first.lock())
  return made
}

test('the first lock is written only when asked for, and is all that is written', async () => {
  const { code, stderr } = await project().check()
  expect({ code, stderr }).toMatchObject({ code: 3, stderr: expect.stringContaining('waybill check --update app.ts') })
  expect(written).toMatchObject({ code: 0, stdout: 'Wrote waybill.lock.json.\n' })
  expect(readdirSync(first.cwd)).toEqual(['app.ts', 'waybill.lock.json'])
  expect(first.lock()).toContain('\n              "state": { "type": "string", "enum": ["open", "done"] },\n')
})

test('a lock saved with a byte-order mark and CRLF, and reworded definitions, are no change', async () => {
  const { edit, write, check, lock } = project()
  const saved = `\uFEFF${first.lock().replaceAll('\n', '\r\n')}`
  write('waybill.lock.json', saved)
  edit('Words.', 'Other words.')
  expect(await check('--update')).toMatchObject({ code: 0, stdout: 'waybill.lock.json is up to date.\n' })
  expect(lock()).toBe(saved)
})

test('a renamed field fails with its address, path and remedy, and --update does not accept it', async () => {
  const { edit, check, lock } = locked()
  edit('title:', 'heading:')
  const { code, stdout } = await check('--update')
  expect(code).toBe(1)
  expect(stdout).toContain('format note.summary, version 1, at /title: The member was removed or renamed.')
  expect(stdout).toContain('make it in version 2')
  expect(lock()).toBe(first.lock())
})

test('an input enum that also takes null passes, and --update puts it in the lock', async () => {
  const { edit, check, lock } = locked()
  edit('.optional()', '.nullish()')
  expect(JSON.parse((await check('--json')).stdout)).toMatchObject({
    format: 'check.report',
    version: 1,
    data: { passed: true, updated: false, changes: [{ subject: 'input', address: 'check', breaking: false }] },
    hints: [{ command: 'waybill check --update app.ts' }],
  })
  expect(lock()).toBe(first.lock())
  expect(await check('--update')).toMatchObject({ code: 0 })
  expect(lock()).toContain('"null"')
})

test('a code or an input is broken only by naming it', async () => {
  const { write, check, lock } = locked()
  write('app.ts', definitions.replace('note-missing', 'gone').replace(", 'high'", ''))
  const [code, input] = ['--break-code=notes:note-missing', '--break-input=check']
  expect(await check('--update', input)).toMatchObject({ code: 1, stdout: expect.stringContaining(`--update ${code}`) })
  expect(await check(input, code)).toMatchObject({ code: 2 })
  expect(await check('--update', input, code, '--break-input=note.summary')).toMatchObject({ code: 2 })
  expect(lock()).toBe(first.lock())
  expect(await check('--update', input, code)).toMatchObject({ code: 0 })
  expect(JSON.parse(lock()).codes).toEqual(['notes:gone'])
})

test('a format that a command stops emitting is broken only by naming the command', async () => {
  const { write, check } = locked()
  write('app.ts', definitions.replace('formats: [note],', '').replace('commands:', 'formats: [note], commands:'))
  const words = expect.stringContaining('output check: It no longer emits note.summary.')
  expect(await check('--update')).toMatchObject({ code: 1, stdout: words })
  expect(await check('--update', '--break-input=check')).toMatchObject({ code: 0 })
})

test("another program's lock is named as such, and never overwritten", async () => {
  const { check, lock } = locked(definitions.replace("name: 'notes'", "name: 'memos'"))
  const words = expect.stringContaining('is the lock of "notes", and app.ts defines "memos"')
  expect(await check('--update')).toMatchObject({ code: 3, stderr: words })
  expect(lock()).toBe(first.lock())
})

const commander = `import { Command } from '${root}node_modules/commander/esm.mjs'
const program = new Command('notes'); program.command('list');`

test.each([
  ['runCli', `${definitions.replace('export default cli', '')} await runCli(cli, process)`],
  ['commander', `${commander} await program.parseAsync()`],
  ['commander, unawaited', `${commander} program.parseAsync()`],
  ['commander, with a catch', `${commander} program.parseAsync().catch(() => process.exit(1))`],
  ['an exit with 0', 'process.exit(0)'],
])('an entry file that runs its program (%s) is told from the definitions', async (_, source) => {
  const { code, stderr } = await locked(source).check()
  expect({ code, stderr }).toEqual({ code: 3, stderr: expect.stringContaining('not the file that runs it') })
})

test('a lock that cannot be read is named, and never overwritten', async () => {
  const { write, check, lock } = project()
  write('waybill.lock.json', '<<<<<<< HEAD')
  expect(await check('--update')).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('waybill.lock.json is not'),
  })
  expect(lock()).toBe('<<<<<<< HEAD')
})

test.each([
  ['does not parse', 'export default {', 'app.ts:1'],
  ['throws', 'throw new Error("No key.")', 'No key.'],
  ['exports something else', 'export default 1', 'defineApp'],
  ['has a wrong definition', definitions.replace('note.summary', 'Note'), 'not a format address'],
  ['has a schema that JSON cannot hold', definitions.replace('z.string()', 'z.date()'), 'JSON Schema'],
])('a module that %s is a coded error with no stack trace', async (_, source, words) => {
  const { code, stdout, stderr } = await locked(source).check('--json')
  expect({ code, stderr }).toEqual({ code: 3, stderr: '' })
  expect(JSON.parse(stdout).data).toMatchObject({ code: 'configuration', message: expect.stringContaining(words) })
})

test('a module that runs its CLI, logs and leaves a timer runs no command and spoils no output', async () => {
  const { cwd, check } = locked(`${definitions}console.log('hi'); setInterval(() => {}, 9); await runCli(cli, process)`)
  const { code, stdout } = await check('--json')
  expect({ code, ran: existsSync(join(cwd, 'ran')) }).toEqual({ code: 0, ran: false })
  expect(JSON.parse(stdout).data.passed).toBe(true)
})

test('a module finds its packages and the files beside its own, wherever the lock is', async () => {
  const { cwd, write, check } = project()
  mkdirSync(join(cwd, 'lib/node_modules/prefix'), { recursive: true })
  write('lib/node_modules/prefix/index.js', 'module.exports = require("node:path").basename(__dirname)')
  write('lib/code.txt', 'found')
  write(
    'lib/code.ts',
    `#!/usr/bin/env node
    import { readFileSync } from 'node:fs'
    import prefix from 'prefix'
    export const code: string = prefix + ':' + readFileSync(new URL('code.txt', import.meta.url))`,
  )
  write(
    'other.mts',
    `import { code } from './lib/code.js'
    export default { contract: async () => ({ name: 'x', formats: [], inputs: {}, codes: [code] }) }`,
  )
  expect(await check('other.mts', '--update', '--lock', 'lib/x.json')).toMatchObject({ code: 0 })
  expect(JSON.parse(readFileSync(join(cwd, 'lib/x.json'), 'utf8')).codes).toEqual(['prefix:found'])
})
