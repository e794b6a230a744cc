import { decodeStrings } from '../../../json/decode.ts'
import { parseJson } from '../../../json/parse.ts'
import type { JsonSchema } from '../../../json/schema.ts'
import { shape } from '../../../json/shapes.ts'
import type { Json, JsonObject } from '../../../json/value.ts'
import type { ActionDescription, CommandDescription } from '../../../protocol/action.ts'
import { DefinitionError, WaybillError } from '../../../protocol/failure.ts'
import type { Outcome } from '../../../protocol/outcome.ts'
import { quoted } from '../../../protocol/refusal.ts'
import { commandLine } from '../../../protocol/shell.ts'
import { type CliCommand, uncheckedInput } from '../command.ts'
import { actionCommand } from './action-command.ts'
import type { Application } from './application.ts'
import { clearFlag, type Fields, fieldsOf, inputWith, nullableIn, setFlag, valuesOf } from './fields.ts'
import {
  baseFlags,
  envelopeFlagsIn,
  type Framing,
  framingOf,
  operationFlags,
  unguardedFlag,
  type WriteFlags,
} from './framing.ts'
import { globalNames } from './globals.ts'

type Verb = ActionDescription & { command: CommandDescription }

/** How a kind of command is laid out on a command line. */
interface Layout {
  fields: Fields
  /** The members beside its fields that go into each command. */
  frame: string[]
  schema: JsonSchema
}

const holders = { create: 'record', upsert: 'record', update: 'patch', delete: undefined } as const
const guardEndings: Record<string, RegExp | undefined> = {
  expectedRevision: /^(.+)@(\d{1,15}|null)$/s,
  expectedHash: /^(.+)@((?:sha256:)?[0-9a-f]{16,}|null)$/s,
}

/** The command that sends one kind: `task update ID@REVISION --title VALUE`. */
export function verbCommand(app: Application, verb: Verb): CliCommand {
  let built: Layout | undefined
  const layout = (): Layout => {
    built ??= layoutOf(verb)
    return built
  }
  return actionCommand(app, verb, {
    input: uncheckedInput(() => layout().schema),
    positional: [...(takesId(verb) ? ['id'] : []), ...(verb.positional ?? [])],
    async run(run) {
      const commands = commandsOf(verb, layout(), run.input)
      const outcome = await run.call({ commands, ...(run.input.unguarded ? bare(run.input) : framingOf(run)) })
      return withNullAdvice(outcome, layout().fields, run.input)
    },
  })
}

/** A field that may be null must still be given, and its flag does not show how. */
function withNullAdvice(outcome: Outcome, fields: Fields, input: JsonObject): Outcome {
  if (outcome.ok || outcome.error.code !== 'schema-invalid') return outcome
  const values = valuesOf(fields, input, input.clear as string[] | undefined)
  const omitted = nullableIn(fields).filter((name) => fields.required.includes(name) && !Object.hasOwn(values, name))
  if (omitted.length === 0) return outcome
  const flags = omitted.map((name) => commandLine('--clear', name)).join(' ')
  return { ...outcome, error: { ...outcome.error, message: `${outcome.error.message} To give null, add ${flags}.` } }
}

function takesId({ collection, command }: Verb): boolean {
  return collection !== undefined && command.builtIn !== 'create'
}

function layoutOf(verb: Verb): Layout {
  const { builtIn, precondition, members } = verb.command
  const whole = members()
  const within = builtIn && holders[builtIn]
  const beside = fieldsOf(whole, { omit: within ? [within] : [], taken: [] }).all
  const frame = [...beside.keys()].filter(
    (name) => builtIn || name === precondition || (name === 'id' && takesId(verb)),
  )
  const before = Object.fromEntries(frame.map((name) => [`${name}?`, beside.get(name) as JsonSchema]))
  if (takesId(verb)) delete before['id?']

  const flags = { ...operationFlags, ...baseFlags, ...unguardedFlag }
  const own = [...Object.keys(flags), 'set', 'clear']
  const clash = verb.positional?.find((name) => own.includes(name) || own.includes(`${name}?`))
  if (clash)
    throw new DefinitionError(`"${verb.name}" takes "${clash}" by position, which is a built-in flag. Rename it.`)
  const taken = [...frame, ...own, ...globalNames]
  const fields = fieldsOf(whole, { within, omit: within ? [] : frame, taken, positional: verb.positional })
  const editing = {
    ...((within || fields.all.size > 0) && setFlag()),
    ...(builtIn === 'update' && clearFlag('A field to remove.')),
    ...(within === 'record' && nullableIn(fields).length > 0 && clearFlag('A field to give as null.')),
    ...(!builtIn && fields.all.size > 0 && clearFlag('A member to give as null.')),
  }
  const schema = inputWith(fields, { ...(takesId(verb) && { id: idsOf(verb) }), ...before }, { ...editing, ...flags })
  return { fields, frame, schema }
}

function idsOf({ collection, command, positional = [] }: Verb): JsonSchema {
  const ending = guardEndings[command.precondition ?? ''] ? `, or ID@${collection?.guard.toUpperCase()}` : ''
  const description = `The id of the ${collection?.subject}${ending}.`
  if (positional.length > 0) return shape.string(description)
  return shape.array(shape.string(), `${description} Several are one batch, all or nothing.`)
}

function commandsOf(verb: Verb, { fields, frame }: Layout, input: JsonObject): JsonObject[] {
  const { builtIn, precondition, members } = verb.command
  const values = valuesOf(fields, input, input.clear as string[] | undefined)
  const within = builtIn && holders[builtIn]
  if (builtIn === 'update' && Object.keys(values).length === 0) {
    throw new WaybillError('usage', 'Nothing would change. Give a field, --set FIELD=VALUE or --clear FIELD.')
  }
  const given = frame.flatMap((name) => {
    const value = input[name]
    if (!Object.hasOwn(input, name) || (name === 'id' && takesId(verb))) return []
    return [[name, name === precondition ? expectationOf(name, value as Json) : value]]
  })
  const shared = { ...Object.fromEntries(given), ...(within ? { [within]: values } : values) }
  const command = decodeStrings(shared, members()).value as JsonObject
  return takesId(verb) ? targetsOf(verb, input).map((target) => ({ ...command, ...target })) : [command]
}

/** A state may be any JSON, and a revision or a hash may be null. */
function expectationOf(name: string, given: Json): Json {
  if (typeof given !== 'string' || (/hash$/i.test(name) && given !== 'null')) return given
  const parsed = parseJson(given)
  return parsed.flaw ? given : parsed.value
}

/** An id may itself hold an @, so it is taken whole wherever the precondition is settled in another way. */
function targetsOf({ collection, command: { precondition = '' } }: Verb, input: JsonObject): JsonObject[] {
  const words = [input.id].flat() as string[]
  if (words.length === 0) throw new WaybillError('usage', 'No id came on stdin, so nothing was sent.')
  const ending = input.unguarded || Object.hasOwn(input, precondition) ? undefined : guardEndings[precondition]
  return words.map((word): JsonObject => {
    const [, id, expected] = ending?.exec(word) ?? []
    if (ending && !expected && precondition === 'expectedHash' && guardEndings.expectedRevision?.test(word)) {
      const advice = `Write ID@HASH, with the hash that "${collection?.subject} show ID" gives.`
      throw new WaybillError(
        'usage',
        `${quoted(word)} ends in a revision, and ${collection?.name} have none. ${advice}`,
      )
    }
    return id && expected ? { id, [precondition]: expectationOf(precondition, expected) } : { id: word }
  })
}

function bare(flags: WriteFlags): Framing {
  const [lost] = envelopeFlagsIn(flags)
  if (lost) throw new WaybillError('usage', `${lost} needs an envelope, and --unguarded sends none. Drop one of them.`)
  return { mode: flags.dryRun ? 'dryRun' : 'apply' }
}
