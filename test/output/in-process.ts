import { EventEmitter } from 'node:events'
import { Readable, Writable } from 'node:stream'
import { type Cli, runCli } from 'waybill/output'

interface Setting {
  env?: Record<string, string>
  /** Makes stdout and stderr terminals of this width. */
  columns?: number
  stdin?: string | Buffer
}

/** Runs a CLI on a process that is made of streams. */
export async function runInProcess(cli: Cli, args: string[], { env = {}, columns, stdin }: Setting = {}) {
  const written = { stdout: '', stderr: '' }
  const sink = (name: keyof typeof written) => {
    const write = (chunk: Buffer, _: unknown, done: () => void) => {
      written[name] += chunk
      done()
    }
    return Object.assign(new Writable({ write }), { isTTY: columns !== undefined, columns })
  }
  const process = Object.assign(new EventEmitter(), {
    argv: ['node', cli.name, ...args],
    env,
    stdin: Readable.from([Buffer.from(stdin ?? '')]),
    stdout: sink('stdout'),
    stderr: sink('stderr'),
    cwd: () => '.',
    exit() {},
  })
  const code = await runCli(cli, process)
  return { code, ...written }
}
