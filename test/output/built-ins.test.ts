import { execFileSync, spawnSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Ajv2020 } from 'ajv/dist/2020.js'
import { build } from 'esbuild'
import { describe, expect, test } from 'vitest'
import { defineCli, envelopeSchemas } from 'waybill/output'
import chats from '../../examples/chats/app.ts'
import { root, temporaryFolder } from '../support/process.ts'
import { runInProcess } from './in-process.ts'

const ajv = new Ajv2020({ validateFormats: false })
const envelope = async (line: string, cli = chats) =>
  JSON.parse((await runInProcess(cli, [...line.split(' '), '--json'])).stdout)

test.each([
  ['--version', 'version'],
  ['schema', 'schema_doc'],
  ['formats', 'program_format_list'],
  ['examples', 'examples'],
  ['doctor', 'doctor'],
  ['completions fish', 'program_completion_script'],
  ['prime', 'prime'],
  ['c ls', 'conversation_summary_list'],
  ['c show nope', 'error'],
])('%s gives an envelope of kind %s that fits the published schemas', async (line, kind) => {
  const [given, { data: published }] = [await envelope(line), await envelope('schema')]
  expect(given.envelope_kind).toBe(kind)
  expect(ajv.validate(published.envelopes.envelope, given)).toBe(true)
  expect(ajv.validate(published.envelopes.record, given)).toBe(true)
  expect(ajv.validate(published.formats[given.format].schema, given.data)).toBe(true)
})

test('the envelope schema wants hints on a success and none on an error, and admits new keys', async () => {
  const isValid = ajv.compile(envelopeSchemas().envelope)
  const [{ hints, ...success }, error] = [await envelope('c ls'), await envelope('c show nope')]
  expect([success, { ...error, hints }, { ...error, later: 1 }].map((each) => isValid(each))).toEqual([
    false,
    false,
    true,
  ])
})

test('--version is the name and the version', async () => {
  expect((await runInProcess(chats, ['--version'])).stdout).toBe('chats 1.0.0\n')
  expect((await envelope('--version')).data.version).toBe('1.0.0')
})

test('formats is the registry', async () => {
  const { data } = await envelope('formats')
  const at = (address: string) => data.find((each: { address: string }) => each.address === address)
  expect(at('conversation.summary_list')).toMatchObject({
    served: [2, 1],
    deprecated: [1],
    commands: ['c ls', 'c show'],
  })
  expect(at('conversation.id_list').encodings).toEqual(['json', 'lines'])
  expect([at('conversation.match_list').open_enums, at('query.result').opaque]).toEqual([['/*/role'], ['']])
  expect(at('error')).toMatchObject({ version: 1, negotiable: false })
})

test('schema gives one version of a format, or what one command takes and gives', async () => {
  const older = (await envelope('schema conversation.summary_list=1')).data.formats['conversation.summary_list']
  expect([older.version, older.schema.items.required]).toEqual([1, ['id', 'title', 'messages']])
  const { inputs, formats } = (await envelope('schema c grep')).data
  expect([inputs['c grep'].required, Object.keys(formats)]).toEqual([
    ['pattern'],
    ['conversation.match_list', 'conversation.id_list'],
  ])
  expect((await envelope('schema query.reslt')).data.message).toContain('Did you mean "query.result"?')
})

test("doctor and prime include the program's own checks and sections", async () => {
  const cli = defineCli({
    name: 'tool',
    version: '1.0.0',
    commands: [],
    doctor: () => [{ name: 'disk', status: 'fail', detail: 'It is full.' }],
    prime: () => [{ title: 'Writing', lines: ['Read first.'] }],
  })
  expect(await runInProcess(cli, ['doctor'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('fail  disk: It is full.'),
  })
  expect((await runInProcess(cli, ['prime'])).stdout).toContain('## Writing\n- Read first.')
})

test('help is on stdout when it is asked for, and on stderr when a command is missing', async () => {
  expect(await runInProcess(chats, ['help', 'c', 'grep'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('-l, --list'),
  })
  expect(await runInProcess(chats, ['c'])).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('grep'),
  })
  expect((await envelope('c lss')).data.message).toBe('Unknown command "c lss". Did you mean "c ls"?')
})

/** Each prints what its shell offers for a line, given the script. */
const drivers = {
  bash: `source "$1"; read -ra COMP_WORDS <<< "$2"; [[ $2 == *' ' ]] && COMP_WORDS+=('')
    COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); $(complete -p chats | cut -d' ' -f5); printf '%s\\n' "\${COMPREPLY[@]}"`,
  zsh: `zmodload zsh/zpty; zpty shell zsh -f -i
    zpty -w shell "autoload compinit; compinit -u -D; source $1; compadd() { local -a m; builtin compadd -O m \\"\\$@\\"; print -l '' \\\${m/#/@@}; exit }"
    zpty -n -w shell "$2"$'\\t'; zpty -r shell > ~/seen; tr -d '\\r' < ~/seen | sed -n 's/^@@//p'`,
  fish: 'source $argv[1]; complete -C $argv[2]',
}

describe.each(['bash', 'zsh', 'fish'] as const)('completion in %s', (shell) => {
  test.skipIf(spawnSync(shell, ['-c', '']).error)('offers commands, flags and choices', async () => {
    const home = temporaryFolder()
    const script = join(home, 'script')
    writeFileSync(script, (await runInProcess(chats, ['completions', shell])).stdout)
    const offers = (line: string) =>
      execFileSync(shell, ['-c', drivers[shell], ...(shell === 'fish' ? [] : [shell]), script, line], {
        encoding: 'utf8',
        env: { PATH: process.env.PATH, HOME: home, TERM: 'xterm' },
        timeout: 30_000,
      })
        .trim()
        .split('\n')
        .sort()
    expect(offers('chats -F json c ')).toEqual(['grep', 'ls', 'show'])
    expect(offers('chats c grep text --li')).toEqual(['--list'])
    expect(offers('chats c ls -F js')).toEqual(['json', 'json-pretty'])
    expect(offers('chats completions ')).toEqual(['bash', 'fish', 'zsh'])
  })
})

test('chats loads no store, server or MCP code, and neither commander nor width tables until they are needed', async () => {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: ['examples/chats/main.ts'],
    bundle: true,
    format: 'esm',
    platform: 'node',
    write: false,
    metafile: true,
  })
  const allowed =
    /^(examples\/chats|src\/(json|protocol|output|entries\/output|surfaces\/cli(?!\/app))|.*node_modules\/(zod|commander|string-width|strip-ansi|ansi-regex|get-east-asian-width)\/)/
  expect(Object.keys(metafile.inputs).filter((path) => !allowed.test(path))).toEqual([])

  const atStart = new Set(['examples/chats/main.ts'])
  for (const path of atStart) {
    for (const each of metafile.inputs[path]?.imports ?? []) if (each.kind !== 'dynamic-import') atStart.add(each.path)
  }
  expect(atStart).toContain('src/surfaces/cli/run.ts')
  expect([...atStart].filter((path) => /node_modules\/(?!zod)/.test(path))).toEqual([])
})
