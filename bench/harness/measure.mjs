import { mkdtempSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { Side } from './side.mjs'
import { quantile } from './timing.mjs'

/**
 * Runs a row: opens its sides, warms each up, gives each a turn in every round, and has each check its results.
 * Gives the row's lines, each with the figures of its sides.
 */
export async function measureRow(row, { size, scratch, database, profiles }) {
  const folder = mkdtempSync(join(scratch, `${row.name}-`))
  const sides = new Map()
  try {
    for (const [name, { module = row.module, ...options }] of Object.entries(row.sides)) {
      const side = new Side(name)
      sides.set(name, side)
      const place = { folder: mkdtempSync(join(folder, 'side-')), url: row.postgres ? await database() : undefined }
      const isProfiled = row.lines.some((line) => line.subject === name)
      await side.ask('open', { module, options: { ...options, ...place, size, ...(isProfiled && { profiles }) } })
    }
    const samples = await takeTurns(row, sides, Math.min(row.rounds ?? size.rounds, size.mostRounds))
    const ends = {}
    for (const [name, side] of sides) ends[name] = await side.ask('finish')
    return row.lines.map((line) => withFigures(line, samples[line.measure], ends))
  } finally {
    await Promise.all([...sides.values()].map((side) => side.stop()))
    rmSync(folder, { recursive: true, force: true })
  }
}

/** The samples by measure and side. The order turns round each time, so that no side always follows the same one. */
async function takeTurns(row, sides, rounds) {
  const samples = Object.fromEntries(row.lines.map(({ measure }) => [measure, {}]))
  for (let round = 0; round <= rounds; round++) {
    const order = round % 2 ? [...sides.values()] : [...sides.values()].reverse()
    for (const [name, bySide] of Object.entries(samples)) {
      for (const side of order) {
        const sample = await side.ask('measure', { name, warmUp: round === 0 })
        bySide[side.name] = round === 0 ? [] : [...bySide[side.name], sample]
      }
    }
  }
  return samples
}

function withFigures(line, samples, ends) {
  const names = [line.subject, ...line.against.flatMap(({ sides }) => sides)]
  const sides = names.map((name) => [name, { ...figuresOf(samples[name], line.unit), ...ends[name] }])
  return { ...line, sides: Object.fromEntries(sides) }
}

/** A rate is things a second, and a time is milliseconds for one. */
function figuresOf(samples, unit) {
  const values = samples.map(({ count, seconds }) => (unit === 'rate' ? count / seconds : (seconds * 1000) / count))
  const tails = samples.flatMap(({ p99 }) => p99 ?? [])
  return {
    median: quantile(values, 0.5),
    lowest: Math.min(...values),
    highest: Math.max(...values),
    p99: tails.length > 0 ? quantile(tails, 0.5) : samples.length >= 20 ? quantile(values, 0.99) : undefined,
    rounds: samples.length,
  }
}
