import { type JsonSchema, placedAt } from '../../json/schema.ts'
import { shape } from '../../json/shapes.ts'
import type { Json, JsonObject } from '../../json/value.ts'
import { flagTerm, positionalTerm, type Usage } from '../../output/compat/usage.ts'
import { jsonSchemaOf, type Schema } from '../../protocol/schema.ts'
import type { Flag } from './flags.ts'
import type { OutputFlags } from './output-options.ts'

interface CommanderOption {
  long?: string
  short?: string
  /** It must have a value, where `mandatory` means that it must be given. */
  required: boolean
  optional: boolean
  mandatory: boolean
  variadic: boolean
  argChoices?: string[]
  defaultValue?: unknown
  attributeName(): string
}

interface CommanderArgument {
  required: boolean
  variadic: boolean
  argChoices?: string[]
  name(): string
}

/** The part of commander's `Command` that the adapter uses, so that a program keeps its own copy of commander. */
export interface CommanderCommand {
  parent: CommanderCommand | null
  readonly options: readonly CommanderOption[]
  readonly registeredArguments: readonly CommanderArgument[]
  processedArgs: unknown[]
  name(): string
  version(): string | undefined
  opts(): Record<string, unknown>
  optsWithGlobals(): Record<string, unknown>
  getOptionValueSource(name: string): string | undefined
  option(term: string, description: string): unknown
  option(term: string, description: string, collect: (value: string, earlier: string[]) => string[]): unknown
  action(handler: (...args: unknown[]) => Promise<void>): unknown
  error(message: string, options?: { code?: string; exitCode?: number }): never
}

/** The program first, and the command last. */
export function lineageOf(command: CommanderCommand): CommanderCommand[] {
  return [...(command.parent ? lineageOf(command.parent) : []), command]
}

function outputFlagOf(option: CommanderOption, flags: readonly Flag[]): Flag | undefined {
  return flags.find(({ name }) => option.long === `--${name}`)
}

/** `<book-id>` is `bookId`, as `--book-id` is. */
function memberOf(argument: CommanderArgument): string {
  return argument.name().replace(/(?<=.)-(.)/g, (_, letter: string) => letter.toUpperCase())
}

/** The first of the program's own options with one of these spellings that this run has switched on. */
export function givenAmong(spellings: readonly string[], command: CommanderCommand): string | undefined {
  return spellings.find((spelling) =>
    lineageOf(command).some((each) =>
      each.options.some((option) => {
        const name = option.attributeName()
        return (
          spellingsOf(option).includes(spelling) && each.opts()[name] && each.getOptionValueSource(name) !== 'default'
        )
      }),
    ),
  )
}

/** The arguments of a command, and its own and its parents' options, but for those that it refuses. */
export function callOf(command: CommanderCommand, refused: readonly string[]): Omit<Usage, 'emits'> {
  const options = lineageOf(command).flatMap((each) => each.options)
  return {
    positionals: command.registeredArguments.map((argument) => positionalTerm(memberOf(argument), argument.variadic)),
    flags: options
      .filter((option) => !spellingsOf(option).some((spelling) => refused.includes(spelling)))
      .flatMap((option) => {
        const value = option.required ? 'required' : option.optional ? 'optional' : 'none'
        return spellingsOf(option).map((spelling) => flagTerm(spelling, value))
      }),
  }
}

function spellingsOf({ long, short }: CommanderOption): string[] {
  return [long, short].filter((spelling) => spelling !== undefined)
}

/** What commander has parsed, with the output flags set apart. */
export function inputOf(command: CommanderCommand, flags: readonly Flag[]): { input: JsonObject; output: OutputFlags } {
  const input = { ...command.opts() } as JsonObject
  const output: Record<string, unknown> = {}
  for (const option of command.options) {
    const flag = outputFlagOf(option, flags)
    if (!flag) continue
    output[flag.member] = input[option.attributeName()]
    delete input[option.attributeName()]
  }
  for (const [index, argument] of command.registeredArguments.entries()) {
    if (command.processedArgs[index] !== undefined) input[memberOf(argument)] = command.processedArgs[index] as Json
  }
  return { input, output }
}

/** What a caller may type: the arguments by name and the options by flag, narrowed by the action's schema if any. */
export function inputSchemaOf(command: CommanderCommand, flags: readonly Flag[], narrower?: Schema): JsonSchema {
  const options = command.options.filter((option) => !outputFlagOf(option, flags))
  const members = [
    ...command.registeredArguments.map((argument) => ({
      name: memberOf(argument),
      needed: argument.required,
      schema: valueSchema(argument),
    })),
    ...options.map((option) => ({
      name: option.attributeName(),
      needed: option.mandatory && option.defaultValue === undefined,
      schema: optionSchema(option),
    })),
  ]
  const checked = narrower ? placedAt(jsonSchemaOf(narrower, 'input'), '') : {}
  return {
    ...checked,
    type: 'object',
    properties: { ...Object.fromEntries(members.map(({ name, schema }) => [name, schema])), ...checked.properties },
    required: [
      ...new Set([...members.filter(({ needed }) => needed).map(({ name }) => name), ...(checked.required ?? [])]),
    ],
  }
}

function optionSchema(option: CommanderOption): JsonSchema {
  if (option.required) return valueSchema(option)
  return option.optional ? { anyOf: [valueSchema(option), shape.boolean()] } : shape.boolean()
}

function valueSchema({ argChoices, variadic }: CommanderOption | CommanderArgument): JsonSchema {
  const one = argChoices ? shape.choice(argChoices) : shape.string()
  return variadic ? shape.array(one) : one
}
