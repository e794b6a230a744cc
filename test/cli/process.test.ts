import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { userInfo } from 'node:os'
import { join } from 'node:path'
import { text as textOf } from 'node:stream/consumers'
import { describe, expect, test } from 'vitest'
import { applyPatch } from 'waybill'
import tasksApp from '../../examples/tasks/app.ts'
import { bundle } from '../support/process.ts'
import { envelope, manyTasks, shellWith, userOfApp, userOfProgram } from './shell.ts'

const [tasks, awkward] = await Promise.all([bundle('examples/tasks/main.ts'), bundle('test/cli/awkward-main.ts')])
const shell = shellWith('tasks', tasks)
const inProcess = userOfApp(tasksApp)

/** A user of real processes. What only sets the scene or looks at it afterwards needs none. */
async function withTask() {
  const user = userOfProgram(tasks)
  const quick = (line: string, stdin?: string) => inProcess.data(line, { cwd: user.folder, stdin })
  await quick('task create --id a --title A --priority 0')
  return { ...user, quick }
}

describe('retries', () => {
  test('an update sent twice under one id is a replay, and reworded it says that the first landed', async () => {
    const { json, quick } = await withTask()
    const update = 'task update a --expected-revision 1 --title B --operation-id operation-1 --intent'
    const [first, second, reworded] = [
      await json(`${update} one`),
      await json(`${update} one`),
      await json(`${update} two`),
    ]
    expect(second).toMatchObject({
      exit: 0,
      meta: { tx: null },
      data: { results: first.data.results, operation: { repeated: true } },
    })
    expect(reworded.data.answer.refusals).toMatchObject([
      { code: 'operation-reused', data: { applied: true, sameCommands: true, differs: ['/intent'] } },
    ])
    expect(await quick('task show a')).toMatchObject({ revision: 2, priority: 0 })
    expect((await quick('log')).items[0].person).toBe(userInfo().username)
  })

  test('an id is not spent by a refusal or a dry run', async () => {
    const { json } = await withTask()
    const update = 'task update a@1 --operation-id operation-1 --priority'
    expect((await json(`${update} 9`)).data.code).toBe('schema-invalid')
    expect((await json(`${update} 3 --dry-run`)).meta.tx).toBe(null)
    expect((await json(`${update} 3`)).meta.tx).toBe(2)
  })

  test('a signal names the operation, and sending it again applies it once', async () => {
    const { folder, data } = userOfProgram(awkward)
    const child = spawn(process.execPath, [awkward, 'note', 'act', 'wait'], { cwd: folder })
    await once(child.stderr, 'data')
    child.kill('SIGTERM')
    const [stderr, [code]] = await Promise.all([textOf(child.stderr), once(child, 'close')])
    const [, id] = /Interrupted in operation ([\w-]+)/.exec(stderr) ?? []
    expect([code, (await data(`note act wait --operation-id ${id}`)).operation.repeated]).toEqual([143, true])
  })

  test.each(['throw', 'crash'])(
    'a handler’s %s is masked on stdout, shown on stderr, and names the operation',
    async (how) => {
      const { exit, stderr, data } = await userOfProgram(awkward).json(`note act ${how}`)
      expect([exit, data]).toMatchObject([
        4,
        { code: 'internal', metadata: { operation_id: expect.stringMatching(/^[\w-]{36}$/) } },
      ])
      expect(stderr).toMatch(/the secret cause|SyntaxError/)
      expect(JSON.stringify(data)).not.toMatch(/secret|SyntaxError/)
    },
  )
})

describe('guards', () => {
  test('an update needs a revision, and of two writers at one revision one wins', async () => {
    const { data } = await withTask()
    expect((await data('task update a --title B')).code).toBe('precondition-missing')
    const answers = await Promise.all(['B', 'C'].map((title) => data(`task update a@1 --title ${title}`)))
    expect(answers.map(({ code = 'ok' }) => code).sort()).toEqual(['ok', 'revision-conflict'])
  })

  test('reads and dry runs on a new store create nothing', async () => {
    const { json, folder } = userOfProgram(tasks)
    for (const line of ['task create --title A --dry-run', 'task list', 'import tasks - --dry-run', 'doctor']) {
      expect((await json(line, { stdin: manyTasks(1) })).exit, line).toBe(0)
    }
    expect((await userOfProgram(awkward).json('note act emit --dry-run', { cwd: folder })).exit).toBe(0)
    expect(readdirSync(folder)).toEqual([])
  })

  test('a dry run that is misspelt is never a write', async () => {
    const { json, folder } = userOfProgram(tasks)
    for (const flag of ['--dryrun', '--dry-run=1', '--dry-run 1', '--description --dry-run']) {
      expect((await json(`task create --title A ${flag}`)).exit, flag).toBe(2)
    }
    const stdin = envelope([{ kind: 'task.create', record: { title: 'A' } }], { dry_run: true })
    expect((await json('apply -', { stdin })).data.code).toBe('envelope-schema')
    expect(readdirSync(folder)).toEqual([])
  })

  test('twelve processes make the first write to one new file', async () => {
    const { json, folder } = userOfProgram(tasks)
    const written = await Promise.all(Array.from({ length: 12 }, (_, index) => json(`task create --title ${index}`)))
    expect(written.map(({ exit }) => exit)).toEqual(Array(12).fill(0))
    expect(await inProcess.data('task list -l', { cwd: folder })).toHaveLength(12)
  })

  test('"false" is never true, and "" is never 0', async () => {
    const { data } = await withTask()
    expect((await data('task update a@1 --pinned false')).results[0].result.pinned).toBe(false)
    expect((await data('task update a@2 --offset=')).code).toBe('schema-invalid')
  })

  test('a misspelt member is refused with a patch that mends it', async () => {
    const { data, quick } = await withTask()
    const command = { kind: 'task.update', id: 'a', expectedRevision: 1, patch: { titel: 'B' } }
    const [refusal] = (await data('apply -', { stdin: envelope([command]) })).answer.results[0].refusals
    expect(refusal).toMatchObject({ code: 'member-unknown', pointer: '/patch/titel', fix: { patch: [{ op: 'move' }] } })
    expect((await quick('apply -', envelope([applyPatch(command, refusal.fix.patch) as object]))).ok).toBe(true)
  })

  test('a rejected pin opens no store, and with -F json writes nothing to stdout', async () => {
    const { text, folder } = userOfProgram(tasks)
    writeFileSync(join(folder, 'broken.db'), 'Opening this would be store-unavailable. '.repeat(9))
    for (const [flags, code] of [
      ['--format-version 2', 21],
      ['--format-version task.summary=0 --store broken.db', 20],
    ] as const) {
      const ended = await text(`task create --title A -F json ${flags}`)
      expect([ended.code, ended.stdout, JSON.parse(ended.stderr).format]).toEqual([code, '', 'error'])
    }
    expect(readdirSync(folder)).toEqual(['broken.db'])
  })
})

describe('shells and pipes', async () => {
  const { folder, data } = userOfProgram(tasks)
  await inProcess.data('import tasks -', { cwd: folder, stdin: manyTasks(5000, 'x'.repeat(150)) })

  test("a handler's console.log goes to stderr", async () => {
    expect(await userOfProgram(awkward).json('note act log')).toMatchObject({ ok: true, stderr: 'a stray line\n' })
  })

  test('a long list gives one page, and a hint that gives the next', async () => {
    const { stdout } = await shell("tasks task list --where 'title~Task ' --store .tasks/store.db --json", folder)
    const { data, hints } = JSON.parse(stdout)
    expect([data.items.length, typeof data.next]).toEqual([50, 'string'])
    expect(JSON.parse((await shell(`${hints[0].command} --json`, folder)).stdout).data.items[0].id).toBe('t00050')
  })

  test('a slow reader gets the same bytes as a file', async () => {
    const { stdout } = await shell(
      'tasks task list --all -F json > all.json; tasks task list --all -F json | (sleep 0.7; cat)',
      folder,
    )
    expect(stdout.length).toBeGreaterThan(1e6)
    expect(stdout === readFileSync(join(folder, 'all.json'), 'utf8')).toBe(true)
  })

  test('a reader that leaves causes no stack trace, and a refusal still exits with 1', async () => {
    for (const [line, code] of [
      ['task list --all --json', 0],
      ['export tasks', 0],
      ['task show absent --json', 1],
    ]) {
      expect((await shell(`(tasks ${line}; echo $? >&2) | head -c1`, folder)).stderr, String(line)).toBe(`${code}\n`)
    }
  })

  test('ids are piped from list to show', async () => {
    const { stdout } = await shell('tasks task list -l --limit 3 | tasks task show - -F json', folder)
    expect(JSON.parse(stdout).data.items).toHaveLength(3)
  })

  test('an open and silent stdin holds nothing up', async () => {
    const child = spawn(process.execPath, [tasks, 'task', 'create', '--title', 'A'], {
      cwd: userOfProgram(tasks).folder,
    })
    expect(await once(child, 'exit')).toEqual([0, null])
  })

  test('values that look like flags stay values', async () => {
    const { text } = userOfProgram(tasks)
    expect((await text('task create --id=--json --offset -5 --title=--json')).stdout).toMatch(/^Applied/)
    expect(JSON.parse((await text('task show -F json -- --json')).stdout).data).toMatchObject({
      title: '--json',
      offset: -5,
    })
  })

  test('a byte-order mark and CRLF change nothing, and UTF-16 is named', async () => {
    const sent = JSON.stringify(JSON.parse(envelope([{ kind: 'task.create', record: { title: 'é' } }])), null, 2)
    const { data } = userOfProgram(tasks)
    await data('apply -', { stdin: sent })
    expect((await data('apply -', { stdin: `\ufeff${sent.replaceAll('\n', '\r\n')}` })).operation.repeated).toBe(true)
    expect(await data('apply -', { stdin: Buffer.from(`\ufeff${sent}`, 'utf16le') })).toMatchObject({
      code: 'json-invalid',
      message: expect.stringContaining('UTF-16'),
    })
  })

  test('an endless input is refused at the limit', async () => {
    expect(JSON.parse((await shell('yes | tasks apply - --json', folder)).stdout).data.code).toBe('too-large')
  })

  test('an unknown flag is one error envelope', async () => {
    expect(await data('task list --bogus')).toMatchObject({ code: 'usage', exit_code: 2 })
  })

  test('remediations run as written, on the same store and workspace and as the same person', async () => {
    const { folder } = userOfProgram(tasks)
    const flags = ['--store', join(folder, "it's here.db"), '--workspace', 'w', '--person', 'ada l']
    await inProcess.data(['task', 'create', '--id', 'a $(b)', '--title', 'A', ...flags])
    const stale = await inProcess.data(['task', 'delete', 'a $(b)@7', ...flags])
    const held = await inProcess.data(['task', 'delete', 'a $(b)@1', '--agent', 'bot', ...flags])
    for (const { command } of [stale.remediation[0], ...held.remediation])
      expect((await shell(command, folder)).code, command).toBe(0)
    expect((await inProcess.data(['proposal', 'list', ...flags])).items).toMatchObject([
      { person: 'ada l', status: 'open' },
    ])
    expect(existsSync(join(folder, '.tasks'))).toBe(false)
  })

  test("watch streams another process's commits until it is stopped", async () => {
    const { folder, quick } = await withTask()
    const child = spawn(process.execPath, [tasks, 'watch', '--since', '0', '-F', 'json'], { cwd: folder })
    const next = async () => JSON.parse(String((await once(child.stdout, 'data'))[0])).data.tx
    expect(await next()).toBe(1)
    expect((await Promise.all([next(), quick('task claim a')]))[0]).toBe(2)
    child.kill('SIGINT')
    expect(await once(child, 'exit')).toEqual([130, null])
  })
})
