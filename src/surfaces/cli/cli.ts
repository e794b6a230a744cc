import type { JsonSchema } from '../../json/schema.ts'
import { builtInFormats, type Check, type Section } from '../../output/built-in-formats.ts'
import type { Contract } from '../../output/compat/lock.ts'
import type { Publisher } from '../../output/envelope.ts'
import { type Format, registryOf } from '../../output/format.ts'
import { DefinitionError } from '../../protocol/failure.ts'
import type { Hint } from '../../protocol/outcome.ts'
import type { Schema } from '../../protocol/schema.ts'
import { builtInCommands, builtInNames } from './built-ins/commands.ts'
import type { CliCommand, Surroundings } from './command.ts'
import { signatureOf, usageOf } from './flags.ts'

export interface CliDefinition {
  /** What a user types to run it. */
  name: string
  version: string
  description?: string
  commands: readonly CliCommand[]
  /** Flags that every command takes, as the members of an object schema. */
  globals?: Schema
  /** Formats that no command lists, such as those embedded in others. */
  formats?: Iterable<Format>
  /** Codes that no command lists, as they go out, each with its meaning. */
  codes?: ReadonlyMap<string, string>
  examples?: readonly Hint[]
  /** More inputs for `schema`, by name, such as those that are sent as JSON. */
  schemas?: ReadonlyMap<string, () => JsonSchema>
  /** More checks for `doctor`. */
  doctor?(surroundings: Surroundings): readonly Check[] | Promise<readonly Check[]>
  /** More sections for `prime`. */
  prime?(surroundings: Surroundings): readonly Section[] | Promise<readonly Section[]>
  /** Frees what the commands opened. It is called once the output is written. */
  close?(): void | Promise<void>
}

export interface Cli extends Publisher, Omit<CliDefinition, 'commands' | 'formats' | 'codes' | 'examples'> {
  /** By name, the built-in ones last. */
  commands: ReadonlyMap<string, CliCommand>
  codes: ReadonlyMap<string, string>
  examples: readonly Hint[]
  /** Runs no command. */
  contract(): Contract
}

/** Checks names and addresses. It builds no schema, so its cost hardly grows with the number of commands. */
export function defineCli(definition: CliDefinition): Cli {
  const { name, commands: own } = definition
  const commands = new Map<string, CliCommand>()
  for (const command of own) {
    checkCommand(command, commands)
    commands.set(command.name, command)
  }
  const cli: Cli = {
    ...definition,
    commands,
    formats: registryOf([
      ...own.flatMap((each) => each.formats ?? []),
      ...(definition.formats ?? []),
      ...builtInFormats,
    ]),
    codes: new Map([...(definition.codes ?? []), ...own.flatMap((command) => codesOf(name, command))]),
    examples: [...(definition.examples ?? []), ...own.flatMap((command) => command.examples ?? [])],
    contract: () => contractOf(cli, own),
  }
  for (const command of builtInCommands(cli)) commands.set(command.name, command)
  return cli
}

function contractOf(cli: Cli, own: readonly CliCommand[]): Contract {
  const signed = own.map((command) => ({ command, signature: signatureOf(cli, command) }))
  return {
    name: cli.name,
    formats: [...cli.formats.values()].filter((format) => !builtInFormats.includes(format)),
    inputs: Object.fromEntries(signed.map(({ command, signature }) => [command.name, signature.schema])),
    commands: Object.fromEntries(signed.map(({ command, signature }) => [command.name, usageOf(command, signature)])),
    codes: [...cli.codes.keys()],
  }
}

/** A command's own codes as they go out, each with its meaning. */
export function codesOf(program: string, { errors = {} }: Pick<CliCommand, 'errors'>): [string, string][] {
  return Object.entries(errors).map(([code, meaning]) => {
    if (/^[a-z][a-z0-9]*(-[a-z0-9]+)*$/.test(code)) return [`${program}:${code}`, meaning]
    throw new DefinitionError(`"${code}" is not an error code. Write it in lower-kebab-case.`)
  })
}

function checkCommand({ name, formats = [], streams = [] }: CliCommand, taken: ReadonlyMap<string, CliCommand>): void {
  if (!/^\w[\w.:-]*( \w[\w.:-]*)*$/.test(name)) {
    throw new DefinitionError(`"${name}" is not a command name. Write words of letters, digits and dashes.`)
  }
  const [first = ''] = name.split(' ', 1)
  if (builtInNames.includes(first)) throw new DefinitionError(`"${first}" is a built-in command. Rename "${name}".`)
  if (taken.has(name)) throw new DefinitionError(`Two commands have the name "${name}". Rename one.`)
  const stray = streams.find((format) => !formats.includes(format))
  if (stray) throw new DefinitionError(`"${name}" streams "${stray.address}". Add it to the command's formats.`)
}
