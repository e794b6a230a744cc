import { defineCliCommand, defineFormat, type View, WaybillError } from '../entries/output.ts'
import { type Departure, type LintReport, lintCommand, ReadFailure } from '../entries/reader.ts'
import { shape } from '../json/shapes.ts'
import { plainSchema } from '../protocol/schema.ts'

const departure = shape.object({
  rule: shape.string(),
  specification: shape.choice(['jp', 'dont', 'both']),
  channel: shape.choice(['stdout', 'stderr']),
  line: shape.nullable(shape.integer('Where it was first seen. Null if it is about the run as a whole.')),
  pointer: shape.string('Into the envelope.'),
  message: shape.string(),
  count: shape.integer(),
})

const report = defineFormat({
  address: 'lint.report',
  version: 1,
  description: "How one run of a tool departs from JP's versioned envelope and from dont's.",
  schema: plainSchema<LintReport>(() =>
    shape.object({
      exitCode: shape.nullable(shape.integer()),
      signal: shape.nullable(shape.string()),
      records: shape.integer('The JSON objects that were checked.'),
      departures: shape.array(departure),
    }),
  ),
})

export const lint = defineCliCommand({
  name: 'lint',
  description: 'Run a command once, and report how its output departs from the envelope specifications.',
  input: plainSchema<{ command: string[] }>(() =>
    shape.object({
      command: shape.array(shape.string(), 'The command, after --. It is run as given.', { minItems: 1 }),
    }),
  ),
  positional: ['command'],
  formats: [report],
  examples: [{ command: 'waybill lint -- waybill --version --json', description: "Lint Waybill's own output." }],
  async run({ input: { command }, process, signal, result }) {
    // Without the `--`, flags such as --json would be taken as ours, and another command run than was written.
    if (process.argv.at(-command.length - 1) !== '--') {
      throw new WaybillError('usage', 'Put -- before the command: waybill lint -- COMMAND.')
    }
    const found = await lintCommand(command, { stdin: 'inherit', signal }).catch((thrown) => {
      if (!(thrown instanceof ReadFailure)) throw thrown
      throw new WaybillError(thrown.error.code === 'too-large' ? 'too-large' : 'usage', thrown.message)
    })
    return result(report, found, { negative: found.departures.length > 0 || found.signal !== null })
  },
  text: ({ data }) => viewOf(data),
})

function viewOf({ exitCode, signal, records, departures }: LintReport): View {
  const ending = signal ? `was stopped by ${signal}` : `exited with ${exitCode}`
  const summary = `${departures.length || 'No'} departure(s) in ${records} record(s). The command ${ending}.`
  return [...departures.map(departureView), { line: [summary] }]
}

const specifications = { jp: 'JP', dont: 'dont', both: 'JP and dont' }

function departureView({ rule, specification, channel, line, pointer, message, count }: Departure): View {
  const place = [line && `${channel}:${line}`, pointer].filter(Boolean).join(' ')
  const times = count > 1 ? `, ${count} times` : ''
  return {
    line: [
      { text: rule, tone: 'bad' },
      `${place && ` at ${place}`}: ${message} `,
      { text: `(${specifications[specification]}${times})`, tone: 'faint' },
    ],
  }
}
