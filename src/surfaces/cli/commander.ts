import type { JsonSchema } from '../../json/schema.ts'
import type { JsonObject } from '../../json/value.ts'
import { emptyFormat } from '../../output/built-in-formats.ts'
import type { Contract } from '../../output/compat/lock.ts'
import type { Usage } from '../../output/compat/usage.ts'
import { type Format, registryOf } from '../../output/format.ts'
import { DefinitionError, WaybillError } from '../../protocol/failure.ts'
import type { Schema } from '../../protocol/schema.ts'
import { commandLine } from '../../protocol/shell.ts'
import { readArguments } from './arguments.ts'
import { codesOf } from './cli.ts'
import type { CliCommand } from './command.ts'
import { type CommanderCommand, callOf, givenAmong, inputOf, inputSchemaOf, lineageOf } from './commander-input.ts'
import { type Flag, outputFlags, spellingsOf } from './flags.ts'
import { validated } from './input.ts'
import type { OutputFlags } from './output-options.ts'
import { perform } from './perform.ts'
import { failureJson } from './print.ts'
import type { CliProcess } from './process.ts'
import { failureFor, type Program, type Run, startRun, supervise } from './supervise.ts'

export interface AdapterOptions {
  process: CliProcess
  /** Other spellings for the output flags, such as `'-o, --output'`. `false` leaves one out. */
  flags?: { format?: string | false; json?: string | false; formatVersion?: string | false }
  /** The program's own flags that choose its old output. The default is `--json` and `--format`, where it has them. */
  legacyFlags?: readonly string[]
}

/** A command's output and its handler. Commander still declares and parses its arguments. */
export type AdaptedAction<Input, F extends Format, Code extends string> = Omit<
  CliCommand<Input, F, Code>,
  'name' | 'description' | 'input' | 'positional' | 'short' | 'examples' | 'passThrough'
> & {
  /** Checks and types what commander has parsed: its arguments and options, by name. */
  input?: Schema<unknown, Input>
  /** The command's old commander action. It runs in place of `run` when one of `legacyFlags` is given. */
  legacy?: (...args: never[]) => unknown
}

type Adapted = CliCommand & Pick<AdaptedAction<never, never, never>, 'legacy'>

export interface CommanderAdapter {
  /** Takes the place of `command.action()`. Call it once the command's options are declared. */
  action<Input = Record<string, unknown>, F extends Format = never, Code extends string = never>(
    command: CommanderCommand,
    action: AdaptedAction<Input, F, Code>,
  ): void
  /** Runs no command. */
  contract(): Contract
}

/** Gives versioned output to the commands of a commander program that opt in, and leaves the others alone. */
export function adaptCommander(
  root: CommanderCommand,
  { process, flags: spellings, legacyFlags = ['--json', '--format'] }: AdapterOptions,
): CommanderAdapter {
  const flags = spelt(spellings ?? {})
  const oldFlags = legacyFlags.filter((each) => !flags.flatMap(spellingsOf).includes(each))
  const adapted = new Map<CommanderCommand, Adapted>()
  const formats = (): Format[] => [...adapted.values()].flatMap((action) => action.formats ?? [])
  const program = (): Program => ({
    name: root.name(),
    version: root.version() ?? '0.0.0',
    formats: registryOf([...formats(), emptyFormat]),
    adaptedFormatFlag: `--${flags.find(({ member }) => member === 'format')?.name ?? 'format'}`,
  })
  const inputs = (): [string, JsonSchema][] =>
    [...adapted].map(([command, { input }]) => [nameOf(command), inputSchemaOf(command, flags, input as Schema)])
  const usages = (): [string, Usage][] =>
    [...adapted].map(([command, { formats = [], legacy }]) => [
      nameOf(command),
      { emits: formats.map(({ address }) => address), ...callOf(command, legacy ? [] : oldFlags) },
    ])
  return {
    action(command, given) {
      const action = given as unknown as Adapted
      adapted.set(command, action)
      registryOf(formats())
      codesOf(root.name(), action)
      checkClashes(command, flags, false)
      addFlags(command, flags)
      envelopeParserErrors(command, flags, () => startRun(program(), process), process)
      command.action(async (...args) => {
        checkClashes(command, flags, true)
        const oldFlag = givenAmong(oldFlags, command)
        const asksForNew = Object.values(inputOf(command, flags).output).some((value) => value !== undefined)
        if (oldFlag && action.legacy && !asksForNew) await action.legacy.apply(command, args as never[])
        else await supervise(program(), process, (run) => invoke(run, command, action, flags, oldFlag))
      })
    },
    contract: () => ({
      name: root.name(),
      formats: [...registryOf(formats()).values()],
      inputs: Object.fromEntries(inputs()),
      commands: Object.fromEntries(usages()),
      codes: [
        ...new Set([...adapted.values()].flatMap((action) => codesOf(root.name(), action).map(([code]) => code))),
      ],
    }),
  }
}

async function invoke(
  run: Run,
  command: CommanderCommand,
  action: Adapted,
  flags: readonly Flag[],
  oldFlag: string | undefined,
): Promise<number> {
  const { input: parsed, output } = inputOf(command, flags)
  run.flags = output
  run.helpCommand = helpCommandOf(command)
  if (oldFlag) throw oldFlagRefused(oldFlag, command, action, flags)
  const input = action.input ? await validated(action.input as Schema, parsed, []) : parsed
  const globals = (command.parent?.optsWithGlobals() ?? {}) as JsonObject
  return perform(run, { ...action, name: nameOf(command) }, { input, globals })
}

/** A script that asks for the old output must never be given another and an exit code of 0. */
function oldFlagRefused(
  oldFlag: string,
  command: CommanderCommand,
  { legacy }: Adapted,
  flags: readonly Flag[],
): WaybillError {
  if (legacy)
    return new WaybillError('usage', `${oldFlag} asks for the old output, and another flag for the new. Drop one.`)
  const ways = flags.flatMap(({ member, name }) => ({ json: `--${name}`, format: `--${name} json` })[member] ?? [])
  const advice = ways.length > 0 ? `For JSON, use ${ways.join(' or ')}.` : 'Drop it.'
  return new WaybillError('usage', `"${nameOf(command)}" no longer gives the output of ${oldFlag}. ${advice}`)
}

function spelt(spellings: NonNullable<AdapterOptions['flags']>): Flag[] {
  return outputFlags.flatMap((flag) => {
    const spelling = flag.member === 'help' ? false : spellings[flag.member as keyof OutputFlags]
    if (spelling === undefined) return flag
    if (spelling === false) return []
    const [, short, name] = /^(?:-([a-z]), )?--([a-z][a-z0-9-]*)$/i.exec(spelling) ?? []
    if (!name) throw new DefinitionError(`"${spelling}" is not a flag. Write "--name" or "-n, --name".`)
    return { ...flag, name, short }
  })
}

/** Commander gives a parent's option to the parent wherever it is typed, so the parents' flags clash too. */
function checkClashes(command: CommanderCommand, flags: readonly Flag[], added: boolean): void {
  const options = lineageOf(command).flatMap((each) => (added && each === command ? [] : each.options))
  for (const { name, short, member } of flags) {
    const spellings = [...spellingsOf({ name, short }), `--no-${name}`]
    const taken = spellings.find((each) => options.some((option) => option.long === each || option.short === each))
    if (!taken) continue
    const advice = `Give adaptCommander another spelling in flags.${member}, or false.`
    throw new DefinitionError(`"${nameOf(command)}" already takes ${taken}. ${advice}`)
  }
}

function addFlags(command: CommanderCommand, flags: readonly Flag[]): void {
  for (const { name, short, kind, schema } of flags) {
    const term = `${short ? `-${short}, ` : ''}--${name}${kind === 'switch' ? '' : ' <value>'}`
    const description = [schema.description, schema.enum && `(${schema.enum.join(', ')})`].filter(Boolean).join(' ')
    if (kind === 'list') command.option(term, description, (pin: string, pins: string[] = []) => [...pins, pin])
    else command.option(term, description)
  }
}

/** Commander reports every mistake in a command's arguments through its `error`, which must not return. */
function envelopeParserErrors(
  command: CommanderCommand,
  flags: readonly Flag[],
  start: () => Run,
  process: CliProcess,
): void {
  const plain = command.error.bind(command)
  command.error = (message, options) => {
    if (!options?.code?.startsWith('commander.')) return plain(message, options)
    const run = start()
    run.flags = readArguments(process.argv.slice(2), flags).values.output
    run.helpCommand = helpCommandOf(command)
    const { mode } = run.options()
    if (mode === 'text') return plain(message, { ...options, exitCode: 2 })
    const mistake = new WaybillError('usage', message.replace(/^error: /, '').replace('\n', ' '))
    const text = failureJson(run, failureFor(run, mistake))
    if (mode === 'envelope') void run.stdout.send(text)
    else process.stderr.write(text)
    process.exit(2)
    throw mistake
  }
}

function nameOf(command: CommanderCommand): string {
  const names = lineageOf(command).map((each) => each.name())
  return names.slice(1).join(' ') || command.name()
}

function helpCommandOf(command: CommanderCommand): string {
  return commandLine(...lineageOf(command).map((each) => each.name()), '--help')
}
