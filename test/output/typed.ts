import { defineCliCommand, defineFormat } from 'waybill/output'
import * as z from 'zod'

// Compiled, never run. Each marked line must not compile.

const note = defineFormat({ address: 'note.summary', schema: z.object({ text: z.string() }) })
const twin = defineFormat({ address: 'note.twin', schema: z.object({ text: z.string() }) })
const count = defineFormat({ address: 'note.count', schema: z.int() })
const about = { name: 'a', description: '' }

defineCliCommand({
  ...about,
  input: () => z.object({ size: z.int().default(1) }),
  // @ts-expect-error: no such member
  positional: ['sise'],
  formats: [note, count],
  // @ts-expect-error: not among its formats
  formatsFor: () => [twin],
  errors: { 'too-big': '' },
  text: (record) => (record.format === 'note.count' ? record.data.toFixed() : record.data.text),
  run({ input, result, emit, stream, fail }) {
    input.size satisfies number
    // @ts-expect-error: an undeclared address, though of the same shape
    result(twin, { text: '' })
    // @ts-expect-error: an undeclared address
    emit(twin, { text: '' })
    // @ts-expect-error: the data of its other format
    result(note, 1)
    // @ts-expect-error: the records of its other format
    stream(count, [{ text: '' }])
    // @ts-expect-error: an undeclared code
    fail('too-small')
    return input.size > 9 ? fail('too-big') : result(count, input.size)
  },
})

// @ts-expect-error: an undeclared address in an outcome
defineCliCommand({ ...about, formats: [note], run: () => ({ ok: true, format: 'note.twin', data: { text: '' } }) })

// @ts-expect-error: it declares no format at all
defineCliCommand({ ...about, run: ({ result }) => result(note, { text: '' }) })
