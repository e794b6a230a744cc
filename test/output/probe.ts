import { setTimeout as delay } from 'node:timers/promises'
import { defineCli, defineCliCommand, defineFormat, definePlugin, runCli } from 'waybill/output'
import * as z from 'zod'

// A program whose commands misbehave on request.

const note = defineFormat({ address: 'note.summary', version: 1, schema: z.object({ text: z.string() }) })
const other = defineFormat({ address: 'note.other', schema: z.string() })

const noisy = defineCliCommand({
  name: 'noisy',
  description: 'Writes where it should not.',
  formats: [note],
  run({ result }) {
    console.log('logged')
    process.stdout.write('written\n')
    setTimeout(() => console.log('late'), 20)
    return result(note, { text: 'quiet' })
  },
})

const big = defineCliCommand({
  name: 'big',
  description: 'Gives a megabyte.',
  input: z.object({ refuse: z.boolean().optional() }),
  formats: [note],
  errors: { refused: 'It was refused.' },
  run: ({ input, result, fail }) =>
    input.refuse ? fail('refused', 'é'.repeat(1 << 20)) : result(note, { text: 'é'.repeat(1 << 20) }),
})

const endless = defineCliCommand({
  name: 'endless',
  description: 'Streams for ever, and says how far it got.',
  formats: [note],
  streams: [note],
  run({ stream }) {
    let made = 0
    process.on('SIGUSR2', () => console.error(`made ${made}`))
    function* notes() {
      try {
        for (; ; made++) yield { text: `note ${made}` }
      } finally {
        console.error('freed')
      }
    }
    return stream(note, notes())
  },
})

const slow = defineCliCommand({
  name: 'slow',
  description: 'Emits two records, then waits.',
  formats: [note],
  streams: [note],
  async run({ emit }) {
    await emit(note, { text: 'first' })
    await emit(note, { text: 'second' })
    await delay(600_000)
  },
})

const serve = defineCliCommand({
  name: 'serve',
  description: 'Winds down by itself.',
  handlesSignal: true,
  async run({ signal, rawOutput }) {
    const out = rawOutput()
    out.write('ready\n')
    await delay(600_000, undefined, { signal }).catch(() => delay(400))
    out.write('wound down\n')
  },
})

const faulty = defineCliCommand({
  name: 'faulty',
  description: 'Breaks a promise.',
  input: z.object({ how: z.enum(['undeclared', 'misfit', 'nothing', 'throw', 'timer']) }),
  positional: ['how'],
  formats: [note, other],
  formatsFor: () => [note],
  async run({ input: { how }, result }) {
    if (how === 'undeclared') return result(other, 'secret')
    if (how === 'misfit') return result(note, { text: 7 as never })
    if (how === 'throw') throw new Error('secret')
    if (how === 'nothing') return
    setImmediate(() => Promise.reject(new Error('secret')))
    await delay(600_000)
  },
})

const work = defineCliCommand({
  name: 'work',
  description: 'Shows that it ran.',
  formats: [note],
  run({ result }) {
    console.error('worked')
    return result(note, { text: 'done' })
  },
})

const absent = definePlugin({ name: 'absent', description: 'Is not installed.', command: ['./no-such-plugin'] })

await runCli(
  defineCli({
    name: 'probe',
    version: '1.0.0',
    commands: [noisy, big, endless, slow, serve, faulty, work, absent],
  }),
  process,
)
