import { type ChildProcess, fork } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { setTimeout as pause } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { bundle } from '../../src/tool/bundle.ts'
import { writeExecutable } from '../../src/tool/executable.ts'

export const root = fileURLToPath(new URL('../..', import.meta.url))

/** Builds the host from the present source, so that it starts again quickly. The folder must be in the repository. */
export async function buildHost(folder: string) {
  const file = join(folder, 'host.mjs')
  await writeExecutable(file, await bundle({ entry: 'test/torture/host.ts', cwd: root, external: [] }))
  return file
}

/** A host that can be killed, started again and paused. */
export class HostProcess {
  /** Absent while it is down, so that nothing is sent to a port that it no longer holds. */
  url: string | undefined
  readonly #command: string[]
  readonly #onCrash: (error: Error) => void
  #child: ChildProcess | undefined
  readonly #atExit = () => this.#child?.kill('SIGKILL')

  constructor(command: string[], onCrash: (error: Error) => void) {
    this.#command = command
    this.#onCrash = onCrash
  }

  async start() {
    const [program, ...args] = this.#command
    const child = fork(program, args, { execArgv: [], stdio: ['ignore', 'ignore', 'pipe', 'ipc'] })
    this.#child = child
    process.on('exit', this.#atExit)
    let said = ''
    child.stderr?.on('data', (chunk) => {
      said = (said + chunk).slice(-2000)
    })
    await new Promise<void>((resolve) => {
      child.once('message', (url) => {
        if (this.#child === child) this.url = String(url)
        resolve()
      })
      child.once('close', (code, signal) => {
        if (this.#child === child) this.#onCrash(new Error(`A host ended by itself, with ${signal ?? code}. ${said}`))
        resolve()
      })
    })
  }

  async kill() {
    const child = this.#child
    this.#child = undefined
    this.url = undefined
    process.off('exit', this.#atExit)
    if (child?.kill('SIGKILL')) await once(child, 'exit')
  }

  async pause(ms: number) {
    this.#child?.kill('SIGSTOP')
    await pause(ms)
    this.#child?.kill('SIGCONT')
  }
}
