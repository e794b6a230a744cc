// Adds up the Vitest reports in a folder for CI's last line. A failed step and a skipped test each count as a failure.
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

const folder = process.argv[2]
const read = (file) => readFileSync(join(folder, file), 'utf8')

const tests = readdirSync(folder)
  .filter((file) => file.endsWith('.json'))
  .flatMap((file) => JSON.parse(read(file)).testResults)
  .flatMap((file) => file.assertionResults)
const unpassed = tests.filter(({ status }) => status !== 'passed')
const steps = existsSync(join(folder, 'failed-steps')) ? read('failed-steps').trim().split('\n') : []

for (const { status, fullName } of unpassed) console.log(`Test ${status}: ${fullName}`)
for (const step of steps) console.log(`Step failed: ${step}`)
const failed = Math.max(unpassed.length, steps.length)
console.log(`${tests.length - unpassed.length} passed, ${failed} failed`)
process.exitCode = failed > 0 ? 1 : 0
