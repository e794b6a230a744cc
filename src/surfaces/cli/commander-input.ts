import { type JsonSchema, placedAt } from '../../json/schema.ts'
import { shape } from '../../json/shapes.ts'
import type { Json, JsonObject } from '../../json/value.ts'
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
  option(term: string, description: string): unknown
  option(term: string, description: string, collect: (value: string, earlier: string[]) => string[]): unknown
  action(handler: () => Promise<void>): unknown
  error(message: string, options?: { code?: string; exitCode?: number }): never
}

/** The program first, and the command last. */
export function lineageOf(command: CommanderCommand): CommanderCommand[] {
  return [...(command.parent ? lineageOf(command.parent) : []), command]
}

function outputFlagOf(option: CommanderOption, flags: readonly Flag[]): Flag | undefined {
  return flags.find(({ name }) => option.long === `--${name}`)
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
    if (command.processedArgs[index] !== undefined) input[argument.name()] = command.processedArgs[index] as Json
  }
  return { input, output }
}

/** What a caller may type: the arguments by name and the options by flag, narrowed by the action's schema if any. */
export function inputSchemaOf(command: CommanderCommand, flags: readonly Flag[], narrower?: Schema): JsonSchema {
  const options = command.options.filter((option) => !outputFlagOf(option, flags))
  const members = [
    ...command.registeredArguments.map((argument) => ({
      name: argument.name(),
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
