import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { dont, tool } from '../reader/tool.ts'
import { bundle, run, temporaryFolder } from '../support/process.ts'

const waybill = await bundle('src/tool/main.ts')

test('the command runs once, with its own words and input', async () => {
  const cwd = temporaryFolder()
  const command = ['sh', '-c', 'echo "$@" $(cat) >> runs; echo "$0"', JSON.stringify(dont())]
  const words = ['--json', '-F', 'text', '--help', '--', '-', '$HOME', '[1]']
  const { code, stdout } = await run(waybill, ['lint', '--', ...command, ...words], { cwd, stdin: 'in' })
  expect({ code, stdout }).toEqual({ code: 0, stdout: 'No departure(s) in 1 record(s). The command exited with 0.\n' })
  expect(readFileSync(join(cwd, 'runs'), 'utf8')).toBe(`${words.join(' ')} in\n`)
})

test("a departure exits with 1, and a tool's text cannot restyle the terminal", async () => {
  const { code, stdout } = await run(waybill, ['lint', '--', ...tool({ out: ['\x1b[2J', dont({ hints: undefined })] })])
  expect(code).toBe(1)
  expect(stdout).toContain('hints-missing at stdout:2 /hints')
  expect(stdout).not.toContain('\x1b')
})

test.each([
  ['no command', [], 'missing'],
  ['a command that is not there', ['--', './no-such-tool'], 'could not be started'],
  ['a command with no -- before it', ['true', '--json'], 'Put --'],
])('%s is a usage error', async (_, args, words) => {
  const { code, stdout } = await run(waybill, ['lint', '--json', ...args])
  expect(code).toBe(2)
  expect(JSON.parse(stdout).data.message).toContain(words)
})

test("the tool's own output is versioned, and departs in no way", async () => {
  const own = [process.execPath, waybill, 'lint', '--json', '--format-version=1', '--', 'true']
  const { code, stdout } = await run(waybill, ['lint', '-F', 'json', '--', ...own])
  expect(code).toBe(0)
  const data = { exitCode: 1, signal: null, records: 1, departures: [] }
  expect(JSON.parse(stdout)).toEqual({ format: 'lint.report', version: 1, data })
})
