import assert from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { Programs } from '../harness/programs.mjs'
import { timed } from '../harness/timing.mjs'
import { buildProject, writeProject } from '../work/project.mjs'

/** A whole process that makes one guarded, durable write. */
export async function open({ commands, bundled, ...place }) {
  writeProject(place.folder, commands)
  const main = bundled ? buildProject(place.folder) : join(place.folder, 'main.mjs')
  const programs = new Programs(place)
  const run = (args, weigh = false) => programs.run([main, 'job', ...args, '--store', 'store.db', '--json'], { weigh })
  await run(['create', '--id', 'one', '--title', 'Load the van'])

  let revision = 1
  function write({ warmUp }) {
    const guard = ['--expected-revision', String(revision), '--operation-id', randomUUID()]
    return timed(1, () => run(['step0', 'one', '--count', String(revision++), ...guard], warmUp))
  }
  async function check() {
    const { data } = JSON.parse(await run(['show', 'one']))
    assert.deepEqual([data.revision, data.count], [revision, revision - 1])
  }
  return { measures: { process: write }, check, programs }
}
