import { execFileSync } from 'node:child_process'
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathOf } from '../harness/programs.mjs'

export const waybillTool = pathOf('dist/tool/main.js')

const command = (number) => `
const step${number} = defineCommand({
  kind: 'job.step${number}',
  description: 'Take a job through step ${number}.',
  on: jobs,
  input: z.object({ count: z.int().min(0), remark${number}: z.string().optional() }),
  refusals: { 'stopped-at-${number}': 'The job has been stopped.' },
  run: ({ record, input, view, refuse }) =>
    record.stopped ? refuse('stopped-at-${number}') : view.update(jobs, record.id, { count: input.count }),
})
`

/** Both JavaScript and TypeScript. */
function appSource(commands) {
  const numbers = Array.from({ length: commands }, (_, number) => number)
  return `import { defineApp, defineCollection, defineCommand } from 'waybill'
import * as z from 'zod'

const jobs = defineCollection({
  name: 'jobs',
  subject: 'job',
  schema: z.object({ title: z.string().min(1), count: z.int().default(0), stopped: z.boolean().default(false) }),
})
${numbers.map(command).join('')}
export default defineApp({
  name: 'jobs',
  version: '1.0.0',
  collections: [jobs],
  commands: [${numbers.map((number) => `step${number}`).join(', ')}],
})
`
}

/** Lays out an author's project with so many commands, with the built package as its dependency. */
export function writeProject(folder, commands) {
  const modules = join(folder, 'node_modules')
  mkdirSync(modules)
  symlinkSync(pathOf(''), join(modules, 'waybill'), 'junction')
  for (const name of ['zod', 'better-sqlite3', '@types']) {
    symlinkSync(pathOf(`node_modules/${name}`), join(modules, name), 'junction')
  }
  const compilerOptions = { strict: true, noEmit: true, skipLibCheck: true, module: 'nodenext', target: 'es2023' }
  const files = {
    'package.json': JSON.stringify({ name: 'jobs', type: 'module' }),
    'tsconfig.json': JSON.stringify({ compilerOptions, files: ['app.ts'] }),
    'app.ts': appSource(commands),
    'app.mjs': appSource(commands),
    'main.mjs': "import { runApp } from 'waybill'\nimport app from './app.mjs'\n\nawait runApp(app, process)\n",
  }
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content)
}

/** Gives the executable that `waybill build` makes of a project. */
export function buildProject(folder) {
  const out = join(folder, 'dist/jobs.mjs')
  execFileSync(process.execPath, [waybillTool, 'build', 'main.mjs', '--out', out], { cwd: folder, stdio: 'pipe' })
  return out
}
