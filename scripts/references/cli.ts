import type { Cli } from 'waybill/output'
import tool from '../../src/tool/cli.ts'
import { anchorOf, code, literal, page, table } from './markdown.ts'
import { catalogue, printed } from './program.ts'

type Entry = [term: string, meaning: string]

interface Help {
  usage: string
  sections: Map<string, Entry[]>
}

export async function cliPage(): Promise<string> {
  const { sections } = await helpOf([])
  const groups = [...sections].filter(([title]) => title !== 'Global options')
  const toolCommands = (await helpOf([], tool)).sections.get('Commands') ?? []
  const shared = await writeFlags()
  return page(
    'CLI reference',
    'The commands of the [`tasks` example](../../examples/tasks/app.ts). Those that start with `task` are made from its\n' +
      'definition, and every application has the others; `effect` only if it defines one. [The CLI](../cli.md) explains\n' +
      'fields, filters and preconditions. The [`waybill` tool](#the-waybill-tool) is at the end.',
    '## Actions on each surface',
    'The grants are those of a [credential](../security.md#who-is-trusted). `propose` lets a caller preview and propose,\n' +
      'and applying takes `write`. An action with no route needs the store itself. See also [formats](formats.md).',
    actionTable(),
    '## Global flags',
    flagTable(sections.get('Global options') ?? []),
    '## Flags of a write',
    flagTable(shared),
    ...(await Promise.all(groups.map(([title, commands]) => groupOf(title, commands, shared)))),
    await groupOf('The waybill tool', toolCommands, shared, tool),
  )
}

function actionTable(): string {
  const rows = [...catalogue.actions.values()].map(({ name, route, tool, needs, peopleOnly, formats }) => {
    const words = name.replaceAll('.', ' ')
    return [
      `[${code(words)}](#${anchorOf(`tasks ${words}`)})`,
      code(route && `${route.method} ${route.path}`),
      code(tool),
      needs === 'admin' ? 'the store' : `${code(needs)}${peopleOnly ? ', a person' : ''}`,
      formats.map(code).join(', '),
    ]
  })
  return table(['CLI', 'HTTP', 'MCP tool', 'Needs', 'Formats'], rows)
}

/** The flags that every kind of command has. */
async function writeFlags(): Promise<Entry[]> {
  const kinds = [...catalogue.actions.values()].filter(({ command }) => command)
  const helps = await Promise.all(kinds.map(({ name }) => helpOf(name.split('.'))))
  return helps.map(({ sections }) => sections.get('Options') ?? []).reduce((all, own) => all.filter(isAmong(own)))
}

function isAmong(entries: Entry[]): (entry: Entry) => boolean {
  return ([term]) => entries.some(([other]) => other === term)
}

async function groupOf(title: string, commands: Entry[], shared: Entry[], cli?: Cli): Promise<string> {
  const parts = [`## ${title}`]
  for (const [name, description] of commands) {
    const { usage, sections } = await helpOf(name.split(' '), cli)
    const [positionals = [], flags = []] = [sections.get('Arguments'), sections.get('Options')]
    const isWrite = shared.every(isAmong(flags))
    const own = flags.filter((flag) => !isWrite || !isAmong(shared)(flag))
    const synopsis = usage.replace(' [options]', '')
    parts.push(
      `### ${cli?.name ?? catalogue.name} ${name}`,
      `${positionals.length > 0 ? `${code(synopsis)}. ` : ''}${literal(description)}`,
      flagTable([...positionals.filter(([, meaning]) => meaning), ...own]),
      isWrite ? 'It also takes the [flags of a write](#flags-of-a-write).' : '',
    )
  }
  return parts.filter(Boolean).join('\n\n')
}

function flagTable(entries: Entry[]): string {
  return table(
    ['Argument', 'Meaning'],
    entries.map(([term, meaning]) => [code(term), literal(meaning)]),
  )
}

/** A page of `--help`, so that the reference says what the program does. */
async function helpOf(words: string[], cli?: Cli): Promise<Help> {
  const text = await printed([...words, '--help'], cli)
  const entriesOf = (lines: string): Entry[] =>
    [...lines.matchAll(/^ {2}(\S+(?: \S+)*) *(.*)$/gm)].map(([, term = '', meaning = '']) => [term, meaning])
  const sections = [...text.matchAll(/^(\S.*):\n((?: {2}.*\n)+)/gm)]
  return {
    usage: /^Usage: (.*)/.exec(text)?.[1] ?? '',
    sections: new Map(sections.map(([, title = '', lines = '']) => [title, entriesOf(lines)])),
  }
}
