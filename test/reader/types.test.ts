import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { root, run, temporaryFolder } from '../support/process.ts'

const consumer = `
import { readCommand, streamOutput } from 'waybill/reader'
import * as z from 'zod'
import { defineFormat } from '${root}src/output/format.ts'

const note = defineFormat({ address: 'note.summary', schema: z.object({ title: z.string() }) })
const reading = await readCommand(['x'], { formats: [note, { address: 'note.count', version: 1, schema: z.number() }] })
// @ts-expect-error: there is no data before ok is checked
reading.data
if (!reading.ok) reading.error.code satisfies string
else if (reading.format === 'note.summary') reading.data.title satisfies string
else if (reading.format === 'note.count') reading.data satisfies number
else reading.format satisfies 'unknown'

for await (const record of streamOutput('', { formats: [note] })) {
  // @ts-expect-error: the record may be of an unknown format
  record.data.title
  // @ts-expect-error: that format was not listed
  record.format === 'note.count'
}
`

test('data is typed by its format, and cannot be used until the failure and the unknown are ruled out', async () => {
  const folder = temporaryFolder(join(root, 'node_modules/.cache'))
  writeFileSync(join(folder, 'consumer.mts'), consumer)
  const config = { extends: join(root, 'tsconfig.json'), include: [], files: ['consumer.mts'] }
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config))
  expect(await run(join(root, 'node_modules/typescript/bin/tsc'), ['-p', folder])).toMatchObject({
    code: 0,
    stdout: '',
  })
})
