import { decodeStrings } from '../../../json/decode.ts'
import type { JsonSchema } from '../../../json/schema.ts'
import { shape } from '../../../json/shapes.ts'
import type { JsonObject } from '../../../json/value.ts'
import type { ActionDescription } from '../../../protocol/action.ts'
import { WaybillError } from '../../../protocol/failure.ts'
import { type CliCommand, uncheckedInput } from '../command.ts'
import { actionCommand } from './action-command.ts'
import type { Application } from './application.ts'
import { clearFlag, type Fields, fieldsOf, inputWith, nullableIn, setFlag, valuesOf } from './fields.ts'
import { openSource, readJson } from './files.ts'
import { framingOf, operationFlags } from './framing.ts'
import { globalNames } from './globals.ts'
import { withNextPage } from './next-page.ts'

/** To these actions, a person, an agent or a session is what they are about, and not who is calling. */
const ownIdentity: Record<string, string[] | undefined> = {
  log: ['person', 'agent', 'session'],
  'token.create': ['person', 'agent'],
  'operation.show': ['person'],
}

/** The command of a query, or of any action whose input is its flags. */
export function plainCommand(app: Application, action: ActionDescription): CliCommand {
  const { name, positional } = action
  const overrides = Object.hasOwn(ownIdentity, name) ? ownIdentity[name] : undefined
  const fields = (): Fields =>
    fieldsOf(action.input(), { taken: globalNames.filter((each) => !overrides?.includes(each)), positional })
  const clears = (all: Fields): boolean => !all.all.has('clear') && nullableIn(all).length > 0
  const flagsOf = (all: Fields): JsonSchema =>
    inputWith(
      all,
      {},
      {
        ...((all.flagged.length < all.all.size || clears(all)) && setFlag()),
        ...(clears(all) && clearFlag('A member to give as null.')),
      },
    )
  return actionCommand(app, action, {
    input: uncheckedInput(() => flagsOf(fields())),
    positional,
    overrides,
    ...(name === 'export' && { text: ({ data }) => JSON.stringify(data) }),
    async run({ input, call }) {
      const all = fields()
      const cleared = clears(all) ? (input.clear as string[] | undefined) : undefined
      const sent = decodeStrings(valuesOf(all, input, cleared), action.input()).value as JsonObject
      return withNextPage(await call(sent), app.name, action, input)
    },
  })
}

export function undoCommand(app: Application, action: ActionDescription): CliCommand {
  const omit = ['operationId', 'mode', 'intent', 'person', 'agent']
  const fields = (): Fields => fieldsOf(action.input(), { omit, taken: [] })
  return actionCommand(app, action, {
    input: uncheckedInput(() => inputWith(fields(), {}, operationFlags)),
    positional: action.positional,
    run: async (run) => run.call({ ...valuesOf(fields(), run.input), ...framingOf(run) }),
  })
}

/** The command of an action whose whole input is a JSON document. */
export function documentCommand(app: Application, action: ActionDescription): CliCommand {
  const file = (): JsonSchema => shape.string(`${action.input().properties?.body?.description} "-" is stdin.`)
  return actionCommand(app, action, {
    input: uncheckedInput(() => shape.object({ file: file() })),
    positional: ['file'],
    async run(run) {
      const read = await readJson(run.input.file as string, run, app.limits)
      if (read.flaw) throw new WaybillError(read.flaw.code, read.flaw.message)
      return run.call({ body: read.value })
    },
  })
}

export function importCommand(app: Application, action: ActionDescription): CliCommand {
  const file = shape.string('JSON Lines or a JSON array, plain or as export wrote it. "-" is stdin.')
  return actionCommand(app, action, {
    input: uncheckedInput(() => inputWith(fieldsOf(action.input(), { taken: [] }), {}, { file })),
    positional: ['collection', 'file'],
    async run(run) {
      const { file: name, ...input } = run.input
      return run.call(input, { source: await openSource(name as string, run) })
    },
  })
}
