import type { Briefing, Section } from '../../../output/built-in-formats.ts'
import type { Cli } from '../cli.ts'
import type { CliCommand, Surroundings } from '../command.ts'
import { placeholderOf, signatureOf } from '../flags.ts'
import { wordsAfter } from '../route.ts'
import { builtInNames } from './commands.ts'

/** An agent reads all of a briefing, so a longer list of commands is given as names alone. */
const longestList = 40

export async function briefing(cli: Cli, surroundings: Surroundings): Promise<Briefing> {
  const sections: Section[] = [
    { title: 'Output', lines: outputRules(cli.name) },
    ...((await cli.prime?.(surroundings)) ?? []),
    { title: 'Commands', lines: commandLines(cli) },
    { title: 'Errors', lines: [...cli.codes].slice(0, longestList).map(([code, meaning]) => `${code}: ${meaning}`) },
    { title: 'Examples', lines: cli.examples.slice(0, 8).map((each) => `${each.command}  # ${each.description}`) },
  ]
  const { name, version, description = '' } = cli
  return { name, version, description, sections: sections.filter(({ lines }) => lines.length > 0) }
}

function outputRules(name: string): string[] {
  return [
    'Add --json to get one envelope on stdout. Read `ok`, then `data`; `hints` are next steps.',
    'On failure `data` has `code`, `message` and `remediation`: commands to run as written, the first harmless.',
    'A stream needs -F json in place of --json: one {format, version, data} a line, and any error on stderr.',
    'Exit codes: 0 done, 1 refused or "no", 2 usage, 3 set-up or store, 4 fault, 20 and 21 pin too old or too new.',
    `Pin what you parse with --format-version N, and ignore unknown keys. \`${name} formats\` lists the versions.`,
    `Write --flag=VALUE for a value that starts with a dash. \`${name} COMMAND --help\` lists a command's flags.`,
  ]
}

function commandLines(cli: Cli): string[] {
  const own = [...cli.commands.values()].filter(({ name, peopleOnly }) => !builtInNames.includes(name) && !peopleOnly)
  if (own.length <= longestList) return own.map((command) => `${synopsis(cli, command)}: ${command.description}`)
  const groups = [...new Set(own.map(({ name }) => name.split(' ', 1)[0] as string))]
  return groups.map((word) => `${cli.name} ${word} ${wordsAfter(cli, [word]).join('|')}`.trimEnd())
}

function synopsis(cli: Cli, command: CliCommand): string {
  const { positionals, flags } = signatureOf(cli, command)
  const required = flags.filter((flag) => flag.required).map(({ name }) => `--${name} VALUE`)
  const note = command.streams?.length ? ['(a stream)'] : []
  return [cli.name, command.name, ...positionals.map(placeholderOf), ...required, ...note].join(' ')
}
