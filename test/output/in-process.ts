import { EventEmitter } from 'node:events'
import { Readable, Writable } from 'node:stream'
import { type Cli, type CliProcess, runCli } from 'waybill/output'

export interface Setting {
  cwd?: string
  env?: Record<string, string>
  /** Makes stdout and stderr terminals of this width. */
  columns?: number
  stdin?: string | Buffer
}

/** Runs a CLI on a process that is made of streams. */
export function runInProcess(cli: Cli, args: string[], setting?: Setting) {
  return onStreams((process) => runCli(cli, process), args, setting)
}

export async function onStreams(
  main: (process: CliProcess) => Promise<number>,
  args: string[],
  { env = {}, columns, stdin, cwd = '.' }: Setting = {},
) {
  const written = { stdout: '', stderr: '' }
  const sink = (name: keyof typeof written) => {
    const write = (chunk: Buffer, _: unknown, done: () => void) => {
      written[name] += chunk
      done()
    }
    return Object.assign(new Writable({ write }), { isTTY: columns !== undefined, columns })
  }
  const process = Object.assign(new EventEmitter(), {
    argv: ['node', 'program', ...args],
    env,
    stdin: Readable.from([Buffer.from(stdin ?? '')]),
    stdout: sink('stdout'),
    stderr: sink('stderr'),
    cwd: () => cwd,
    exit() {},
  })
  const code = await main(process)
  return { code, ...written }
}
