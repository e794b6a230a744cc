import assert from 'node:assert/strict'
import { appendFileSync } from 'node:fs'
import { join } from 'node:path'
import { Programs, pathOf } from '../harness/programs.mjs'
import { timed } from '../harness/timing.mjs'
import { waybillTool, writeProject } from '../work/project.mjs'

/** `waybill check` and the type checker on a project. Both work in further processes, so neither is weighed. */
export async function open({ commands, ...place }) {
  writeProject(place.folder, commands)
  const programs = new Programs(place)
  const run = (...args) => programs.run(args, { weigh: false })
  const checkTypes = () => run(pathOf('node_modules/typescript/bin/tsc'))
  const checkLock = async () => assert.ok(JSON.parse(await run(waybillTool, 'check', 'app.ts', '--json')).data.passed)
  await run(waybillTool, 'check', 'app.ts', '--update')

  return {
    measures: { check: () => timed(1, checkLock), types: () => timed(1, checkTypes) },
    async check() {
      const mistake = "defineCommand({ kind: 'a.b', description: '', on: jobs, run: ({ record }) => record.titel })\n"
      appendFileSync(join(place.folder, 'app.ts'), mistake)
      await assert.rejects(checkTypes, /titel/, 'the type checker finds a mistake')
    },
    programs,
  }
}
