import assert from 'node:assert/strict'
import { join } from 'node:path'
import { build } from 'esbuild'
import { Programs, pathOf } from '../harness/programs.mjs'
import { timed } from '../harness/timing.mjs'

async function bundle(entry, folder) {
  await build({
    entryPoints: { idle: entry },
    outdir: folder,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    splitting: true,
    minify: true,
    format: 'esm',
    platform: 'node',
    banner: { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" },
    logLevel: 'error',
  })
  return join(folder, 'idle.mjs')
}

/** A whole process of incur, whose command does nothing. */
export async function open({ bundled, ...place }) {
  const entry = pathOf('bench/peers/incur.mjs')
  const main = bundled ? await bundle(entry, place.folder) : entry
  const programs = new Programs(place)
  const run = async (weigh) => assert.ok(JSON.parse(await programs.run([main, 'nothing', '--json'], { weigh })).ok)
  return { measures: { process: ({ warmUp }) => timed(1, () => run(warmUp)) }, programs }
}
