import { execFile } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { type App, runApp } from 'waybill'
import { onStreams, type Setting } from '../output/in-process.ts'
import { run, temporaryFolder } from '../support/process.ts'

type Runner = (args: string[], setting: Setting) => Promise<{ code: number | null; stdout: string; stderr: string }>

/** A line is split at its spaces. Words that hold one go in an array. */
function userOf(runner: Runner) {
  const folder = temporaryFolder()
  const text = (line: string | string[], setting: Setting = {}) =>
    runner(typeof line === 'string' ? line.split(' ') : line, { cwd: folder, ...setting })
  const json = async (line: string | string[], setting?: Setting) => {
    const { code, stdout, stderr } = await text(
      ['--json', ...(typeof line === 'string' ? line.split(' ') : line)],
      setting,
    )
    return { exit: code, stderr, ...JSON.parse(stdout) }
  }
  const data = async (line: string | string[], setting?: Setting) => (await json(line, setting)).data
  return { folder, text, json, data }
}

/** Someone in an empty folder, running a bundled program as real processes. */
export function userOfProgram(program: string) {
  return userOf((args, setting) => run(program, args, setting))
}

/** The same, on a process that is made of streams, for what needs no real one. */
export function userOfApp(app: App) {
  return userOf((args, setting) => onStreams((process) => runApp(app, process), args, setting))
}

/** Runs a line in a real shell, in which the program is on the path under its name. */
export function shellWith(name: string, program: string) {
  writeFileSync(join(dirname(program), name), `#!/bin/sh\nexec '${process.execPath}' '${program}' "$@"\n`, {
    mode: 0o755,
  })
  const env = { ...process.env, PATH: `${dirname(program)}:${process.env.PATH}` }
  return (line: string, cwd: string) =>
    new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) => {
      execFile('sh', ['-c', line], { cwd, env, maxBuffer: 2 ** 26 }, (error, stdout, stderr) =>
        resolve({ code: error?.code ?? 0, stdout, stderr }),
      )
    })
}

export function envelope(commands: object[], more: object = {}) {
  const by = { person: 'ada' }
  return JSON.stringify({
    format: 'openeik-envelope/0.1',
    operationId: 'operation-1',
    mode: 'apply',
    by,
    commands,
    ...more,
  })
}

/** JSON Lines for `import tasks`. */
export function manyTasks(count: number, description?: string) {
  const task = (index: number) => ({ id: `t${String(index).padStart(5, '0')}`, title: `Task ${index}`, description })
  return Array.from({ length: count }, (_, index) => `${JSON.stringify(task(index))}\n`).join('')
}
