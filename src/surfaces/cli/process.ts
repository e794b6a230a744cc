import type { Readable, Writable } from 'node:stream'

export type OutputStream = Writable & { isTTY?: boolean; columns?: number }

type ProcessEvent = 'SIGINT' | 'SIGTERM' | 'uncaughtException'

/** The part of Node's `process` that a CLI uses. */
export interface CliProcess {
  argv: readonly string[]
  env: Readonly<Record<string, string | undefined>>
  /** Touched only for `-`, so an open and silent stdin holds nothing up. */
  readonly stdin: Readable & { isTTY?: boolean }
  stdout: OutputStream
  stderr: OutputStream
  exitCode?: number | string | null | undefined
  cwd(): string
  exit(code: number): void
  on(event: ProcessEvent, listener: (cause: unknown) => void): unknown
  off(event: ProcessEvent, listener: (cause: unknown) => void): unknown
}

export type Write = (chunk: string | Uint8Array, done: (error?: Error | null) => void) => void

const claimed = new WeakMap<OutputStream, Write>()

/** Gives the only way to stdout. From here on any other write to it, `console.log` included, goes to stderr. */
export function claimStdout({ stdout, stderr }: CliProcess): Write {
  let write = claimed.get(stdout)
  if (write) return write
  write = stdout.write.bind(stdout)
  claimed.set(stdout, write)
  stdout.write = ((...given: Parameters<Writable['write']>) => {
    stderr.write(...given)
    // A stray writer that was told to wait would listen for `drain` on the wrong stream.
    return true
  }) as Writable['write']
  // A failed write is handled where it was made; unheard, the event would end the process with a stack trace.
  for (const stream of [stdout, stderr]) stream.on('error', () => {})
  return write
}
