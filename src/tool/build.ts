import { basename, relative, resolve } from 'node:path'
import { defineCliCommand, defineFormat, WaybillError } from '../entries/output.ts'
import { shape } from '../json/shapes.ts'
import { plainSchema } from '../protocol/schema.ts'
import { findModule } from './definitions.ts'

const summary = defineFormat({
  address: 'build.summary',
  version: 1,
  description: 'The executable that was built.',
  schema: plainSchema<{ entry: string; out: string; parts: string | null }>(() =>
    shape.object({
      entry: shape.string(),
      out: shape.string('The file to run.'),
      parts: shape.nullable(shape.string('The folder that it needs beside it.')),
    }),
  ),
})

export const build = defineCliCommand({
  name: 'build',
  description: 'Bundle an application into an executable that starts quickly.',
  input: plainSchema<{ entry?: string; out?: string; external?: string[] }>(() =>
    shape.object({
      'entry?': shape.string('The file that calls runApp or runCli. The default is main.ts.'),
      'out?': shape.string('The executable, ending in .mjs. The default is dist/<the name of this folder>.mjs.'),
      'external?': shape.array(shape.string(), 'A package to find at run time, as a native one must be.'),
    }),
  ),
  positional: ['entry'],
  formats: [summary],
  examples: [{ command: 'waybill build main.ts --out dist/tasks.mjs', description: 'Build an executable.' }],
  async run({ input, process, result, warn }) {
    const cwd = process.cwd()
    const entry = findModule(input.entry, ['main'], cwd)
    const { out = `dist/${basename(cwd) || 'main'}.mjs`, external = [] } = input
    if (!out.endsWith('.mjs')) throw new WaybillError('usage', '--out must name a file that ends in .mjs.')

    const bundle = await (await import('./bundle.ts')).bundle({ entry, cwd, external })
    const { sources, warnings } = bundle
    if (sources.includes(resolve(cwd, out))) {
      throw new WaybillError('usage', `${out} is a part of the program's source. Give another --out.`)
    }
    const parts = await (await import('./executable.ts')).writeExecutable(resolve(cwd, out), bundle)
    if (!parts)
      warnings.push('The program calls import() with a computed name, so it has no bytecode and starts more slowly.')
    for (const message of warnings) warn({ rule_name: 'bundler', message })
    return result(summary, { entry, out, parts: parts ? relative(cwd, parts) : null })
  },
  text: ({ data: { out, parts } }) => ({
    line: ['Built ', { text: out, tone: 'strong' }, parts ? `, with ${parts} beside it.` : '.'],
  }),
})
