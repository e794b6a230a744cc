import { beforeAll, expect, test } from 'vitest'
import tasks from '../../examples/tasks/app.ts'
import { userOfApp } from './shell.ts'

const { text, data } = userOfApp(tasks)
const create = 'task create --id a --title Old --offset 1 --operation-id operation-1 --person ada'
const hostile = '\u001b[2Jx\nApplied\u202e'
let first = ''
beforeAll(async () => {
  first = (await text(create)).stdout
})

test('a write and its replay each say so in a line', async () => {
  expect(first).toBe('Applied task.create: a at revision 1.\n  operation operation-1\n')
  expect((await text(create)).stdout).toMatch(
    /^Already applied task.create: a at revision 1. Nothing was written again./,
  )
})

test('a dry run is a diff of the fields that change, coloured only on a terminal that wants it', async () => {
  const line = 'task update a@1 --title New --clear offset --dry-run'
  expect((await text(line)).stdout.split('\n')).toEqual([
    'Dry run: it would change 1 record. Nothing was written.',
    '~ tasks/a  updated, revision 2',
    '    - title: "Old"',
    '    + title: "New"',
    '    - offset: 1',
    '',
  ])
  expect((await text(line, { columns: 80 })).stdout).toContain(
    '\u001b[31m    - title: "Old"\u001b[0m\n\u001b[32m    + title: "New"',
  )
  expect((await text(line, { columns: 80, env: { NO_COLOR: '1' } })).stdout).not.toContain('\u001b')
})

test('a refusal shows its member, its fix and its operation', async () => {
  const { stdout, stderr } = await text('task update a@1 --set titel=x --operation-id operation-2')
  expect([stdout, ...stderr.split('\n').slice(1, 4)]).toEqual([
    '',
    '  at /patch/titel',
    '  fix: rename /patch/titel to /patch/title',
    '  operation operation-2',
  ])
})

test('a table fits the terminal', async () => {
  await data(['task', 'create', '--title', 'A long title '.repeat(20)])
  const { stdout } = await text('task list', { columns: 60, env: { NO_COLOR: '1' } })
  expect(Math.max(...stdout.split('\n').map((line) => line.length))).toBeLessThanOrEqual(60)
  expect(stdout).toContain('A long')
})

test("no view lets a writer's text drive the terminal or start a line", async () => {
  const flags = ['--title', hostile, '--intent', hostile, '--agent', 'bot\u202e']
  await data(['task', 'create', '--id', 'h', ...flags])
  const { proposal } = await data(['task', 'create', ...flags, '--propose'])
  for (const line of [
    'task list',
    'task show h',
    'log',
    'history tasks h',
    'export tasks',
    'proposal list',
    `proposal show ${proposal.id}`,
  ]) {
    const { stdout } = await text(line)
    expect(stdout, line).toContain('\\u001b[2J')
    expect(
      ['\u001b', '\u202e', '\nApplied'].filter((part) => stdout.includes(part)),
      line,
    ).toEqual([])
  }
})
