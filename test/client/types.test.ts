import { spawnSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { root, temporaryFolder } from '../support/process.ts'

const compile = (project: string, ...flags: string[]) =>
  spawnSync('npx', ['tsc', '-p', project, ...flags], { cwd: root, encoding: 'utf8' })

test('members, results and codes are inferred, and a wrong one does not compile', () => {
  const { status, stdout } = compile('test/client')
  expect([stdout, status]).toEqual(['', 0])
})

test("a client of 300 commands, each called, stays within the compiler's budget", () => {
  const folder = temporaryFolder(join(root, 'node_modules/.cache'))
  const each = (line: (n: number) => string) => Array.from({ length: 300 }, (_, n) => line(n)).join('\n')
  const source = `
    import { defineApp, defineCommand } from 'waybill'
    import { createClient } from 'waybill/client'
    import * as z from 'zod'
    import { tasks } from '../../../examples/tasks/app.ts'
    const app = defineApp({ name: 'big', version: '1.0.0', collections: [tasks], commands: [${each(
      (n) =>
        `defineCommand({ kind: 'task.do${n}', description: '', on: tasks, input: z.object({ m${n}: z.string() }), refusals: { no${n}: '' }, run: () => ({ r${n}: 1 }) }),`,
    )}] })
    const client = createClient<typeof app>({ url: '/' })
    await client.batch([{ kind: 'task.do7', id: '', expectedRevision: 1, m7: '' }])
    await client.change('task', '', 'task.do7', () => ({ m7: '' }))
    ${each((n) => `{ const sent = await client.send('task.do${n}', { id: '', expectedRevision: 1, m${n}: '' }); void (sent.ok ? sent.data.r${n} : sent.code === 'big:no${n}') }`)}`
  writeFileSync(join(folder, 'big.ts'), source)
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }')
  writeFileSync(
    join(folder, 'tsconfig.json'),
    JSON.stringify({ extends: join(root, 'tsconfig.json'), include: [], files: ['big.ts'] }),
  )
  const { status, stdout } = compile(folder, '--extendedDiagnostics', '--singleThreaded')
  expect(stdout).not.toContain('error')
  expect(status).toBe(0)
  expect(Number(/Instantiations:\s+(\d+)/.exec(stdout)?.[1])).toBeLessThan(3_000_000)
})
