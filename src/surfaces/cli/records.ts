import type { JsonObject } from '../../json/value.ts'
import { conformerFor } from '../../output/conform.ts'
import { toRecord } from '../../output/envelope.ts'
import { type Format, servedAt } from '../../output/format.ts'
import type { CliCommand } from './command.ts'
import type { Declaration } from './preflight.ts'
import type { Run } from './supervise.ts'
import { escapeLine } from './text/escape.ts'
import { loadRenderer } from './text/style.ts'
import { type View, viewOfRecord } from './text/view.ts'

/** Writes one record. It gives a promise when the reader is behind, and throws once the run has been aborted. */
export type RecordWriter = (data: unknown) => Promise<void> | undefined

/** Turns a command's data into what goes out: in the pinned version, and with only what its schema declares. */
export function publisherOf(run: Run, command: CliCommand, format: Format): (data: unknown) => unknown {
  const { program, versions } = run
  const check = (version?: number): ((data: unknown) => unknown) =>
    command.checkOutput === false ? (data) => data : conformerFor(format, version)
  const current = check()
  if (versions.size === 0) return current
  const pinned = format.embeds ? (data: unknown) => data : check(versions.get(format.address))
  return (data) => pinned(toRecord(program, format.address, current(data), versions).data)
}

/** The bytes of a format's records in the lean density or in lines, or nothing where a person's view is due. */
export function machineEncoding(run: Run, format: Format): ((data: unknown) => string) | undefined {
  const { mode, pretty } = run.options()
  const served = servedAt(format, run.versions.get(format.address))
  const { lines, version } = served
  if (mode === 'text' && lines) return (data) => Array.from(lines(data), (line) => `${escapeLine(line)}\n`).join('')
  if (mode === 'text' && !format.alwaysJson) return undefined
  if (pretty) return (data) => `${JSON.stringify({ format: format.address, version, data }, null, 2)}\n`
  const prefix = `{"format":"${format.address}","version":${version},"data":`
  return (data) => `${prefix}${JSON.stringify(data)}}\n`
}

export function viewOf(command: CliCommand, format: Format, data: unknown, input: JsonObject): View | undefined {
  return command.text?.({ format: format.address, data }, input) ?? format.text?.(data)
}

/** Finds the writer for each stream that an invocation declares. Any other address is a fault. */
export async function recordWriters(
  run: Run,
  command: CliCommand,
  { streams }: Declaration,
  input: JsonObject,
): Promise<(address: string) => RecordWriter> {
  const writers = new Map<string, RecordWriter>()
  for (const format of streams) writers.set(format.address, await recordWriter(run, command, format, input))
  return (address) => {
    const writer = writers.get(address)
    if (!writer) throw new Error(`"${command.name}" streamed "${address}", which this invocation does not declare.`)
    return writer
  }
}

async function recordWriter(run: Run, command: CliCommand, format: Format, input: JsonObject): Promise<RecordWriter> {
  // One envelope holds the result alone, so a stream that is its by-product is left out.
  if (run.options().mode === 'envelope') return () => undefined
  const publish = publisherOf(run, command, format)
  const encode = machineEncoding(run, format) ?? (await textEncoding(run, command, format, input))
  const { stdout, signal } = run
  return (data) => {
    if (stdout.fault || (run.interruptedWith && !command.handlesSignal)) signal.throwIfAborted()
    return stdout.write(encode(publish(data)))
  }
}

async function textEncoding(
  run: Run,
  command: CliCommand,
  format: Format,
  input: JsonObject,
): Promise<(data: unknown) => string> {
  const destination = { stream: run.process.stdout, env: run.process.env, pretty: run.options().pretty }
  const render = await loadRenderer(destination, command.text ? undefined : '')
  return (data) => render(viewOf(command, format, data, input) ?? viewOfRecord(data))
}

export async function writeAll(
  records: Iterable<unknown> | AsyncIterable<unknown>,
  write: RecordWriter,
): Promise<void> {
  if (Symbol.asyncIterator in records) {
    for await (const record of records) {
      const behind = write(record)
      if (behind) await behind
    }
    return
  }
  // `for await` would spend a promise on every record.
  for (const record of records) {
    const behind = write(record)
    if (behind) await behind
  }
}
