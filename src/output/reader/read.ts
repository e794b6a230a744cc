import type { Warning } from '../../protocol/outcome.ts'
import { type SpawnOptions, start } from './child.ts'
import { type Envelope, type ReadError, ReadFailure, readerFailure } from './envelope.ts'
import { assertDistinct, type Expected, type Received, receive } from './expected.ts'
import { defaultMaxLength } from './pieces.ts'
import { envelopesOf, type Output } from './records.ts'
import type { Source } from './source.ts'

export interface ReadOptions<E extends Expected> {
  /** The formats to type, each at the version that you parse. Any other arrives as `unknown`. */
  formats?: readonly E[]
  /** Characters in one record, at most. The default is 64 Mi. */
  maxLength?: number
}

export interface CommandOptions<E extends Expected> extends ReadOptions<E>, SpawnOptions {
  /** The flag that asks for a version, or false for a tool that has none. The default is `--format-version`. */
  pinFlag?: string | false
}

export type Reading<E extends Expected> =
  | (Received<E> & {
      ok: true
      /** The command exited with 1 and a result: a "no", such as a search with no match. */
      negative: boolean
    })
  | { ok: false; error: ReadError; warnings: Warning[] }

type Open = () => Promise<Output & { stop?(): void }>

/** Runs a command once, with no shell, and reads its one result. Ask for JSON in its arguments. */
export function readCommand<const E extends Expected = never>(
  command: readonly string[],
  options: CommandOptions<E> = {},
): Promise<Reading<E>> {
  return readOne(opener(command, options), options)
}

/** Reads the one result or error in output that was captured elsewhere. */
export function readOutput<const E extends Expected = never>(
  source: Source,
  options: ReadOptions<E> = {},
): Promise<Reading<E>> {
  return readOne(async () => ({ stdout: source }), options)
}

/** Runs a command and gives each record as it is asked for. Leaving the loop stops it. Throws `ReadFailure`. */
export function streamCommand<const E extends Expected = never>(
  command: readonly string[],
  options: CommandOptions<E> = {},
): AsyncGenerator<Received<E>> {
  return readEach(opener(command, options), options)
}

/** Gives each record of a stream as it is asked for. Throws `ReadFailure`. */
export function streamOutput<const E extends Expected = never>(
  source: Source,
  options: ReadOptions<E> = {},
): AsyncGenerator<Received<E>> {
  return readEach(async () => ({ stdout: source }), options)
}

/** Pins go before any `--`, after which they would be values. */
function opener(command: readonly string[], options: CommandOptions<Expected>): Open {
  const { formats = [], pinFlag = '--format-version' } = options
  const pins = pinFlag ? formats.map(({ address, version }) => `${pinFlag}=${address}=${version}`) : []
  const end = command.includes('--') ? command.indexOf('--') : command.length
  return () => start(command.toSpliced(end, 0, ...pins), options)
}

async function* readEach<E extends Expected>(open: Open, options: ReadOptions<E>): AsyncGenerator<Received<E>> {
  const { formats = [], maxLength = defaultMaxLength } = options
  assertDistinct(formats)
  const output = await open()
  try {
    for await (const envelope of envelopesOf(output, maxLength)) yield await receive(envelope, formats)
  } finally {
    output.stop?.()
  }
}

/** Of several records, the result is the one of an expected format: the others are by-products, such as events. */
async function readOne<E extends Expected>(open: Open, options: ReadOptions<E>): Promise<Reading<E>> {
  const { formats = [], maxLength = defaultMaxLength } = options
  assertDistinct(formats)
  let output: Awaited<ReturnType<Open>> | undefined
  try {
    output = await open()
    const [expected, others] = [new Tally(), new Tally()]
    for await (const envelope of envelopesOf(output, maxLength)) {
      const tally = formats.some(({ address }) => address === envelope.format) ? expected : others
      tally.add(envelope)
    }
    const result = (expected.count > 0 ? expected : others).only()
    const negative = (await output.ended)?.exitCode === 1
    return { ok: true, negative, ...(await receive(result, formats)) }
  } catch (thrown) {
    if (thrown instanceof ReadFailure) return { ok: false, error: thrown.error, warnings: thrown.warnings }
    throw thrown
  } finally {
    output?.stop?.()
  }
}

class Tally {
  count = 0
  #first?: Envelope

  add(envelope: Envelope): void {
    this.count++
    this.#first ??= envelope
  }

  only(): Envelope {
    if (!this.#first) throw readerFailure('output-invalid', 'The output is empty.')
    if (this.count === 1) return this.#first
    throw readerFailure('output-invalid', `The output has ${this.count} records, not one. Read it as a stream.`)
  }
}
