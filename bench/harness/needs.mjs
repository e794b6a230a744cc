// What the rows need beside Node: the peers' packages, PostgreSQL and wrk.
import { spawnSync } from 'node:child_process'
import { existsSync, statSync } from 'node:fs'
import { tsImport } from 'tsx/esm/api'
import { pathOf } from './programs.mjs'

const peers = (file) => pathOf(`bench/peers/${file}`)
const { findPostgres, sql, startCluster } = await tsImport('../../test/support/postgres.ts', import.meta.url)

export function installPeers() {
  const installed = peers('node_modules/.package-lock.json')
  if (existsSync(installed) && statSync(installed).mtimeMs >= statSync(peers('package-lock.json')).mtimeMs) return
  console.error('Installing the peers in bench/peers.')
  const command = 'npm ci --ignore-scripts --no-audit --no-fund --loglevel=error'
  const { status } = spawnSync(command, { cwd: peers('.'), shell: true, stdio: ['ignore', 2, 2] })
  if (status !== 0) throw new Error('The peers could not be installed.')
}

/** Why a row cannot run here, if it cannot. */
export function lacking(row) {
  if (row.postgres && !findPostgres()) return 'PostgreSQL is not installed. On Debian: apt-get install postgresql'
  if (row.wrk && spawnSync('wrk', ['--version']).error) return 'wrk is not installed. On Debian: apt-get install wrk'
}

/** A cluster with PostgreSQL's defaults that starts when a side first asks for a database. Each gets its own. */
export function databases() {
  let cluster
  let made = 0
  return {
    async create() {
      cluster ??= await startCluster()
      const name = `side_${++made}`
      await sql(cluster.url, `CREATE DATABASE ${name}`)
      return cluster.url.replace(/postgres$/, name)
    },
    version: async () => cluster && (await sql(cluster.url, 'SHOW server_version'))[0].server_version.split(' ')[0],
    destroy: async () => cluster?.destroy(),
  }
}
