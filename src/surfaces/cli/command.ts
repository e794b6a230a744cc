import type { Writable } from 'node:stream'
import type { JsonSchema } from '../../json/schema.ts'
import type { JsonObject } from '../../json/value.ts'
import type { DataOf, Format } from '../../output/format.ts'
import type { FailureDetail } from '../../protocol/failure.ts'
import type { ErrorData, Failure, Hint, Success, Warning } from '../../protocol/outcome.ts'
import { plainSchema, type Schema } from '../../protocol/schema.ts'
import type { OutputMode } from './output-options.ts'
import type { CliProcess } from './process.ts'
import type { View } from './text/view.ts'

/** One record of one of a command's formats. */
export type Emitted<F extends Format> = F extends unknown ? { format: F['address']; data: DataOf<F> } : never

export type ResultDetail = Omit<Success, 'ok' | 'format' | 'data' | 'stream'> & {
  /** More data of the same format, an array or `{items}`. It is printed as one result, without being held in memory. */
  pages?: AsyncIterable<unknown>
}

/** A `Success` that stays within a command's formats. */
export type CliResult<F extends Format> = { ok: true } & ResultDetail &
  (Emitted<F> | { format: F['address']; data?: unknown; stream: Iterable<unknown> | AsyncIterable<unknown> })

/** What commands, `doctor` checks and `prime` sections are all given. */
export interface Surroundings {
  /** The values of the program's own global flags. */
  globals: JsonObject
  process: CliProcess
  /** Aborted on SIGINT and SIGTERM, and when the reader of stdout goes away. */
  signal: AbortSignal
}

export interface CliContext<Input = JsonObject, F extends Format = Format, Code extends string = string>
  extends Surroundings {
  input: Input
  mode: OutputMode
  /** Whether ids were read from stdin in place of a `-`. */
  piped: boolean
  /** The command's result. Return it. */
  result<G extends F>(format: G, data: DataOf<G>, detail?: ResultDetail): CliResult<F>
  /** Records that are read only as fast as stdout takes them. Return it. */
  stream<G extends F>(format: G, records: Iterable<DataOf<G>> | AsyncIterable<DataOf<G>>): CliResult<F>
  /** Writes one record of a stream now. Await it, and memory stays flat. */
  emit<G extends F>(format: G, data: DataOf<G>): Promise<void> | undefined
  /** One of the command's `errors`. Return it. The message defaults to the code's meaning. */
  fail(code: Code, message?: string, detail?: FailureDetail): Failure
  warn(warning: Warning): void
  hint(hint: Hint): void
  /** Adds to the `metadata` of any error that the run ends in, a crash included. */
  annotate(metadata: JsonObject): void
  /** The real stdout, for a command that has no format and speaks a protocol of its own. */
  rawOutput(): Writable
}

// biome-ignore lint/suspicious/noConfusingVoidType: a handler that only emits has no `return`
type Ending<F extends Format> = CliResult<F> | Failure | undefined | void

export interface CliCommand<Input = JsonObject, F extends Format = Format, Code extends string = string> {
  /** One or more words: `c ls`. */
  name: string
  description: string
  /** Each member is a flag (`dependsOn` is `--depends-on`). A function is called only if the command is. */
  input?: Schema<unknown, Input> | (() => Schema<unknown, Input>)
  /** The members that are given by position. The last may be an array, in which `-` reads ids from stdin. */
  positional?: readonly NoInfer<keyof Input & string>[]
  /** One-letter flags, by member. */
  short?: { readonly [Member in NoInfer<keyof Input & string>]?: string }
  /** Members that take the place of the program's global flags of the same name. */
  overrides?: readonly string[]
  /** Every format that it can emit, the primary first. */
  formats?: readonly F[]
  /** Those of `formats` that one invocation emits, the primary first. A pure function. */
  formatsFor?(input: Input, mode: OutputMode, piped: boolean): readonly NoInfer<F>[]
  /** Those of `formats` that come as a stream of records. */
  streams?: readonly NoInfer<F>[]
  /** Its own error codes, each with its meaning. They go out as `<program>:<code>`. */
  errors?: Readonly<Record<Code, string>>
  examples?: readonly Hint[]
  /** The heading that the program's help lists it under. */
  group?: string
  /** It is not for agents, so `prime` leaves it out. */
  peopleOnly?: boolean
  /** On SIGINT or SIGTERM, wait for `run` to wind down and print what it gives. A second signal ends it at once. */
  handlesSignal?: boolean
  /** False leaves its data unchecked against the formats' schemas, where something else has vouched for it. */
  checkOutput?: boolean
  /** Every argument after its name is handed over unread, as `input.args`. */
  passThrough?: boolean
  /** How a person sees a record. Giving nothing leaves it to the format. */
  text?(record: NoInfer<Emitted<F>>, input: Input): View | undefined
  /** What a person sees of an error, between its message and its remediation. */
  errorText?(error: ErrorData): View | undefined
  run(context: CliContext<Input, NoInfer<F>, NoInfer<Code>>): Ending<NoInfer<F>> | Promise<Ending<NoInfer<F>>>
}

/** Infers a command's types from its input, formats and errors. */
export function defineCliCommand<Input = Record<never, never>, F extends Format = never, Code extends string = never>(
  command: CliCommand<Input, F, Code>,
): CliCommand {
  return command as unknown as CliCommand
}

/** An input whose flags are decoded by a JSON Schema, built on first use, and whose values `run` checks itself. */
export function uncheckedInput(build: () => JsonSchema): Schema<unknown, JsonObject> {
  const standard = plainSchema<JsonObject>(build)['~standard']
  return { '~standard': { ...standard, validate: (value) => ({ value: value as JsonObject }) } }
}
