// Installs the dependencies if they are not there, so that each README command works alone in a fresh clone.
import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'

const root = new URL('..', import.meta.url)
if (!existsSync(new URL('node_modules/.package-lock.json', root))) {
  console.error('Installing dependencies. If SQLite has to be compiled, this takes a few minutes.')
  const { status } = spawnSync('npm ci --include=dev --no-audit --no-fund', {
    cwd: root,
    shell: true,
    stdio: ['ignore', 2, 2],
  })
  process.exitCode = status ?? 1
}
