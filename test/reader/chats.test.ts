import { expect, test } from 'vitest'
import { lintCommand, readCommand, streamCommand } from 'waybill/reader'
import { event, idList, queryResult, summaryList } from '../../examples/chats/formats.ts'
import { bundle } from '../support/process.ts'

const program = await bundle('examples/chats/main.ts')
const chats = (words) => [process.execPath, program, ...words.split(' ')]

test.each(['--json', '-F json', '-F json-pretty'])(
  'with %s, an older pin is served and a newer refused',
  async (mode) => {
    const older = { address: summaryList.address, ...summaryList.older[0] }
    const reading = await readCommand(chats(`c ls ${mode}`), { formats: [older] })
    expect(reading).toMatchObject({ ok: true, version: 1, warnings: [{ rule_name: 'format-deprecated' }] })
    expect(reading.data[0]).toHaveProperty('messages')
    const refused = await readCommand(chats(`c ls ${mode}`), { formats: [{ ...summaryList, version: 3 }] })
    expect(refused).toMatchObject({ ok: false, error: { origin: 'tool', code: 'format-too-new', exit_code: 21 } })
  },
)

test('a search with no match is a result', async () => {
  const reading = await readCommand(chats('c grep -l nowhere -F json'), { formats: [idList] })
  expect(reading).toMatchObject({ ok: true, negative: true, data: [] })
})

test("a query's result is read past its events", async () => {
  const reading = await readCommand(chats('query hi --schema {"properties":{"a":{}}} -F json'), {
    formats: [queryResult],
  })
  expect(reading).toMatchObject({ ok: true, data: { a: 'hi' } })
})

test('a long stream arrives whole and in order', async () => {
  let next = 0
  for await (const { data } of streamCommand(chats('query --events 20000 -F json'), { formats: [event] })) {
    if (data.sequence === next) next++
  }
  expect(next).toBe(20_000)
})

test.each([
  'c ls --json',
  'c ls -F json-pretty --format-version 1',
  'c ls -F json --format-version 0',
  'c show nothing --json',
  'query -F json',
  '--bogus --json',
  '--version --json',
])('chats %s departs in no way', async (words) => {
  expect(await lintCommand(chats(words))).toMatchObject({ records: expect.any(Number), departures: [] })
})
