import { existsSync, mkdirSync, mkdtempSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, relative } from 'node:path'
import { setTimeout as pause } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { measureRow } from './harness/measure.mjs'
import { databases, installPeers, lacking } from './harness/needs.mjs'
import { hottest } from './harness/profile.mjs'
import { pathOf } from './harness/programs.mjs'
import { publish } from './harness/publish.mjs'
import { asText, sideTable, verdictTable } from './harness/tables.mjs'
import { rows } from './rows.mjs'

const usage = `Usage: node bench/run.mjs [ROW...] [--quick] [--profile] [--write]

  ROW        A row, or the first word of the names of several: "sqlite" is sqlite-64 and sqlite-1. The default is all.
  --quick    Tiny sizes. It shows that the rows work, and its figures mean nothing.
  --profile  Keep CPU profiles of Waybill's side in bench/profiles/ROW, and list the hottest functions.
  --write    Merge the figures into bench/results.json, and regenerate docs/performance.md and its chart.

Rows: ${rows.map(({ name }) => name).join(' ')}`

const sizes = {
  full: { small: 10_000, large: 1_000_000, ms: 700, rounds: 5, mostRounds: 25 },
  quick: { small: 1000, large: 3000, ms: 100, rounds: 2, mostRounds: 2 },
}

const built = ['dist/entries/index.js', 'examples/dist/chats.mjs'].map(pathOf)
const builtAt = () => built.map((file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs)

function refuse(message) {
  console.error(`${message}\n\n${usage}`)
  process.exit(2)
}

function readArguments() {
  const options = Object.fromEntries(['quick', 'profile', 'write', 'help'].map((flag) => [flag, { type: 'boolean' }]))
  try {
    return parseArgs({ options, allowPositionals: true })
  } catch (error) {
    refuse(error.message)
  }
}

function choose(names) {
  const isNamed = (row, name) => row.name === name || row.name.startsWith(`${name}-`)
  const unknown = names.find((name) => !rows.some((row) => isNamed(row, name)))
  if (unknown !== undefined) refuse(`There is no row "${unknown}".`)
  return rows.filter((row) => names.length === 0 || names.some((name) => isNamed(row, name)))
}

function emptyFolder(folder) {
  rmSync(folder, { recursive: true, force: true })
  mkdirSync(folder, { recursive: true })
  return folder
}

/** A row that fails while the package is being rebuilt is run again. */
async function measureSteadily(row, setting) {
  for (let tries = 1; ; tries++) {
    const before = builtAt()
    try {
      return await measureRow(row, setting)
    } catch (error) {
      const isSameBuild = builtAt().every((time, place) => time !== undefined && time === before[place])
      if (tries === 3 || isSameBuild) throw error
      console.error(`${row.name}: the package was rebuilt under it, so it starts again.`)
      await pause(5000)
    }
  }
}

async function runRow(row, setting, { profile }) {
  const profiles = profile ? emptyFolder(pathOf(`bench/profiles/${row.name}`)) : undefined
  const start = performance.now()
  const lines = await measureSteadily(row, { ...setting, profiles })
  console.log(`${row.name} (${Math.round((performance.now() - start) / 1000)} s)\n${asText(sideTable(lines))}\n`)
  if (profiles) console.log(`${asText(hottest(profiles))}\nThe profiles are in ${relative('.', profiles)}.\n`)
  return lines
}

const { values: flags, positionals } = readArguments()
if (flags.help) {
  console.log(usage)
  process.exit()
}
if (flags.write && (flags.quick || flags.profile)) refuse('--write takes only real figures: no --quick or --profile.')
const chosen = choose(positionals)
if (!existsSync(pathOf('dist'))) refuse('The package is not built. Run "npm run build", or "npm run bench".')
installPeers()

const scratch = mkdtempSync(join(tmpdir(), 'waybill-bench-'))
const postgres = databases()
const cleanUp = () => postgres.destroy().then(() => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }))
process.once('SIGINT', () => cleanUp().then(() => process.exit(130)))

const setting = { size: flags.quick ? sizes.quick : sizes.full, scratch, database: postgres.create }
const measured = {}
const problems = []
for (const row of chosen) {
  const reason = lacking(row)
  try {
    if (reason) problems.push(`${row.name} was skipped. ${reason}`)
    else measured[row.name] = await runRow(row, setting, flags)
  } catch (error) {
    problems.push(`${row.name} failed. ${error.message}`)
    process.exitCode = 1
  }
}

console.log(asText(verdictTable(Object.values(measured).flat())))
if (flags.quick) console.log('\nThese figures are from tiny sizes, and mean nothing.')
for (const problem of problems) console.error(`\n${problem}`)
if (flags.write) publish(rows, measured, await postgres.version())
await cleanUp()
