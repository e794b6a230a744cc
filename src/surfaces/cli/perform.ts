import { Writable } from 'node:stream'
import { type JsonObject, member } from '../../json/value.ts'
import { emptyFormat } from '../../output/built-in-formats.ts'
import { failure } from '../../protocol/failure.ts'
import type { Hint } from '../../protocol/outcome.ts'
import type { CliCommand, CliContext } from './command.ts'
import { type Declaration, preflight } from './preflight.ts'
import { printFailure, printSuccess, printWarnings } from './print.ts'
import { type RecordWriter, recordWriters, writeAll } from './records.ts'
import type { Run } from './supervise.ts'

export interface Invocation {
  input: JsonObject
  globals?: JsonObject
  piped?: boolean
}

/** Checks the pins, runs a command whose arguments have been read, prints what it gives, and gives the exit code. */
export async function perform(run: Run, command: CliCommand, invocation: Invocation): Promise<number> {
  const declared = preflight(run, command, invocation)
  const writerFor = await recordWriters(run, command, declared, invocation.input)
  const hints: Hint[] = []
  if (declared.streams.length > 0 && run.options().mode !== 'envelope') await printWarnings(run)

  run.handlesSignal = command.handlesSignal
  const outcome = await command.run(contextFor(run, command, invocation, writerFor, hints))
  run.warnings.push(...(outcome?.warnings ?? []))
  if (outcome && !outcome.ok) return printFailure(run, outcome, command.errorText?.(outcome.error))

  if (outcome && 'stream' in outcome && outcome.stream) await writeAll(outcome.stream, writerFor(outcome.format))
  else if (outcome) {
    checkResult(command, declared, outcome.format)
    const success = { ...outcome, data: outcome.data, stream: undefined, hints: [...(outcome.hints ?? []), ...hints] }
    await printSuccess(run, success, command, invocation.input)
    return outcome.negative ? 1 : 0
  }
  await endWithoutResult(run, command, declared, hints)
  return outcome?.negative ? 1 : 0
}

function checkResult({ name }: CliCommand, { formats }: Declaration, address: string): void {
  if (formats.some((format) => format.address === address)) return
  throw new Error(`"${name}" gave "${address}", which this invocation does not declare.`)
}

async function endWithoutResult(run: Run, command: CliCommand, declared: Declaration, hints: Hint[]): Promise<void> {
  const [primary] = declared.formats
  if (primary && !declared.streams.includes(primary) && !run.signal.aborted) {
    throw new Error(`"${command.name}" declares "${primary.address}" and gave no result. Give an empty one.`)
  }
  if (run.options().mode !== 'envelope') return printWarnings(run)
  if (!primary) await printSuccess(run, { ok: true, format: emptyFormat.address, data: {}, hints }, command, {})
}

function contextFor(
  run: Run,
  command: CliCommand,
  { input, globals = {}, piped = false }: Invocation,
  writerFor: (address: string) => RecordWriter,
  hints: Hint[],
): CliContext {
  const { program, process, signal } = run
  return {
    input,
    globals,
    piped,
    process,
    signal,
    mode: run.options().mode,
    result: ({ address }, data, detail) => ({ ...detail, ok: true, format: address, data }),
    stream: ({ address }, stream) => ({ ok: true, format: address, stream }),
    emit: ({ address }, data) => writerFor(address)(data),
    fail(code, message, detail) {
      const meaning = member(command.errors ?? {}, code)
      if (meaning === undefined) throw new Error(`"${command.name}" failed with "${code}", which it does not declare.`)
      return failure(program.name, `${program.name}:${code}`, message ?? meaning, detail)
    },
    warn: (warning) => void run.warnings.push(warning),
    hint: (hint) => void hints.push(hint),
    annotate: (metadata) => void Object.assign(run.metadata, metadata),
    rawOutput: () => new Writable({ write: (chunk, _, done) => void run.stdout.send(chunk).then(() => done()) }),
  }
}
