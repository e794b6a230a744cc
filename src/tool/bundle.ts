import { chmod, rm } from 'node:fs/promises'
import { basename, dirname, extname, join } from 'node:path'
import { build } from 'esbuild'

/** Writes `out`, and beside it a folder of the parts that load only when they are used. */
export async function bundle(entry: string, out: string): Promise<void> {
  const name = basename(out, extname(out))
  await rm(join(dirname(out), `${name}.parts`), { recursive: true, force: true })
  await build({
    entryPoints: { [name]: entry },
    outdir: dirname(out),
    outExtension: { '.js': '.mjs' },
    chunkNames: `${name}.parts/[name]-[hash]`,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    external: ['better-sqlite3', 'pg-native'],
    banner: {
      js: "import { createRequire as __waybillRequire } from 'node:module'; const require = __waybillRequire(import.meta.url);",
    },
    logLevel: 'error',
  })
  await chmod(out, 0o755)
}
