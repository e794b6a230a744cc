import { setTimeout as delay } from 'node:timers/promises'
import { inspect } from 'node:util'
import type { JsonObject } from '../../json/value.ts'
import type { Publisher } from '../../output/envelope.ts'
import type { Versions } from '../../output/pins.ts'
import { unpinned } from '../../output/service.ts'
import { failureOf, WaybillError } from '../../protocol/failure.ts'
import type { Failure, Warning } from '../../protocol/outcome.ts'
import { BatchWriter } from './batch-writer.ts'
import { type OutputFlags, type OutputOptions, outputOptions } from './output-options.ts'
import { printFailure } from './print.ts'
import { type CliProcess, claimStdout } from './process.ts'
import { escapeText } from './text/escape.ts'

export interface Program extends Publisher {
  /** How `--format` is spelt, in a program that is not ours. Such a program has no built-in commands either. */
  adaptedFormatFlag?: string
  close?(): void | Promise<void>
}

/** One run of a program. What is learnt on the way is kept here, so that a failure at any point takes the right form. */
export interface Run {
  readonly program: Program
  readonly process: CliProcess
  readonly stdout: BatchWriter
  readonly signal: AbortSignal
  readonly startedAt: number
  readonly warnings: Warning[]
  /** What any error of this run carries. */
  readonly metadata: JsonObject
  flags: OutputFlags
  versions: Versions
  /** The remediation of a usage error. */
  helpCommand?: string
  handlesSignal?: boolean
  interruptedWith?: number
  abort(): void
  options(): OutputOptions
}

/** How long an interrupted run waits for its reader to take the rest of a record. */
const lastWordsMs = 250

export function startRun(program: Program, process: CliProcess): Run {
  const controller = new AbortController()
  const run: Run = {
    program,
    process,
    stdout: new BatchWriter(claimStdout(process), (cause) => controller.abort(cause)),
    signal: controller.signal,
    startedAt: performance.now(),
    warnings: [],
    metadata: {},
    flags: {},
    versions: unpinned,
    abort: () => controller.abort(),
    options: () => outputOptions(run.flags, process.stdout.isTTY === true),
  }
  return run
}

/** Does some work with stdout claimed, and turns every way that it can end into output and an exit code. */
export async function supervise(
  program: Program,
  process: CliProcess,
  work: (run: Run) => Promise<number>,
): Promise<number> {
  const run = startRun(program, process)
  const { abort } = run
  const interrupt = (code: number) => async (): Promise<void> => {
    const waits = run.handlesSignal && run.interruptedWith === undefined
    run.interruptedWith = code
    abort()
    if (waits) return
    await Promise.race([run.stdout.flush(), delay(lastWordsMs)])
    process.exit(code)
  }
  const crash = async (thrown: unknown): Promise<void> => {
    abort()
    process.exit(await finish(run, await printFailure(run, failureFor(run, thrown))))
  }
  const listeners = [
    ['SIGINT', interrupt(130)],
    ['SIGTERM', interrupt(143)],
    ['uncaughtException', crash],
  ] as const
  for (const [event, listener] of listeners) process.on(event, listener)

  const ended = await work(run).catch((thrown) =>
    isAbort(run, thrown) ? 0 : printFailure(run, failureFor(run, thrown)),
  )
  const finished = await finish(run, ended)
  const code = run.interruptedWith ?? finished
  for (const [event, listener] of listeners) process.off(event, listener)
  process.exitCode = code
  return code
}

/** A reader that has gone away is no failure, but output that could not be written for any other reason is. */
async function finish(run: Run, code: number): Promise<number> {
  await run.stdout.flush()
  try {
    await run.program.close?.()
  } catch (fault) {
    report(run, fault)
  }
  const { fault } = run.stdout
  if (!fault || fault.code === 'EPIPE') return code
  run.process.stderr.write(`error: The output could not be written (${fault.message}).\n`)
  return code || 3
}

function isAbort({ signal }: Run, thrown: unknown): boolean {
  return signal.aborted && (thrown === signal.reason || (thrown as Error | undefined)?.name === 'AbortError')
}

export function failureFor(run: Run, thrown: unknown): Failure {
  const failed = failureOf(run.program.name, thrown, (fault) => report(run, fault))
  const advised = thrown instanceof WaybillError && thrown.detail.remediation?.length
  if (run.helpCommand && !advised && (failed.error.code === 'usage' || run.program.adaptedFormatFlag)) {
    failed.error.remediation = [{ command: run.helpCommand, description: 'See how it is used.' }]
  }
  return failed
}

/** Shows the operator the cause of a fault that is masked in the output. */
export function report({ process }: Pick<Run, 'process'>, fault: unknown): void {
  process.stderr.write(`${escapeText(inspect(fault))}\n`)
}
