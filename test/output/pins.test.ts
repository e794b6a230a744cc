import { beforeAll, describe, expect, test } from 'vitest'
import { bundle, run } from '../support/process.ts'

let program: string
beforeAll(async () => {
  program = await bundle('examples/chats/main.ts')
})

const chats = (line: string, stdin?: string) => run(program, line.split(' '), { stdin })
const records = (text: string) =>
  text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))
const withSchema = 'query --events 1 --schema {"properties":{"answer":{}}}'

describe.concurrent('the pinning table', () => {
  test('with no pin, the current version is emitted in exactly three keys', async () => {
    const { code, stdout } = await chats('c ls -F json')
    expect(code).toBe(0)
    expect(JSON.parse(stdout)).toEqual({ format: 'conversation.summary_list', version: 2, data: expect.any(Array) })
  })

  test.each(['auto', 'text', 'text-pretty', 'json', 'json-pretty'])(
    'a pin means the same under -F %s',
    async (mode) => {
      const [plain, ...pinned] = await Promise.all(
        ['', ' --format-version=1', ' --format-version=0', ' --format-version=2'].map((pin) =>
          chats(`c grep -l cache -F ${mode}${pin}`),
        ),
      )
      expect(pinned.map(({ code }) => code)).toEqual([0, 20, 21])
      expect(pinned.map(({ stdout }) => stdout)).toEqual([plain?.stdout, '', ''])
    },
  )

  test('json-pretty is the same record at the same version, on several lines', async () => {
    const [compact, pretty] = [await chats('c ls -F json'), await chats('c ls -F json-pretty')]
    expect(JSON.parse(pretty.stdout)).toEqual(JSON.parse(compact.stdout))
    expect(records(compact.stdout)).toHaveLength(1)
    expect(pretty.stdout.split('\n').length).toBeGreaterThan(10)
  })

  test('a line encoding can be pinned, and keeps its bytes', async () => {
    expect(await chats('c grep -l cache --format-version 1')).toEqual({
      code: 0,
      stdout: 'chat-3\nchat-1\n',
      stderr: '',
    })
  })

  test('a pin on a table is a usage error, in text', async () => {
    const { code, stdout, stderr } = await chats('c ls --format-version=2')
    expect([code, stdout]).toEqual([2, ''])
    expect(stderr).toMatch(/^error: This invocation emits no machine format/)
  })

  test.each([
    ['a version above any', 'c ls --format-version=3', 21, 'format-too-new'],
    ['a huge version', 'c ls --format-version=99999999999999999999999', 21, 'format-too-new'],
    ['version 0, once 1 has shipped', 'c ls --format-version=0', 20, 'format-too-old'],
    ['an unknown address', 'c ls --format-version=no.such=1', 2, 'usage'],
    ['an address of another invocation', 'c grep cache --format-version=conversation.id_list=1', 2, 'usage'],
    ['the error format', 'c ls --format-version=error=1', 2, 'usage'],
    ['a command with no machine format', 'plugin ran --format-version=0', 2, 'usage'],
    ['a plugin, pinned before its name', '--format-version=0 plugin ran', 2, 'usage'],
    ['two bare pins', 'c ls --format-version=2 --format-version=2', 2, 'usage'],
    [
      'two pins of one address',
      'query --format-version=conversation.event=0 --format-version=conversation.event=1',
      2,
      'usage',
    ],
    [
      'a bare and an explicit pin of the primary',
      'c ls --format-version=1 --format-version=conversation.summary_list=2',
      2,
      'usage',
    ],
    ['a pin that is no number', 'c ls --format-version=1.5', 2, 'usage'],
    ['a bad pin on a by-product', `${withSchema} --format-version=conversation.event=1`, 21, 'format-too-new'],
  ])('%s is refused on stderr, with nothing on stdout', async (_, line, exit, name) => {
    const { code, stdout, stderr } = await chats(`-F json ${line}`)
    expect([code, stdout]).toEqual([exit, ''])
    expect(JSON.parse(stderr)).toMatchObject({ format: 'error', version: 1, data: { code: name, exit_code: exit } })
  })

  test('explicit pins repeat, one an address', async () => {
    const pins = '--format-version=conversation.event=0 --format-version=query.result=1'
    const { stdout } = await chats(`${withSchema} -F json ${pins}`)
    expect(records(stdout).map(({ format, version }) => [format, version])).toEqual([
      ['conversation.event', 0],
      ['query.result', 1],
    ])
  })

  test('the arguments decide which format a bare pin is for', async () => {
    const lines = [`query -F json --format-version=1`, `${withSchema} -F json --format-version=1`]
    expect((await Promise.all(lines.map((line) => chats(line)))).map(({ code }) => code)).toEqual([21, 0])
  })

  test('with --json a refused pin is one envelope on stdout', async () => {
    const { code, stdout, stderr } = await chats('c ls --json --format-version=3')
    expect([code, stderr]).toEqual([21, ''])
    expect(JSON.parse(stdout).data.metadata).toEqual({
      format: 'conversation.summary_list',
      requested: 3,
      served: [2, 1],
    })
  })
})

describe.concurrent('machine records', () => {
  test('an older version stays served, with one warning that it is deprecated', async () => {
    const { version, data, warnings } = JSON.parse((await chats('c ls -F json --format-version=1')).stdout)
    expect([version, data[0]]).toEqual([1, { id: 'chat-3', title: 'Flaky deploy', messages: 2 }])
    expect(warnings).toEqual([expect.objectContaining({ rule_name: 'format-deprecated' })])
  })

  test('every line of a stream is a whole record', async () => {
    const all = records((await chats('query -F json --events 5000')).stdout)
    expect(all.map(({ data }) => data.sequence)).toEqual([...Array(5000).keys()])
    expect(new Set(all.map((record) => Object.keys(record).join()))).toEqual(new Set(['format,version,data']))
  })

  test('a stream is refused with --json, and left out where it is a by-product', async () => {
    const [refused, result] = [await chats('query --json'), await chats(`${withSchema} --json`)]
    expect([refused.code, JSON.parse(refused.stdout).data.code]).toEqual([2, 'usage'])
    expect(JSON.parse(result.stdout)).toMatchObject({ format: 'query.result', data: { answer: 'Hello' } })
  })

  test('JSON that text mode prints is announced and can be pinned', async () => {
    const { stdout } = await chats(`${withSchema} --format-version=1`)
    expect(stdout).toBe('> Hello\n{"format":"query.result","version":1,"data":{"answer":"Hello"}}\n')
  })

  test('an empty result has the address of a full one', async () => {
    const { stdout } = await chats('attachment ls --conversation chat-1 -F json')
    expect(JSON.parse(stdout)).toEqual({ format: 'attachment.summary_list', version: 0, data: [] })
  })

  test('a search with no match is a result that exits with 1', async () => {
    const { code, stdout } = await chats('c grep -l zebra --json')
    expect([code, JSON.parse(stdout)]).toMatchObject([1, { ok: true, format: 'conversation.id_list', data: [] }])
  })

  test('auto is text even in a pipe, and neither a table nor help has an envelope', async () => {
    expect((await chats('c ls')).stdout).toMatch(/^ID +TITLE/)
    expect((await chats('c ls --help -F json')).stdout).toMatch(/^Usage: chats c ls/)
  })

  test('a failure is a record in JSON modes and a sentence in text', async () => {
    const [json, text] = [await chats('c show nope -F json-pretty'), await chats('c show nope')]
    expect([json.code, json.stdout, text.code, text.stdout]).toEqual([1, '', 1, ''])
    expect(JSON.parse(json.stderr).data).toMatchObject({ code: 'chats:conversation-missing', entity_id: 'nope' })
    expect(text.stderr).toBe(
      'error: No conversation is "nope". [chats:conversation-missing]\n  chats c ls  # List the conversations.\n',
    )
  })

  test('the ids that one command prints can be piped into another', async () => {
    const { stdout } = await chats('c show - -F json', (await chats('c grep -l cache')).stdout)
    expect(JSON.parse(stdout).data.map(({ id }: { id: string }) => id)).toEqual(['chat-3', 'chat-1'])
  })
})

describe.concurrent('a plugin', () => {
  test('gets its arguments unread, and its text has no envelope', async () => {
    expect(await chats('-F json plugin 0 --bogus $HOME')).toEqual({ code: 0, stdout: '0 --bogus $HOME\n', stderr: '' })
  })

  test.each([1, 20, 21])('that exits with %i makes the program exit with 1', async (status) => {
    const { code, stderr } = await chats(`-F json plugin ${status}`)
    expect([code, JSON.parse(stderr).data.metadata.plugin_exit_code]).toEqual([1, status])
  })

  test('leaves stdout to the envelope with --json', async () => {
    const { stdout, stderr } = await chats('--json plugin hello')
    expect([JSON.parse(stdout).envelope_kind, stderr]).toEqual(['empty', 'hello\n'])
  })
})
