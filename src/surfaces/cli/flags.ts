import { admits, alternatives, childSchemas, choicesOf, type JsonSchema, propertiesOf } from '../../json/schema.ts'
import { shape } from '../../json/shapes.ts'
import { member } from '../../json/value.ts'
import { flagTerm, positionalTerm, type Usage } from '../../output/compat/usage.ts'
import { DefinitionError } from '../../protocol/failure.ts'
import { jsonSchemaOf, type Schema } from '../../protocol/schema.ts'
import type { CliCommand } from './command.ts'
import { formatChoices } from './output-options.ts'

/** One member of an input, as a flag or a positional argument. */
export interface Flag {
  member: string
  /** Without its dashes. */
  name: string
  short?: string
  /** A `switch` takes no value, and a `list` may be given many times. */
  kind: 'switch' | 'value' | 'list'
  required: boolean
  schema: JsonSchema
  /** What references in `schema` are resolved against. */
  root: JsonSchema
  owner: 'output' | 'globals' | 'input'
}

/** Everything that one command takes. */
export interface Signature {
  input: Schema | undefined
  schema: JsonSchema
  positionals: Flag[]
  /** The command's own, then the program's. */
  flags: Flag[]
}

type Program = { globals?: Schema }

const outputSchema = shape.object({
  'format?': shape.choice(formatChoices, 'Text for a person, or {format, version, data} for a pipeline.'),
  'json?': shape.boolean('One envelope on stdout, result or error, for an agent.'),
  'formatVersion?': shape.array(shape.string(), 'Pin a format version: N, or ADDRESS=N.'),
  'help?': shape.boolean('Show this help.'),
})

export const outputFlags: readonly Flag[] = flagsOf(outputSchema, 'output', { format: 'F', help: 'h' })

/** `dependsOn` and `depends_on` are both `depends-on`. */
export function flagName(memberName: string): string {
  return memberName
    .replace(/([\p{Ll}\d])(\p{Lu})/gu, '$1-$2')
    .replace(/[^\p{L}\p{N}]+/gu, '-')
    .replace(/^-|-$/g, '')
    .toLowerCase()
}

/** The flags that every command of a program takes. */
export function globalFlags({ globals }: Program): Flag[] {
  return [...(globals ? flagsOf(jsonSchemaOf(globals, 'input', 'The global flags'), 'globals') : []), ...outputFlags]
}

export function signatureOf(program: Program, command: CliCommand): Signature {
  const owner = `The input of "${command.name}"`
  // An ArkType schema is itself a function.
  const input = command.input && ('~standard' in command.input ? command.input : command.input())
  const schema = input ? jsonSchemaOf(input, 'input', owner) : shape.object({})
  const members = flagsOf(schema, 'input', command.short)
  const positionals = (command.positional ?? []).map((name, index, all) => {
    const found = members.find((flag) => flag.member === name)
    if (!found) throw new DefinitionError(`${owner} has no member "${name}" to take by position.`)
    if (found.kind === 'list' && index < all.length - 1) {
      throw new DefinitionError(`${owner} takes the array "${name}" by position. Put it last.`)
    }
    return found
  })
  const globals = globalFlags(program).filter((flag) => !command.overrides?.includes(flag.member))
  const flags = [...members.filter((flag) => !positionals.includes(flag)), ...globals]
  checkSpellings(flags, owner)
  return { input, schema, positionals, flags }
}

/** The output flags are the same in every program, so they are left out. */
export function usageOf({ formats = [] }: CliCommand, { positionals, flags }: Signature): Usage {
  return {
    emits: formats.map(({ address }) => address),
    positionals: positionals.map(({ member, kind }) => positionalTerm(member, kind === 'list')),
    flags: flags.filter(({ owner }) => owner !== 'output').flatMap(termsOf),
  }
}

export function termsOf(flag: Flag): string[] {
  return spellingsOf(flag).map((spelling) => flagTerm(spelling, flag.kind === 'switch' ? 'none' : 'required'))
}

export function spellingsOf({ name, short }: Pick<Flag, 'name' | 'short'>): string[] {
  return [`--${name}`, ...(short ? [`-${short}`] : [])]
}

/** A positional argument as a synopsis shows it. */
export function placeholderOf({ name, kind, required }: Flag): string {
  const text = kind === 'list' ? `${name}...` : name
  return required ? `<${text}>` : `[${text}]`
}

/** The values that a flag lists, if it takes no others. */
export function choicesFor({ schema, root, kind }: Flag): string[] | undefined {
  const own = alternatives(schema, root)
  const options = kind === 'list' ? childSchemas(own, 0).flatMap((item) => alternatives(item, root)) : own
  const choices = options.filter((option) => option.type !== 'null').map(choicesOf)
  return choices.every(Boolean) ? choices.flat().map(String) : undefined
}

export function flagsOf(root: JsonSchema, owner: Flag['owner'], short: CliCommand['short'] = {}): Flag[] {
  const options = alternatives(root, root)
  return [...propertiesOf(root)].map(([name, schema]) => ({
    member: name,
    name: flagName(name),
    short: member(short, name),
    kind: kindOf(schema, root),
    required: options.every((option) => option.required?.includes(name)),
    schema,
    root,
    owner,
  }))
}

export function kindOf(schema: JsonSchema, root: JsonSchema): Flag['kind'] {
  const options = alternatives(schema, root)
  const types = (['boolean', 'array', 'string', 'integer', 'object'] as const).filter((type) =>
    options.some((option) => admits(option, type)),
  )
  if (types.length !== 1) return 'value'
  return types[0] === 'boolean' ? 'switch' : types[0] === 'array' ? 'list' : 'value'
}

function checkSpellings(flags: readonly Flag[], owner: string): void {
  const seen = new Set<string>()
  for (const { name, short } of flags) {
    if (short !== undefined && !/^[a-z]$/i.test(short)) {
      throw new DefinitionError(`${owner} has the short flag "${short}". Write one letter.`)
    }
    for (const spelling of spellingsOf({ name, short })) {
      if (seen.has(spelling)) throw new DefinitionError(`${owner} would take ${spelling}, which is in use. Rename it.`)
      seen.add(spelling)
    }
  }
}
