import { type ChildProcess, execFile, execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { type AddressInfo, createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { setTimeout as pause } from 'node:timers/promises'
import { promisify } from 'node:util'

function findProgram(name: string, elsewhere: string[]) {
  const folders = [...(process.env.PATH ?? '').split(delimiter), ...elsewhere]
  return folders.map((folder) => join(folder, name)).find((file) => existsSync(file))
}

/** The folder of PostgreSQL's server programs, if they are installed. Debian keeps them off the PATH. */
export function findPostgres() {
  const debian = '/usr/lib/postgresql'
  const versions = existsSync(debian) ? readdirSync(debian).sort((a, b) => Number(b) - Number(a)) : []
  const initdb = findProgram(
    'initdb',
    versions.map((version) => join(debian, version, 'bin')),
  )
  return initdb && dirname(initdb)
}

export function findPgBouncer() {
  return findProgram('pgbouncer', ['/usr/sbin'])
}

/** Runs SQL on a connection of its own, and gives the rows. */
export async function sql(url: string, text: string) {
  const { default: pg } = await import('pg')
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 5000 })
  client.on('error', () => {})
  try {
    await client.connect()
    return (await client.query(text)).rows
  } finally {
    await client.end()
  }
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}

/** A folder, and the options to run a program in it. Neither server will run as root. */
function workplace() {
  const cwd = mkdtempSync(join(tmpdir(), 'waybill-postgres-'))
  if (process.getuid?.() !== 0) return { cwd }
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' })))
  chownSync(cwd, uid, gid)
  return { cwd, uid, gid }
}

/** A server that is a child of this process, and that goes when this process does. */
function supervise(program: string, args: string[], place: { cwd: string }, url: string, lastSignal: NodeJS.Signals) {
  let child: ChildProcess | undefined
  const isRunning = () => child?.exitCode === null && child.signalCode === null
  const atExit = () => child?.kill(lastSignal)
  process.on('exit', atExit)

  async function start() {
    if (isRunning()) return
    let said = ''
    child = spawn(program, args, { ...place, stdio: ['ignore', 'ignore', 'pipe'] })
    child.stderr?.on('data', (chunk) => {
      said = (said + chunk).slice(-2000)
    })
    for (const deadline = Date.now() + 60_000; isRunning() && Date.now() < deadline; await pause(25)) {
      if (await sql(url, 'SELECT 1').catch(() => false)) return
    }
    await stop(lastSignal)
    throw new Error(`${program} did not start:\n${said}`)
  }

  async function stop(signal: NodeJS.Signals) {
    if (!child || !isRunning()) return
    child.kill(signal)
    await once(child, 'exit')
  }

  async function destroy() {
    await stop(lastSignal)
    process.off('exit', atExit)
    rmSync(place.cwd, { recursive: true, force: true })
  }

  return { start, stop, destroy }
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>

/** A throwaway cluster on loopback, with PostgreSQL's default settings but for those given. It needs no test runner. */
export async function startCluster(settings: Record<string, string> = {}) {
  const programs = findPostgres()
  if (!programs) throw new Error('PostgreSQL is not installed. On Debian: apt-get install postgresql')
  const place = workplace()
  const initdb = ['-D', 'data', '-U', 'waybill', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync']
  await promisify(execFile)(join(programs, 'initdb'), initdb, place)

  const port = await freePort()
  const url = `postgres://waybill@127.0.0.1:${port}/postgres`
  const all = { port, listen_addresses: '127.0.0.1', unix_socket_directories: '', ...settings }
  const args = ['-D', 'data', ...Object.entries(all).flatMap(([name, value]) => ['-c', `${name}=${value}`])]
  const server = supervise(join(programs, 'postgres'), args, place, url, 'SIGQUIT')
  await server.start()

  /** `immediate` is a crash: the next start recovers from the write-ahead log. */
  const stop = (mode: 'fast' | 'immediate' = 'fast') => server.stop(mode === 'fast' ? 'SIGINT' : 'SIGQUIT')
  const restart = (mode?: 'fast' | 'immediate') => stop(mode).then(server.start)
  return { url, port, start: server.start, stop, restart, destroy: server.destroy }
}

/** PgBouncer in transaction mode, in front of the database at a URL. */
export async function startPgBouncer(databaseUrl: string) {
  const program = findPgBouncer()
  if (!program) throw new Error('PgBouncer is not installed. On Debian: apt-get install pgbouncer')
  const { default: pg } = await import('pg')
  const { host, port: databasePort, database, user, password } = new pg.Client(databaseUrl)
  const target = Object.entries({ host, port: databasePort, dbname: database, user, password })
    .flatMap(([name, value]) => (value ? `${name}='${String(value).replaceAll("'", "''")}'` : []))
    .join(' ')
  const place = workplace()
  const port = await freePort()
  const settings = `[databases]
pooled = ${target}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
max_client_conn = 500
default_pool_size = 40
server_round_robin = 1
`
  writeFileSync(join(place.cwd, 'pgbouncer.ini'), settings)
  const url = `postgres://waybill@127.0.0.1:${port}/pooled`
  const server = supervise(program, ['pgbouncer.ini'], place, url, 'SIGKILL')
  await server.start()
  return { url, port, destroy: server.destroy }
}
