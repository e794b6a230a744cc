import { shape } from '../../../json/shapes.ts'
import {
  doctorFormat,
  examplesFormat,
  formatListFormat,
  primeFormat,
  schemaFormat,
  scriptFormat,
  shells,
  versionFormat,
} from '../../../output/built-in-formats.ts'
import { plainSchema } from '../../../protocol/schema.ts'
import type { Cli } from '../cli.ts'
import { type CliCommand, defineCliCommand } from '../command.ts'
import { hintsView } from '../text/notices.ts'

/** No command's name may start with one of these. */
export const builtInNames = ['help', 'schema', 'formats', 'examples', 'doctor', 'completions', 'prime']

export function versionCommand({ name, version }: Cli): CliCommand {
  return defineCliCommand({
    name: '--version',
    description: 'Show the version.',
    formats: [versionFormat],
    run: ({ result }) => result(versionFormat, { name, version }),
  })
}

/** The commands that every program has. Each loads its code only when it runs. */
export function builtInCommands(cli: Cli): CliCommand[] {
  return [
    defineCliCommand({
      name: 'prime',
      description: 'Brief an agent on how to use this program.',
      formats: [primeFormat],
      run: async (context) => context.result(primeFormat, await (await import('./prime.ts')).briefing(cli, context)),
    }),
    defineCliCommand({
      name: 'examples',
      description: 'Show commands that can be run as written.',
      formats: [examplesFormat],
      text: ({ data }) => hintsView(data),
      run: ({ result }) =>
        result(examplesFormat, [
          ...cli.examples,
          { command: `${cli.name} prime --json`, description: 'Get a briefing for an agent.' },
        ]),
    }),
    defineCliCommand({
      name: 'formats',
      description: 'List the output formats and the versions that can be pinned.',
      formats: [formatListFormat],
      text: ({ data }) => ({ table: data, columns: ['address', 'version', 'served', 'encodings', 'commands'] }),
      run: async ({ result }) => result(formatListFormat, (await import('./registry.ts')).formatList(cli)),
    }),
    defineCliCommand({
      name: 'schema',
      description: "Show the JSON Schema of a format or of a command's input, or all of them.",
      input: plainSchema<{ name?: string[] }>(() =>
        shape.object({ 'name?': shape.array(shape.string(), 'A format address, ADDRESS=N, or a command.') }),
      ),
      positional: ['name'],
      formats: [schemaFormat],
      run: async ({ input, result }) =>
        result(schemaFormat, (await import('./registry.ts')).schemaDocument(cli, input.name?.join(' '))),
    }),
    defineCliCommand({
      name: 'doctor',
      description: 'Check the set-up. It exits with 1 if a check fails.',
      formats: [doctorFormat],
      text: ({ data }) =>
        data.checks.map(({ name, status, detail, remediation }) => [
          { line: [{ text: status, tone: tones[status] }, `  ${name}: ${detail}`] },
          hintsView(remediation ? [remediation] : []),
        ]),
      async run(context) {
        const checks = await (await import('./doctor.ts')).runChecks(cli, context)
        const healthy = checks.every(({ status }) => status !== 'fail')
        return context.result(doctorFormat, { healthy, checks }, { negative: !healthy })
      },
    }),
    defineCliCommand({
      name: 'completions',
      description: 'Print the completion script for a shell.',
      input: plainSchema<{ shell: (typeof shells)[number] }>(() => shape.object({ shell: shape.choice(shells) })),
      positional: ['shell'],
      formats: [scriptFormat],
      run: async ({ input: { shell }, result }) =>
        result(scriptFormat, { shell, script: (await import('./completions.ts')).completionScript(cli, shell) }),
    }),
  ]
}

const tones = { pass: 'good', warn: 'warning', fail: 'bad' } as const
