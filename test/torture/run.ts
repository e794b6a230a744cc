import { randomInt } from 'node:crypto'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Command, InvalidArgumentError, Option } from 'commander'
import { History } from './history.ts'
import { buildHost, root } from './hosts.ts'
import { type Plan, torture } from './torture.ts'

function atLeast(least: number) {
  return (text: string) => {
    if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text)
    throw new InvalidArgumentError(`Give a whole number, ${least} or more.`)
  }
}

const plan = new Command('npm run torture --')
  .description('Run transfers on three hosts through faults, and check that nothing was lost or applied twice.')
  .addOption(new Option('--store <store>', 'the store').choices(['postgres', 'sqlite']).default('postgres'))
  .option('--operations <count>', 'transfers to have acknowledged, at least', atLeast(1), 100_000)
  .option('--faults <count>', 'faults to strike', atLeast(0), 200)
  .option('--seed <number>', 'decides the transfers and the faults', atLeast(0), randomInt(2 ** 31))
  .option('--clients <count>', 'clients at once', atLeast(1), 64)
  .option('--accounts <count>', 'accounts; fewer make more conflicts', atLeast(2), 1000)
  .option('--seconds <count>', 'fail if the clients take longer', atLeast(1), 600)
  .parse()
  .opts<Plan>()

const number = (value: number) => value.toLocaleString('en')

function printCounts(title: string, counts: Record<string, number>) {
  console.log(`\n${title}`)
  for (const [name, count] of Object.entries(counts).sort()) console.log(`${number(count).padStart(9)}  ${name}`)
}

function printOutcome({ struck, breaches }: Awaited<ReturnType<typeof torture>>, history: History) {
  const replays = history.transfers.flatMap(({ answers }) => answers).filter((told) => told.ok && told.repeated)
  printCounts('Transfers', {
    applied: history.applied,
    'refused as stale': history.transfers.length - history.applied,
    'replayed to a retry or a duplicate': replays.length,
  })
  printCounts('Faults', struck)
  printCounts('Attempts that had to be made again', history.retries)
  console.log()
  for (const [property, found] of Object.entries(breaches)) {
    console.log(found.length === 0 ? `ok      ${property}` : `FAILED  ${property}: ${number(found.length)} breaches`)
    for (const breach of found.slice(0, 5)) console.log(`        ${breach}`)
  }
}

const cache = join(root, 'node_modules/.cache')
mkdirSync(cache, { recursive: true })
const [built, folder] = [cache, tmpdir()].map((parent) => mkdtempSync(join(parent, 'waybill-torture-')))
process.on('exit', () => {
  for (const each of [built, folder]) rmSync(each, { recursive: true, force: true })
})
process.on('SIGINT', () => process.exit(130)).on('SIGTERM', () => process.exit(143))

console.log(
  `${number(plan.operations)} operations and ${plan.faults} faults on ${plan.store}, with --seed ${plan.seed}`,
)
const history = new History()
const elapsed = () => `${Math.round(performance.now() / 1000)} s`
setInterval(() => console.error(`${elapsed()}: ${number(history.applied)} applied`), 10_000).unref()
try {
  const outcome = await torture(plan, await buildHost(built), folder, history)
  printOutcome(outcome, history)
  if (Object.values(outcome.breaches).flat().length > 0) {
    const file = join(mkdtempSync(join(tmpdir(), 'waybill-evidence-')), `seed-${plan.seed}.json`)
    writeFileSync(file, JSON.stringify({ plan, ...outcome }))
    throw new Error(`The histories, the log and every breach are in ${file}.`)
  }
  console.log(`\nPassed in ${elapsed()}.`)
} catch (error) {
  console.error(`\nFailed. ${(error as Error).message}`)
  for (const surprise of history.surprises.slice(0, 3)) console.error(surprise)
  process.exit(1)
}
