import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'

/** The path of a file in the repository. */
export const pathOf = (file) => fileURLToPath(new URL(`../../${file}`, import.meta.url))

const running = new Set()
process.on('exit', () => {
  for (const child of running) child.kill('SIGKILL')
})

/** Starts the Node programs of one side, and keeps the greatest peak memory of those that were weighed. */
export class Programs {
  megabytes

  constructor({ folder, profiles }) {
    this.folder = folder
    this.flags = profiles ? ['--cpu-prof', `--cpu-prof-dir=${profiles}`] : []
  }

  /** Weighing preloads a file, so a program whose start is timed is weighed only in its warm-up. */
  start(args, { stdio = ['ignore', 'pipe', 'inherit'], weigh = true } = {}) {
    const preload = weigh ? ['--require', pathOf('bench/harness/peak-memory.cjs')] : []
    const child = spawn(process.execPath, [...this.flags, ...preload, ...args], {
      cwd: this.folder,
      env: weigh ? { ...process.env, BENCH_MEMORY_FD: '3' } : process.env,
      stdio: weigh ? [...stdio, 'pipe'] : stdio,
    })
    running.add(child)
    const ended = Promise.all([once(child, 'exit'), weigh && text(child.stdio[3])]).then(([[code], peak]) => {
      running.delete(child)
      if (peak) this.megabytes = Math.max(this.megabytes ?? 0, Number(peak))
      return code
    })
    return { child, ended }
  }

  /** Runs a program that must succeed, and gives its output. */
  async run(args, options) {
    const { child, ended } = this.start(args, options)
    const [code, output] = await Promise.all([ended, child.stdout && text(child.stdout)])
    assert.equal(code, 0, `${args.join(' ')} exited with ${code}. ${output ?? ''}`)
    return output
  }
}
