import { nearest } from '../../json/nearest.ts'
import { quoted } from '../../protocol/refusal.ts'
import { type Arguments, readArguments } from './arguments.ts'
import type { Cli } from './cli.ts'
import type { CliCommand } from './command.ts'
import { type Flag, globalFlags } from './flags.ts'

export interface Route {
  /** The words that name the command, or else the group of commands that they lead to. */
  path: string[]
  command?: CliCommand
  /** The arguments before the end of its name, without the name, and those after it. */
  before: string[]
  after: string[]
  /** All the arguments, read by the global flags alone. */
  loose: Arguments
}

const versionFlag = { member: 'version', name: 'version', short: 'V', kind: 'switch', owner: 'output' } as Flag

/** Finds the command with the longest name that the leading words spell. Global flags may come anywhere. */
export function findRoute(cli: Cli, args: readonly string[]): Route {
  const loose = readArguments(args, [...globalFlags(cli), versionFlag])
  const firstMistake = loose.mistakes[0]?.index ?? args.length
  const path: string[] = []
  for (const { text, index, literal } of loose.words) {
    const name = [...path, text].join(' ')
    if (literal || index > firstMistake || !(cli.commands.has(name) || wordsAfter(cli, [...path, text]).length > 0))
      break
    path.push(text)
  }
  const length = path.findLastIndex((_, last) => cli.commands.has(path.slice(0, last + 1).join(' '))) + 1
  const command = cli.commands.get(path.slice(0, length).join(' '))
  const name = loose.words.slice(0, length).map(({ index }) => index)
  const end = (name.at(-1) ?? -1) + 1
  const before = args.slice(0, end).filter((_, index) => !name.includes(index))
  return { path: command ? path.slice(0, length) : path, command, before, after: args.slice(end), loose }
}

/** The words that can follow these in a command's name. */
export function wordsAfter(cli: Cli, path: readonly string[]): string[] {
  const prefix = path.map((word) => `${word} `).join('')
  const words = new Set<string>()
  for (const name of cli.commands.keys()) {
    if (name.startsWith(prefix)) words.add(name.slice(prefix.length).split(' ', 1)[0] as string)
  }
  return [...words]
}

/** Why a route leads to no command. */
export function whyLost(cli: Cli, { path, loose }: Route): string {
  const [word, mistake, known] = [loose.words[path.length], loose.mistakes[0], wordsAfter(cli, path)]
  if (mistake && mistake.index < (word?.index ?? Number.POSITIVE_INFINITY)) return mistake.message
  if (!word) return `Name a command: ${known.slice(0, 20).join(', ')}${known.length > 20 ? ', …' : '.'}`
  const meant = nearest(word.text, known)
  const advice = meant ? ` Did you mean "${[...path, meant].join(' ')}"?` : ''
  return `Unknown command ${quoted([...path, word.text].join(' '))}.${advice}`
}
