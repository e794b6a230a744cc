import { Argument, Command, Option } from 'commander'
import { alternatives } from '../../json/schema.ts'
import { builtInNames } from './built-ins/commands.ts'
import type { Cli } from './cli.ts'
import type { CliCommand } from './command.ts'
import { choicesFor, type Flag, globalFlags, placeholderOf, signatureOf } from './flags.ts'
import { wordsAfter } from './route.ts'

/** Past this many commands, a page lists groups in place of their commands. */
const longestList = 60

/** The help of a command, of a group of commands, or of the program. */
export function helpFor(cli: Cli, path: readonly string[], width: number): string {
  const command = cli.commands.get(path.join(' '))
  const page = new Command([cli.name, ...path].join(' ')).helpOption(false).helpCommand(false)
  page.configureHelp({ helpWidth: width, subcommandTerm: (each) => each.name() })
  page.description(command?.description ?? (path.length === 0 ? (cli.description ?? '') : ''))

  const { positionals = [], flags = globalFlags(cli) } = command ? signatureOf(cli, command) : {}
  for (const flag of positionals) page.addArgument(new Argument(placeholderOf(flag), describe(flag, true)))
  for (const flag of flags) page.addOption(optionOf(flag))
  if (path.length === 0) page.addOption(new Option('-V, --version', 'Show the version.').helpGroup('Global options:'))
  for (const [name, description] of commandsUnder(cli, path)) {
    page.addCommand(
      new Command(name).description(description).helpGroup(`${(!path[0] && groupOf(cli, name)) || 'Commands'}:`),
    )
  }
  return page.helpInformation() + (command ? closingNotes(command) : '')
}

function groupOf(cli: Cli, name: string): string | undefined {
  if (builtInNames.includes(name)) return 'Built-in commands'
  return (cli.commands.get(name) ?? cli.commands.get(`${name} ${wordsAfter(cli, [name])[0]}`))?.group
}

function optionOf(flag: Flag): Option {
  const { name, short, kind, schema, root, owner } = flag
  const type = alternatives(schema, root)[0]?.type
  const value = type === 'integer' || type === 'number' ? 'number' : type === 'object' ? 'json' : 'value'
  const long = kind === 'switch' && schema.default === true ? `--no-${name}` : `--${name}`
  const term = `${short ? `-${short}, ` : ''}${long}${kind === 'switch' ? '' : ` <${value}>`}`
  return new Option(term, describe(flag, false)).helpGroup(owner === 'input' ? 'Options:' : 'Global options:')
}

function describe(flag: Flag, positional: boolean): string {
  const { schema, kind, required } = flag
  const choices = kind === 'switch' ? undefined : choicesFor(flag)
  const notes = [
    required && !positional && 'required',
    choices && `one of: ${choices.join(', ')}`,
    kind === 'list' && (positional ? '"-" reads them from stdin' : 'repeatable'),
    kind !== 'switch' && schema.default !== undefined && `default: ${JSON.stringify(schema.default)}`,
  ].filter(Boolean)
  return [schema.description, notes.length > 0 && `(${notes.join('; ')})`].filter(Boolean).join(' ')
}

function commandsUnder(cli: Cli, path: readonly string[]): [name: string, description: string][] {
  const prefix = path.map((word) => `${word} `).join('')
  const all = [...cli.commands.values()].filter(({ name }) => name.startsWith(prefix))
  if (all.length <= longestList) return all.map(({ name, description }) => [name.slice(prefix.length), description])
  return wordsAfter(cli, path).map((word) => [
    word,
    cli.commands.get(prefix + word)?.description ?? wordsAfter(cli, [...path, word]).join(', '),
  ])
}

function closingNotes({ formats = [], errors = {}, examples = [] }: CliCommand): string {
  const sections = {
    Formats: formats.map(({ address, version }) => `${address}, version ${version}`),
    Errors: Object.entries(errors).map(([code, meaning]) => `${code}: ${meaning}`),
    Examples: examples.map(({ command, description }) => `${command}  # ${description}`),
  }
  return Object.entries(sections)
    .map(([title, lines]) => (lines.length > 0 ? `\n${title}:\n${lines.map((line) => `  ${line}\n`).join('')}` : ''))
    .join('')
}
