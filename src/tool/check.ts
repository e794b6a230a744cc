import { dirname, join } from 'node:path'
import { commandLine, defineCliCommand, defineFormat, type View, WaybillError } from '../entries/output.ts'
import { shape } from '../json/shapes.ts'
import { equal, type Json } from '../json/value.ts'
import { type Change, changesBetween } from '../output/compat/changes.ts'
import { lockOf } from '../output/compat/lock.ts'
import { quoted } from '../protocol/refusal.ts'
import { plainSchema } from '../protocol/schema.ts'
import { commandLineFor } from '../protocol/shell.ts'
import { findModule, loadContract } from './definitions.ts'
import { lockName, readLock, writeLock } from './lock-file.ts'

interface Input {
  module?: string
  update?: boolean
  lock?: string
  breakInput?: string[]
  breakCode?: string[]
}

interface Report {
  lock: string
  passed: boolean
  updated: boolean
  changes: (Change & { accepted?: boolean })[]
}

const change = shape.object({
  subject: shape.choice(['format', 'input', 'output', 'code']),
  address: shape.string("A format's address, a command's name or a refusal code."),
  'version?': shape.integer(),
  pointer: shape.string('Into the data or the input. `*` is any element.'),
  message: shape.string(),
  breaking: shape.boolean(),
  'remedy?': shape.string(),
  'accepted?': shape.boolean('A break that was named with --break-input or --break-code.'),
})

const report = defineFormat({
  address: 'check.report',
  version: 1,
  description: 'How the definitions differ from the lock file.',
  schema: plainSchema<Report>(() =>
    shape.object({
      lock: shape.string(),
      passed: shape.boolean(),
      updated: shape.boolean(),
      changes: shape.array(change),
    }),
  ),
  openEnums: ['/changes/*/subject'],
})

export const check = defineCliCommand({
  name: 'check',
  description: 'Fail on a change to a format, an input or a code that could break a caller.',
  input: plainSchema<Input>(() =>
    shape.object({
      'module?': shape.string('The file whose default export is the application or CLI. The default is app.ts.'),
      'update?': shape.boolean('Write the lock file, unless a change is breaking.'),
      'lock?': shape.string(`The lock file. The default is ${lockName} beside the module.`),
      'breakInput?': shape.array(
        shape.string(),
        'With --update, accept breaks in how this command is called or what it emits.',
      ),
      'breakCode?': shape.array(shape.string(), 'With --update, accept the removal of this refusal code.'),
    }),
  ),
  positional: ['module'],
  formats: [report],
  examples: [{ command: 'waybill check app.ts', description: 'Compare the definitions with the lock file.' }],
  async run({ input, process, signal, result, hint }) {
    if (!input.update && (input.breakInput || input.breakCode)) {
      throw new WaybillError('usage', 'A break is accepted only by writing the lock. Add --update.')
    }
    const module = findModule(input.module, ['app', 'cli'], process.cwd())
    const file = input.lock ?? join(dirname(module), lockName)
    const update = commandLineFor(['waybill', 'check', '--update', ...(input.lock ? [`--lock=${file}`] : [])], module)

    const before = await readLock(file, process.cwd())
    if (!before && !input.update) throw lockMissing(file, update)
    const after = lockOf(await loadContract(module, process, signal), before)
    if (before && before.name !== after.name) throw lockOfAnother(file, before.name, module, after.name)
    const changes = withAcceptances(before ? changesBetween(before, after) : [], input)

    const passed = !changes.some(isBlocking)
    const isStale = !equal(before as unknown as Json, after as unknown as Json)
    const updated = passed && isStale && input.update === true
    if (updated) await writeLock(file, process.cwd(), after)
    else if (passed && isStale) hint({ command: update, description: 'Put these changes in the lock.' })
    return result(report, { lock: file, passed, updated, changes }, { negative: !passed })
  },
  text: ({ data }) => viewOf(data),
})

function lockMissing(file: string, update: string): WaybillError {
  return new WaybillError(
    'configuration',
    `There is no lock file ${file}. Run with --update to write it, and commit it.`,
    {
      remediation: [
        { command: 'waybill check --help', description: 'See how to name a lock file that is elsewhere.' },
        { command: update, description: 'Write the first lock.' },
      ],
    },
  )
}

function lockOfAnother(file: string, owner: string, module: string, name: string): WaybillError {
  const advice = 'Name its own lock with --lock. If the program was renamed, change "name" in the lock.'
  return new WaybillError(
    'configuration',
    `${file} is the lock of ${quoted(owner)}, and ${module} defines ${quoted(name)}. ${advice}`,
  )
}

function isBlocking({ breaking, accepted }: Report['changes'][number]): boolean {
  return breaking && !accepted
}

/** Which `--break-` flag accepts a break in each subject. There is none for a format. */
const acceptedAs = { format: undefined, input: 'input', output: 'input', code: 'code' } as const

/** A name that accepts nothing is refused, so that none stays in a script to wave a later break through. */
function withAcceptances(changes: Change[], { breakInput = [], breakCode = [] }: Input): Report['changes'] {
  const named = { input: breakInput, code: breakCode }
  for (const [subject, names] of Object.entries(named)) {
    const breaks = changes.filter((each) => each.breaking && acceptedAs[each.subject] === subject)
    const idle = names.find((name) => !breaks.some(({ address }) => address === name))
    if (idle !== undefined)
      throw new WaybillError('usage', `--break-${subject} ${quoted(idle)} names no breaking change.`)
  }
  return changes.map((each) => {
    const subject = acceptedAs[each.subject]
    if (!each.breaking || !subject) return each
    if (named[subject].includes(each.address)) return { ...each, remedy: undefined, accepted: true }
    const flags = commandLine('--update', `--break-${subject}=${each.address}`)
    return { ...each, remedy: `${each.remedy} To break it on purpose, run with ${flags}` }
  })
}

function viewOf({ lock, passed, updated, changes }: Report): View {
  const section = (title: string, tone: 'bad' | 'warning' | 'good', listed: Change[]): View[] =>
    listed.length === 0 ? [] : [{ line: [{ text: title, tone }] }, ...listed.map(changeView), '']
  const outcome = updated ? `Wrote ${lock}.` : changes.length > 0 ? 'No change is breaking.' : `${lock} is up to date.`
  const [safe, accepted] = [changes.filter((each) => !each.breaking), changes.filter((each) => each.accepted)]
  return [
    ...section('Safe:', 'good', safe),
    ...section('Broken on purpose:', 'warning', accepted),
    ...section('Breaking:', 'bad', changes.filter(isBlocking)),
    { line: [passed ? outcome : `The check failed, and ${lock} is unchanged.`] },
  ]
}

function changeView({ subject, address, version, pointer, message, remedy }: Change, at: number, all: Change[]): View {
  const place = `${version === undefined ? '' : `, version ${version}`}${pointer && `, at ${pointer}`}`
  const line: View = { line: [`  ${subject} `, { text: address, tone: 'strong' }, `${place}: ${message}`] }
  const isShared = all[at + 1]?.address === address && all[at + 1]?.remedy === remedy
  return remedy && !isShared ? [line, { line: [{ text: `    ${remedy}`, tone: 'faint' }] }] : line
}
