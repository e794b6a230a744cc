// Runs the official MCP conformance suite and the Inspector's strict schema check against the built examples, on loopback.
// Needs `npm run build`, and Node 22 or later anywhere on PATH. The examples run on this Node, which has their SQLite driver.
// Usage: node scripts/mcp-conformance.mjs [FOLDER], where the two tools are kept.
import { execFile, execFileSync, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { createServer, request } from 'node:http'
import { tmpdir } from 'node:os'
import { delimiter, join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'

const packages = ['@modelcontextprotocol/conformance@0.2.0-alpha.12', '@modelcontextprotocol/inspector@2.12.0']
const scenarios = {
  '2025-11-25': ['server-initialize', 'ping', 'tools-list', 'dns-rebinding-protection'],
  '2026-07-28': [
    'server-stateless',
    'tools-list',
    'server-sse-multiple-streams',
    'dns-rebinding-protection',
    'caching',
    'http-header-validation',
  ],
}
/** Checks inside those scenarios that call for something that Waybill does not serve. They are listed, and do not fail the run. */
const notApplicable = new Map([
  ['sep-2575-server-rejects-undeclared-capability', 'needs a fixture tool'],
  ['sep-2575-missing-capability-http-400', 'needs a fixture tool'],
  ['sep-2575-http-server-no-independent-requests-on-stream', 'needs a fixture tool'],
  ['sep-2575-server-no-log-without-loglevel', 'needs a fixture tool'],
  ['sep-2549-prompts-list-caching-hints', 'needs prompts'],
  ['sep-2549-resources-list-caching-hints', 'needs resources'],
  ['sep-2549-resources-templates-list-caching-hints', 'needs resources'],
])

const programs = ['tasks', 'house'].map((name) =>
  fileURLToPath(new URL(`../examples/dist/${name}.mjs`, import.meta.url)),
)
const toolNode = process.env.PATH.split(delimiter)
  .map((folder) => join(folder, 'node'))
  .find(isRecentNode)
if (!toolNode) stop('The conformance suite and the Inspector need Node 22 or later on PATH.')
if (!programs.every(existsSync)) stop('Run `npm run build` first.')

const scratch = mkdtempSync(join(tmpdir(), 'waybill-mcp-'))
try {
  const tools = install(resolve(process.argv[2] ?? join(scratch, 'tools')))
  const host = await startHost(programs[0])
  try {
    for (const [version, names] of Object.entries(scenarios)) {
      for (const name of names) await runScenario(tools, host.url, version, name)
    }
    for (const era of ['legacy', 'modern']) {
      await inspect(tools, 'tasks over HTTP', era, [host.url])
      for (const program of programs)
        await inspect(tools, `${program.match(/(\w+)\.mjs$/)[1]} over stdio`, era, [process.execPath, program, 'mcp'])
    }
  } finally {
    await host.stop()
  }
} finally {
  rmSync(scratch, { recursive: true, force: true })
}

function isRecentNode(file) {
  return Number.parseInt(spawnSync(file, ['-p', 'process.versions.node'], { encoding: 'utf8' }).stdout, 10) >= 22
}

function stop(message) {
  console.error(message)
  process.exit(2)
}

function install(folder) {
  const bin = join(folder, 'node_modules/.bin')
  if (existsSync(join(bin, 'conformance'))) return bin
  mkdirSync(folder, { recursive: true })
  execFileSync('npm', ['install', '--prefix', folder, ...packages], { stdio: 'inherit' })
  return bin
}

/** The suite sends no credential, so a relay in front of `serve` adds one and changes nothing else. */
async function startHost(program) {
  const store = ['--store', join(scratch, 'store.db')]
  const token = execFileSync(process.execPath, [program, 'token', 'create', '--person', 'ann', ...store], {
    encoding: 'utf8',
    stdio: 'pipe',
  }).trim()
  let port
  const relay = createServer((incoming, outgoing) => {
    const headers = [...incoming.rawHeaders, 'Authorization', `Bearer ${token}`]
    const onward = request(
      { host: '127.0.0.1', port, method: incoming.method, path: incoming.url, headers },
      (answer) => answer.pipe(outgoing.writeHead(answer.statusCode, answer.rawHeaders)),
    )
    incoming.pipe(onward.on('error', () => outgoing.destroy()))
  })
  await once(relay.listen(0, '127.0.0.1'), 'listening')
  const child = spawn(process.execPath, [program, 'serve', '--port', '0', ...store], {
    stdio: ['ignore', 'ignore', 'pipe'],
  })
  const closed = once(child, 'close')
  port = await new Promise((found, failed) => {
    child.stderr.on('data', (chunk) => {
      const [, digits] = /http:\/\/127\.0\.0\.1:(\d+)/.exec(chunk) ?? []
      if (digits) found(Number(digits))
    })
    closed.then(() => failed(new Error('`serve` did not start.')))
    relay.unref()
  })
  return {
    url: `http://127.0.0.1:${relay.address().port}/mcp`,
    async stop() {
      relay.close().closeAllConnections()
      child.kill()
      await closed
    },
  }
}

function runTool(tools, name, args) {
  const options = { cwd: scratch, env: { ...process.env, MCP_CATALOG_PATH: join(scratch, 'catalog.json') } }
  return new Promise((done) => {
    execFile(toolNode, [join(tools, name), ...args], options, (error, stdout, stderr) =>
      done({ error, stdout, stderr }),
    )
  })
}

async function runScenario(tools, url, version, name) {
  const results = mkdtempSync(join(scratch, 'results-'))
  const { stderr } = await runTool(tools, 'conformance', [
    'server',
    '--url',
    url,
    '--scenario',
    name,
    '--spec-version',
    version,
    '-o',
    results,
  ])
  const file = readdirSync(results, { recursive: true }).find((each) => each.endsWith('checks.json'))
  if (!file) return report(false, `${version} ${name}: it did not run. ${stderr}`)
  const checks = JSON.parse(readFileSync(join(results, file), 'utf8')).filter(({ status }) => status !== 'INFO')
  const others = checks.filter(({ status }) => status !== 'SUCCESS')
  const failed = others.some(({ id, status }) => status === 'FAILURE' && !notApplicable.has(id))
  report(
    !failed && others.length < checks.length,
    `${version} ${name}: ${checks.length - others.length} of ${checks.length} checks`,
  )
  for (const { id, status, errorMessage, description } of others) {
    console.log(`       ${status} ${id}: ${notApplicable.get(id) ?? errorMessage ?? description}`)
  }
}

async function inspect(tools, what, era, target) {
  const args = ['--cli', ...target, '--method', 'tools/list', '--strict', '--protocol-era', era]
  const { error, stdout, stderr } = await runTool(tools, 'mcp-inspector', args)
  // Its exit status passes over warnings, and this check does not.
  const clean = !error && !/^(Warning|Error): tool/m.test(stderr)
  report(
    clean,
    `Inspector, ${era}, ${what}: ${clean ? `${JSON.parse(stdout).tools.length} tools, no finding` : stderr}`,
  )
}

function report(passed, line) {
  console.log(`${passed ? 'pass' : 'FAIL'}   ${line}`)
  if (!passed) process.exitCode = 1
}
