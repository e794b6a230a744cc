import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { quoted } from '../../protocol/refusal.ts'
import { readerFailure } from './envelope.ts'
import type { Source } from './source.ts'

export interface SpawnOptions {
  cwd?: string
  /** The whole environment. The default is that of this process. */
  env?: Record<string, string | undefined>
  /** What the command reads. By default it finds its input empty; `inherit` gives it that of this process. */
  stdin?: { text: string | Uint8Array } | 'inherit'
  /** Stops the command with SIGTERM. */
  signal?: AbortSignal
}

export interface Ending {
  exitCode: number | null
  signal: string | null
  /** The end of what it wrote there, which is where an error is. */
  stderr: string
}

export interface Child {
  stdout: Source
  /** Settles once stdout has been read to its end. */
  ended: Promise<Ending>
  /** Stops a command whose output is no longer wanted. It does nothing to one that has ended. */
  stop(): void
}

/** Starts a command once, with no shell. Throws `ReadFailure` if it cannot. */
export async function start(command: readonly string[], options: SpawnOptions): Promise<Child> {
  const [program = '', ...args] = command
  const { cwd, env, stdin, signal } = options
  try {
    signal?.throwIfAborted()
    const child = spawn(program, args, {
      cwd,
      env,
      signal,
      stdio: [stdin === 'inherit' ? stdin : 'pipe', 'pipe', 'pipe'],
    })
    await once(child, 'spawn')
    // An abort shows in how the process ends, and a command need not read its input.
    child.on('error', () => {})
    child.stdin?.on('error', () => {}).end(typeof stdin === 'object' ? stdin.text : undefined)
    const stderr = tailOf(child.stderr as NodeJS.ReadableStream)
    return {
      stdout: child.stdout as Source,
      ended: new Promise((resolve) => {
        child.on('close', (exitCode, signal) => resolve({ exitCode, signal, stderr: stderr() }))
      }),
      stop(): void {
        child.kill()
        child.stdout?.destroy()
        child.stderr?.destroy()
      },
    }
  } catch (error) {
    throw readerFailure('command-not-started', `${quoted(program)} could not be started: ${(error as Error).message}`)
  }
}

/** Room for the error record of the largest refused operation. */
const keptBytes = 16 * 1024 * 1024

/** Drains a stream, so that its writer never blocks, and keeps about the last `keptBytes` of it. */
function tailOf(stream: NodeJS.ReadableStream): () => string {
  const chunks: Buffer[] = []
  let size = 0
  stream.on('data', (chunk: Buffer) => {
    chunks.push(chunk)
    size += chunk.length
    if (size < 2 * keptBytes) return
    chunks.splice(0, chunks.length, Buffer.from(Buffer.concat(chunks).subarray(-keptBytes)))
    size = keptBytes
  })
  return () => Buffer.concat(chunks).toString()
}
