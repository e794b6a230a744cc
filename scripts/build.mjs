// Builds the package (dist/, schemas/) and the examples (examples/dist/).
import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync, rmSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { tsImport } from 'tsx/esm/api'

process.chdir(fileURLToPath(new URL('..', import.meta.url)))
rmSync('dist', { recursive: true, force: true })
await build({
  entryPoints: ['src/entries/*.ts', 'src/tool/main.ts'],
  outdir: 'dist',
  chunkNames: 'parts/[name]-[hash]',
  bundle: true,
  splitting: true,
  packages: 'external',
  format: 'esm',
  platform: 'node',
  target: 'node20',
})
const { bundle } = await tsImport('../src/tool/bundle.ts', import.meta.url)
for (const name of readdirSync('examples')) {
  if (existsSync(`examples/${name}/main.ts`)) await bundle(`examples/${name}/main.ts`, `examples/dist/${name}.mjs`)
}
spawnSync('npx tsc -p tsconfig.build.json', { shell: true, stdio: 'inherit' })
