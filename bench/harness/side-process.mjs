// The process of one side. A module in sides/ exports `open(options)`, which gives:
//   measures    functions by name, each giving one round's sample; they are told if the round is the warm-up
//   check()     throws unless the results are right
//   close()     optional
//   programs    for a side that does its work in other processes: what knows their peak `megabytes`
//   remarks()   optional: more for the report, such as a `note`
import { writeFileSync } from 'node:fs'
import { Session } from 'node:inspector/promises'
import { join } from 'node:path'
import { peakMemory } from './peak-memory.cjs'

let side
let profiles
let profiler

async function startProfiler() {
  profiler = new Session()
  profiler.connect()
  await profiler.post('Profiler.enable')
  await profiler.post('Profiler.start')
}

const requests = {
  async open({ module, options }) {
    profiles = options.profiles
    side = await (await import(`../sides/${module}.mjs`)).open(options)
  },
  async measure({ name, warmUp }) {
    if (profiles && !warmUp && !profiler && !side.programs) await startProfiler()
    return side.measures[name]({ warmUp })
  },
  async finish() {
    const ownPeak = peakMemory()
    if (profiler) {
      const { profile } = await profiler.post('Profiler.stop')
      writeFileSync(join(profiles, `side-${process.pid}.cpuprofile`), JSON.stringify(profile))
    }
    await side.check?.()
    await side.close?.()
    return { megabytes: side.programs ? side.programs.megabytes : ownPeak, ...side.remarks?.() }
  },
}

process.on('message', async ({ request, ...input }) => {
  try {
    process.send({ result: await requests[request](input) })
  } catch (error) {
    process.send({ error: error.stack ?? String(error) })
  }
})
process.on('disconnect', () => process.exit())
process.on('SIGTERM', () => process.exit())
