import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { defineCli, defineCliCommand, defineFormat } from 'waybill/output'
import * as z from 'zod'
import { runInProcess } from './in-process.ts'

const echoed = defineFormat({ address: 'input.echo', schema: z.unknown() })
const echo = defineCliCommand({
  name: 'task echo',
  description: 'Gives its input back.',
  input: z.object({
    ids: z.array(z.string()).optional(),
    title: z.string().optional(),
    offset: z.number().optional(),
    dryRun: z.boolean().optional(),
    all: z.boolean().optional(),
    sizes: z.array(z.int()).optional(),
    where: z.object({ open: z.boolean() }).optional(),
    version: z.string().optional(),
  }),
  positional: ['ids'],
  short: { title: 't', all: 'a' },
  formats: [echoed],
  run: ({ input, globals, result }) => result(echoed, { ...input, ...globals }),
})
const cli = defineCli({
  name: 'tool',
  version: '1.0.0',
  globals: z.object({ store: z.string().optional() }),
  commands: [echo],
})

async function given(args: string[], stdin?: string | Buffer) {
  const { code, stdout } = await runInProcess(cli, ['--json', 'task', 'echo', ...args], { stdin })
  return { code, data: JSON.parse(stdout).data }
}

describe('flags', () => {
  test.each([
    ['--offset -5', { offset: -5 }],
    ['--title=--json', { title: '--json' }],
    ['--title=', { title: '' }],
    ['--title -priority', { title: '-priority' }],
    ['--title 007', { title: '007' }],
    ['-at x', { all: true, title: 'x' }],
    ['-tx', { title: 'x' }],
    ['-5 -- --dry-run - -F', { ids: ['-5', '--dry-run', '-', '-F'] }],
    ['--dry-run a', { dryRun: true, ids: ['a'] }],
    ['--dry-run false', { dryRun: false }],
    ['--dry-run=false', { dryRun: false }],
    ['--no-dry-run', { dryRun: false }],
    ['--sizes 1 --sizes 2', { sizes: [1, 2] }],
    ['--sizes []', { sizes: [] }],
    ['--where {"open":"false"}', { where: { open: false } }],
    ['--version 2 --store x', { version: '2', store: 'x' }],
  ])('%s is read as it was meant', async (line, data) => {
    expect(await given(line.split(' '))).toEqual({ code: 0, data })
  })

  test.each([
    ['--dry-run=1', 'does not take "1"'],
    ['--dry-run=', 'does not take ""'],
    ['--dry-run --no-dry-run', 'given twice'],
    ['--dryrun', 'Did you mean --dry-run?'],
    ['--title --dry-run', '--title needs a value'],
    ['--title', '--title needs a value'],
    ['--title a --title b', 'given twice'],
    ['--offset=', '--offset: '],
    ['--offset 1e999', '--offset: '],
    ['--sizes 1 --sizes x', '--sizes/1: '],
    ['--__proto__ x', 'Unknown flag'],
    ['-F yaml', 'not an output format'],
    ['-F text', 'not both'],
    ['- -', 'Stdin can be read once'],
  ])('%s is a usage error', async (line, message) => {
    const { code, data } = await given(line.split(' '))
    expect([code, data.message, data.remediation[0].command]).toEqual([
      2,
      expect.stringContaining(message),
      'tool task echo --help',
    ])
  })

  test('a value that reads --json does not ask for JSON, even when parsing fails', async () => {
    for (const args of [
      ['--title=--json', '--bogus'],
      ['--bogus', '--', '--json'],
    ]) {
      const { code, stdout, stderr } = await runInProcess(cli, ['task', 'echo', ...args])
      expect([code, stdout, stderr]).toEqual([2, '', expect.stringMatching(/^error: Unknown flag/)])
    }
  })

  test('global flags may come before the name or inside it', async () => {
    const { stdout } = await runInProcess(cli, ['--store', 'task', 'task', '-F', 'json', 'echo', 'echo'])
    expect(JSON.parse(stdout).data).toEqual({ store: 'task', ids: ['echo'] })
  })

  test('any text survives as --flag=VALUE and after --', async () => {
    const text = fc.oneof(
      fc.string({ unit: 'grapheme' }),
      fc.string().map((each) => `--${each}`),
    )
    await fc.assert(
      fc.asyncProperty(text, async (title) => {
        expect((await given([`--title=${title}`, '--', title])).data).toEqual({ title, ids: [title] })
      }),
    )
  })

  test('whatever the arguments, --json gives one envelope and never a fault', async () => {
    const word = fc.oneof(
      fc.constantFrom('task', 'echo', '--', '-', '-t', '--sizes', '-F', '--=', '-at', '--no-'),
      fc.string(),
    )
    await fc.assert(
      fc.asyncProperty(fc.array(word, { maxLength: 5 }), async (args) => {
        fc.pre(!args.some((each) => /^-\w*h/.test(each)))
        const { code, stdout } = await runInProcess(cli, ['--json', ...args])
        expect([JSON.parse(stdout).ok, code]).toEqual(code === 0 ? [true, 0] : [false, 2])
      }),
    )
  })
})

describe('stdin', () => {
  test('ids are the same with a byte-order mark, CRLF and blank lines', async () => {
    expect((await given(['a', '-', 'd'], '\ufeffb\r\n\r\n c\r\n')).data).toEqual({ ids: ['a', 'b', 'c', 'd'] })
  })

  test('ids in UTF-16 are refused by name', async () => {
    const { code, data } = await given(['-'], Buffer.from('\ufeffb\n', 'utf16le'))
    expect([code, data.message]).toEqual([2, expect.stringContaining('UTF-16')])
  })
})

describe('a definition', () => {
  const named = (name: string, more = {}) => defineCliCommand({ name, description: '', run() {}, ...more })
  const define = (...commands: ReturnType<typeof named>[]) => defineCli({ name: 'tool', version: '1.0.0', commands })

  test('fails at start-up for a name that is taken or malformed', () => {
    expect(() => define(named('doctor'))).toThrow('"doctor" is a built-in command')
    expect(() => define(named('schema show'))).toThrow('"schema" is a built-in command')
    expect(() => define(named('a'), named('a'))).toThrow('Two commands')
    expect(() => define(named('--a'))).toThrow('not a command name')
    expect(() => define(named('a', { errors: { NotFound: '' } }))).toThrow('lower-kebab-case')
    expect(() => define(named('a', { streams: [echoed] }))).toThrow("Add it to the command's formats")
  })

  test.each(['error', 'message', 'plugin.x', 'Task.summary', 'task.summaryList'])(
    'cannot have the address %s',
    (address) => {
      expect(() => defineFormat({ address, schema: z.string() })).toThrow(`"${address}" is`)
    },
  )

  test('fails for a pointer that would match nothing', () => {
    expect(() => defineFormat({ address: 'a.b', schema: z.string(), opaque: ['body'] })).toThrow('not a JSON Pointer')
  })

  test('whose member would shadow an output flag fails its contract, doctor and run', async () => {
    const clashing = define(named('a', { input: z.object({ format: z.string() }) }))
    expect(() => clashing.contract()).toThrow('--format, which is in use')
    expect((await runInProcess(clashing, ['a'])).code).toBe(3)
    expect((await runInProcess(clashing, ['doctor'])).code).toBe(1)
  })

  test('of 300 commands builds the input of only the one that runs', async () => {
    const built: number[] = []
    const input = (index: number) => () => built.push(index) && z.object({})
    const many = define(...Array.from({ length: 300 }, (_, index) => named(`group c${index}`, { input: input(index) })))
    expect((await runInProcess(many, ['--help'])).code).toBe(0)
    expect((await runInProcess(many, ['group', 'c7'])).code).toBe(0)
    expect(built).toEqual([7])
  })

  test('gives its contract without running anything', () => {
    const failing = named('fail', { errors: { 'no-luck': 'No luck.' }, run: () => expect.unreachable() })
    const { name, formats, inputs, codes } = define(echo, failing).contract()
    expect([name, formats, codes, Object.keys(inputs)]).toEqual([
      'tool',
      [echoed],
      ['tool:no-luck'],
      ['task echo', 'fail'],
    ])
    expect(inputs['task echo']?.properties?.offset).toEqual({ type: 'number' })
  })
})
