import { isObject, type JsonObject } from '../../json/value.ts'
import { quoted } from '../../protocol/refusal.ts'
import { type Ending, type SpawnOptions, start } from './child.ts'
import { type Flaw, flawsOf, isError, type Rule, rules } from './departures.ts'
import { isFull } from './envelope.ts'
import { defaultMaxLength, type Piece, piecesOf } from './pieces.ts'
import { errorPieceIn, tooLargeOr } from './records.ts'

/** One way in which a run departs from a specification. */
export interface Departure extends Flaw {
  specification: 'jp' | 'dont' | 'both'
  /** Where it was first seen. The line is null if it is about the run as a whole. */
  channel: 'stdout' | 'stderr'
  line: number | null
  count: number
}

export interface LintReport {
  exitCode: number | null
  signal: string | null
  /** The JSON objects that were checked. */
  records: number
  departures: Departure[]
}

/** Runs a command exactly once, exactly as given, and checks what it writes. Throws `ReadFailure` if it cannot. */
export async function lintCommand(command: readonly string[], options: SpawnOptions = {}): Promise<LintReport> {
  const child = await start(command, options)
  try {
    const run = new Run(command)
    for await (const pieces of piecesOf(child.stdout, defaultMaxLength)) for (const piece of pieces) run.take(piece)
    const ending = await child.ended
    return run.finish(ending, await errorPieceIn(ending.stderr))
  } catch (thrown) {
    throw tooLargeOr(thrown, defaultMaxLength)
  } finally {
    child.stop()
  }
}

const mostDepartures = 200
const leanFlag = / (?:-[a-z][= ]?|--[a-z][\w-]*[= ])json(?:-pretty)?(?= |$)/i

/** What has been seen of one run. It keeps one departure for each rule and place, so a long stream costs no memory. */
class Run {
  readonly #departures = new Map<string, Departure>()
  /** The version that each address was first announced at. */
  readonly #versions = new Map<string, unknown>()
  /** The version asked for each address, and for the primary format under the empty one. */
  readonly #pins: Map<string, number>
  /** Whether the lean density was asked for, as by `-F json`. In it, a stream of no records is no output. */
  readonly #mayBeEmpty: boolean
  #pieces = 0
  #records = 0
  #hasFull = false
  #error?: JsonObject

  constructor(command: readonly string[]) {
    const pins = [...command.join(' ').matchAll(/ --format-version[= ](?:([\w.]+)=)?(\d+)(?= |$)/g)]
    this.#pins = new Map(pins.map(([, address = '', version]) => [address, Number(version)]))
    this.#mayBeEmpty = leanFlag.test(command.join(' ')) && !command.includes('--json')
  }

  take({ line, text, value }: Piece): void {
    this.#pieces++
    if (value) this.#check(value, 'stdout', line)
    else if (/^\[.*\]$/s.test(text)) this.#note('envelope-missing', 'This is a bare array, with no envelope.', line)
    else this.#note('output-stray', `This is not a JSON object: ${quoted(text)}`, line)
  }

  finish({ exitCode, signal }: Ending, onStderr: Piece | undefined): LintReport {
    if (this.#hasFull && this.#records > 1)
      this.#note('envelope-alone', `Stdout has ${this.#records} objects, not one.`)
    const pin = this.#pins.get('')
    if (pin !== undefined && this.#versions.size > 0 && ![...this.#versions.values()].includes(pin)) {
      this.#note('version-unpinned', `Version ${pin} was pinned, and no record has it.`)
    }
    const isEnvelopedRejection = this.#hasFull && this.#error && this.#pieces === 1
    if ((exitCode === 20 || exitCode === 21) && this.#pieces > 0 && !isEnvelopedRejection) {
      this.#note('pin-rejection-output', `Exit code ${exitCode} rejects a pin, which must leave stdout empty.`)
    }
    if (onStderr?.value && !this.#error) this.#check(onStderr.value, 'stderr', onStderr.line)
    if (!signal) this.#checkExit(exitCode)
    return { exitCode, signal, records: this.#records, departures: [...this.#departures.values()] }
  }

  #checkExit(exitCode: number | null): void {
    const data = isObject(this.#error?.data) ? this.#error.data : {}
    const stated = [data.exit_code, data.code].find((each) => typeof each === 'number')
    if (this.#error && (exitCode === 0 || (stated ?? exitCode) !== exitCode)) {
      const claim = stated === undefined ? 'reported an error' : `reported an error with the code ${stated}`
      this.#note('error-exit-code', `The command ${claim}, and exited with ${exitCode}.`)
    }
    if (exitCode === 0 && this.#pieces === 0 && !this.#error && !this.#mayBeEmpty) {
      this.#note('output-missing', 'The command succeeded and wrote nothing. An empty result still has its envelope.')
    }
    const isResultThatSaysNo = exitCode === 1 && this.#records > 0
    if (exitCode !== 0 && !this.#error && !isResultThatSaysNo) {
      const allowance = exitCode === 2 ? ' Only JP allows that, and only for arguments that cannot be parsed.' : ''
      this.#note('error-missing', `The command exited with ${exitCode} and gave no error record.${allowance}`)
    }
  }

  #check(value: JsonObject, channel: Departure['channel'], line: number): void {
    this.#records++
    this.#hasFull ||= isFull(value)
    for (const flaw of flawsOf(value)) this.#add(flaw, channel, line)
    if (!isError(value)) {
      this.#checkVersion(value, line)
      return
    }
    this.#error = value
    const proper = isFull(value) ? 'stdout' : 'stderr'
    if (channel === proper) return
    const flaw: Flaw = isFull(value)
      ? { rule: 'envelope-alone', pointer: '', message: 'An envelope belongs on stdout, an error too.' }
      : { rule: 'error-channel', pointer: '', message: 'The error record belongs on stderr.' }
    this.#add(flaw, channel, line)
  }

  #checkVersion({ format, version }: JsonObject, line: number): void {
    if (typeof format !== 'string' || typeof version !== 'number') return
    const [first, pin] = [this.#versions.get(format) ?? version, this.#pins.get(format) ?? version]
    if (this.#versions.size < mostDepartures) this.#versions.set(format, first)
    const announced = `${quoted(format)} is at version ${version}`
    if (first !== version) this.#note('version-unsteady', `${announced}, after ${first} in the same run.`, line)
    if (pin !== version) this.#note('version-unpinned', `${announced}, and ${pin} was pinned.`, line)
  }

  #note(rule: Rule, message: string, line: number | null = null): void {
    this.#add({ rule, pointer: '', message }, 'stdout', line)
  }

  #add(flaw: Flaw, channel: Departure['channel'], line: number | null): void {
    const key = `${flaw.rule} ${flaw.pointer}`
    const known = this.#departures.get(key)
    if (known) known.count++
    else if (this.#departures.size < mostDepartures) {
      this.#departures.set(key, { ...flaw, specification: rules[flaw.rule], channel, line, count: 1 })
    }
  }
}
