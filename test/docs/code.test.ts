import { spawnSync } from 'node:child_process'
import { symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { shellWith } from '../cli/shell.ts'
import { bundle, root, run, temporaryFolder } from '../support/process.ts'
import { pages } from './pages.ts'

// Each ```ts block is a module beside `app.ts`, the tasks example. It runs in an empty folder with `tasks` on the path.
// One that needs the reader's own server or database is opened with ```ts compile-only.

const modules = pages
  .flatMap(({ blocks }) => blocks.filter(({ language }) => language === 'ts'))
  .map((block) => ({ ...block, name: block.place.replace(/\W/g, '-') }))
const runnable = modules.filter(({ note }) => note !== 'compile-only')

const folder = temporaryFolder()
const write = (name: string, text: string) => writeFileSync(join(folder, name), text)
let blocks: string
let tasks: string
let shell: ReturnType<typeof shellWith>

beforeAll(async () => {
  const example = JSON.stringify(join(root, 'examples/tasks/app.ts'))
  write('app.ts', `export * from ${example}\nexport { default } from ${example}\n`)
  write('package.json', '{ "type": "module" }')
  write('tsconfig.json', JSON.stringify({ extends: join(root, 'tsconfig.json'), include: ['*.ts'] }))
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'))
  for (const { name, code } of modules) write(`${name}.ts`, code)
  const choices = runnable.map(({ name }) => `if (process.env.BLOCK === '${name}') await import('./${name}.ts')`)
  write('blocks.ts', choices.join('\n'))
  ;[blocks, tasks] = await Promise.all([bundle(join(folder, 'blocks.ts')), bundle('examples/tasks/main.ts')])
  shell = shellWith('tasks', tasks)
})

test('every block compiles, where one that misuses the API does not', () => {
  write('misuse.ts', "import app from './app.ts'\nimport { openApp } from 'waybill'\nawait openApp(app, {})\n")
  const { stdout } = spawnSync(join(root, 'node_modules/.bin/tsc'), { cwd: folder, encoding: 'utf8' })
  expect(stdout.match(/^\S.*/gm)).toEqual([expect.stringMatching(/^misuse\.ts\(3,/)])
})

test('at most one block in five is excused from running', () => {
  expect(runnable.length).toBeGreaterThanOrEqual(Math.max(1, 0.8 * modules.length))
})

test.each(runnable)('the block at $place runs', async ({ name }) => {
  const env = { BLOCK: name, PATH: `${dirname(tasks)}:${process.env.PATH}` }
  // An entry file needs a command, and any other block ignores it.
  const { code: exit, stderr } = await run(blocks, ['--help'], { cwd: temporaryFolder(), env })
  expect(exit, stderr).toBe(0)
})

describe('shell sessions', () => {
  const sessions = pages
    .map(({ path, blocks }) => ({
      path,
      steps: blocks
        .filter(({ language, code }) => language === 'console' && code.startsWith('$ tasks '))
        .flatMap(({ code }) => code.split(/^\$ /m).slice(1)),
    }))
    .filter(({ steps }) => steps.length > 0)

  /** Without what differs from run to run: ids, versions, times and the padding of tables. */
  const steady = (text: string) =>
    text
      .replace(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|[\dA-Z]{26}|[\da-f]{64}|\d{4}-\d\d-\d\dT[\d:]{8}Z/g, '…')
      .replace(/"duration_ms": ?\d+/g, '…')
      .replace(/ +/g, ' ')
      .replace(/ $/gm, '')
      .trim()

  /** In what a page shows, `…` stands for anything. */
  const patternOf = (shown: string) =>
    new RegExp(
      `^${steady(shown)
        .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
        .replace(/\s*…\s*/g, '[\\s\\S]*')}$`,
    )

  test.each(sessions)('the commands in $path print what it shows', async ({ steps }) => {
    const cwd = temporaryFolder()
    for (const step of steps) {
      const [, command, shown] = /^((?:.*\\\n)*.*)\n([\s\S]*)/.exec(step) as string[]
      const { stdout } = await shell(`exec 2>&1\n${command}`, cwd)
      expect(steady(stdout), command).toMatch(patternOf(shown))
    }
  })
})
