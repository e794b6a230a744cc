import { Command, Option } from 'commander'
import { beforeAll, describe, expect, test } from 'vitest'
import { adaptCommander, defineFormat } from 'waybill/output'
import * as z from 'zod'
import { bundle, run } from '../support/process.ts'

let program: string
beforeAll(async () => {
  program = await bundle('test/output/legacy.ts')
})

const legacy = (line: string) => run(program, line.split(' '))

describe.concurrent('a commander program', () => {
  test('keeps its own --json and exit codes where it has not opted in', async () => {
    expect(await legacy('status --json')).toEqual({ code: 7, stdout: '{"up":false}\n', stderr: '' })
    expect(await legacy('status --envelope')).toMatchObject({ code: 1, stdout: '' })
  })

  test('gives both densities under its own spellings', async () => {
    const lean = await legacy('--region eu user find ann --limit 2 -o json --format-version 1')
    const data = [{ name: 'ann@eu' }, { name: 'ann@eu' }]
    expect([JSON.parse(lean.stdout), lean.stderr]).toEqual([
      { format: 'user.summary_list', version: 1, data },
      'searching\n',
    ])
    expect(JSON.parse((await legacy('user find ann --envelope')).stdout)).toMatchObject({
      ok: true,
      cli_version: '2.3.0',
    })
  })

  test.each([
    ['ann --format-version 2', 21, 'format-too-new'],
    ['ann --bogus', 2, 'usage'],
    ['ann --limit x', 2, 'usage'],
    ['--limit 1', 2, 'usage'],
  ])('refuses %s before the handler, with a remediation that it has', async (line, exit, name) => {
    const { code, stdout, stderr } = await legacy(`user find ${line} --envelope`)
    expect([code, stderr]).toEqual([exit, ''])
    expect(JSON.parse(stdout).data).toMatchObject({ code: name, remediation: [{ command: 'legacy user find --help' }] })
  })

  test("keeps commander's words for a mistake in text, and puts it on stderr in the lean density", async () => {
    expect(await legacy('user find a --bogus')).toMatchObject({ code: 2, stderr: "error: unknown option '--bogus'\n" })
    const { stdout, stderr } = await legacy('user find a --bogus -o json')
    expect([stdout, JSON.parse(stderr).format]).toEqual(['', 'error'])
  })

  test('names a dashed argument as commander names an option', async () => {
    expect(JSON.parse((await legacy('book show b1 --envelope')).stdout).data).toEqual([{ name: 'b1' }])
  })

  test.each(['--json', '--format csv'])("runs the old action for a parent's own %s, or refuses it", async (flag) => {
    expect(await legacy(`book show b1 ${flag}`)).toEqual({ code: 5, stdout: '{"book":"b1"}\n', stderr: '' })
    expect(await legacy(`book show b1 ${flag} --format-version 1`)).toMatchObject({ code: 2, stdout: '' })
    const advice = expect.stringContaining('For JSON, use --output json or --envelope.')
    expect(await legacy(`book list ${flag}`)).toMatchObject({ code: 2, stdout: '', stderr: advice })
  })

  test('gives its own codes', async () => {
    const { code, stdout } = await legacy('user find nobody --envelope')
    expect([code, JSON.parse(stdout).data.code]).toEqual([1, 'legacy:user-missing'])
  })
})

test("a clash with a command's flag or a parent's fails at start-up", () => {
  const root = new Command('tool').option('-F, --force')
  const own = root.command('a').option('--json')
  const adapt = (flags: object) => () => adaptCommander(root, { process, flags }).action(own, { run() {} })
  expect(adapt({})).toThrow('"a" already takes -F. Give adaptCommander another spelling in flags.format')
  expect(adapt({ format: '--format' })).toThrow('"a" already takes --json')
  expect(adapt({ format: '--format', json: false })).not.toThrow()
})

test('the contract has the inputs that commander declares', () => {
  const format = defineFormat({ address: 'a.b', schema: z.string() })
  const root = new Command('tool')
  const output = adaptCommander(root, { process })
  const command = root.command('add').argument('<files...>').option('--dry-run')
  command.addOption(new Option('--size <size>').choices(['s', 'l']).makeOptionMandatory())
  output.action(command, { formats: [format], errors: { full: 'It is full.' }, run: () => expect.unreachable() })
  const properties = {
    files: { type: 'array', items: { type: 'string' } },
    dryRun: { type: 'boolean' },
    size: { type: 'string', enum: ['s', 'l'] },
  }
  expect(output.contract()).toEqual({
    name: 'tool',
    formats: [format],
    inputs: { add: { type: 'object', properties, required: ['files', 'size'] } },
    commands: {
      add: {
        emits: ['a.b'],
        positionals: ['files...'],
        flags: ['--dry-run', '--size <value>', '--format <value>', '-F <value>', '--json', '--format-version <value>'],
      },
    },
    codes: ['tool:full'],
  })
})
