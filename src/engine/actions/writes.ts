import type { Collection } from '../../define/collection.ts'
import type { Command } from '../../define/command.ts'
import { membersOf, preconditionMember } from '../../define/command-members.ts'
import { declared, outgoing } from '../../define/handler.ts'
import type { Model } from '../../define/model.ts'
import { toolName } from '../../define/names.ts'
import { flawInValue } from '../../json/parse.ts'
import { type JsonSchema, placedAt } from '../../json/schema.ts'
import { shape } from '../../json/shapes.ts'
import { copy, isObject, type Json, type JsonObject } from '../../json/value.ts'
import type { Format } from '../../output/format.ts'
import { admit, asEnvelopeRefusal, isEnvelope } from '../../processor/admit.ts'
import { refuseWhole } from '../../processor/answer.ts'
import { conform } from '../../processor/conform.ts'
import type { ApplyInput, CollectionDescription, CommandInput } from '../../protocol/action.ts'
import type { Answer, WireRecord } from '../../protocol/answer.ts'
import { answerSchema } from '../../protocol/answer-schema.ts'
import type { Caller } from '../../protocol/caller.ts'
import { WaybillError } from '../../protocol/failure.ts'
import { envelopeFormat, envelopeMembers } from '../../protocol/operation.ts'
import type { Outcome } from '../../protocol/outcome.ts'
import { type Refusal, refusal } from '../../protocol/refusal.ts'
import { plainSchema } from '../../protocol/schema.ts'
import { type Action, type ActionContext, builtInFormat, inputOf } from '../action.ts'
import { type Operation, submit } from '../operation.ts'
import { outcomeOf } from '../outcome.ts'
import type { UndoCommand } from '../review/undo.ts'

/** `operation.answer`. The records in it follow the pins of their own formats. */
export function answerFormat(model: Model): Format<string, Answer> {
  const format = builtInFormat<Answer>('operation.answer', 'What an operation did, or would do.', () => answerSchema)
  format.embeds = (answer, render) => {
    const rendered = <T>(collection: Collection | undefined, value: T): T =>
      collection && isObject(value) && 'id' in value && collection.guard in value
        ? (render(collection.format.address, value) as T)
        : value
    const side = (list: string, record: WireRecord | null): WireRecord | null =>
      rendered(model.collections.get(list), record)
    return {
      ...answer,
      results: answer.results.map((each) =>
        each.ok ? { ...each, result: rendered(model.commands.get(each.kind)?.on, each.result) } : each,
      ),
      ...(answer.changes && {
        changes: answer.changes.map((each) => ({
          ...each,
          before: side(each.list, each.before),
          after: side(each.list, each.after),
        })),
      }),
    }
  }
  return format
}

/** The formats of an action that gives an answer: its own, then those of the records in it. */
export function answerFormats(model: Model): Format[] {
  return [answerFormat(model), ...[...model.collections.values()].map((collection) => collection.format)]
}

export async function send(
  body: unknown,
  dryRun: boolean,
  { engine, caller }: ActionContext,
  more?: Pick<Operation, 'undo' | 'rerun'>,
): Promise<Outcome> {
  const { model } = engine
  const submission = await admit(body, dryRun, model.limits)
  if (submission.refusals) return outcomeOf(model, { answer: refuseWhole(submission, true, submission.refusals) })
  return outcomeOf(model, await submit(engine, caller, more ? { ...submission, ...more } : submission), body)
}

export function applyAction(emits: readonly Format[]): Action<ApplyInput> {
  return {
    name: 'apply',
    description: 'Apply, preview or propose an operation envelope: any commands, in order, all or nothing.',
    needs: 'propose',
    readOnly: false,
    destructive: true,
    takes: inputOf(() => ({
      body: { description: 'An envelope, a list of commands or one command.' },
      'dryRun?': shape.boolean('Preview a bare batch.'),
    })),
    checksItself: true,
    emits,
    positional: ['body'],
    route: { method: 'POST', path: '/operations' },
    tool: 'apply',
    async run({ body, dryRun = false, ...rest }, context) {
      const [unknown] = Object.keys(rest)
      if (unknown || typeof dryRun !== 'boolean')
        throw new WaybillError('usage', 'apply takes "body", and "dryRun" as true or false.')
      if (dryRun && isEnvelope(body) && body.mode !== 'dryRun')
        throw new WaybillError('usage', 'An envelope says its own mode. Set it to "dryRun".')
      return send(body, dryRun, context)
    },
  }
}

type Framing = Omit<CommandInput, 'commands'>

const framing = (): Record<string, JsonSchema> => ({
  'mode?': envelopeMembers.mode,
  'intent?': envelopeMembers.intent,
  'target?': envelopeMembers.target,
  'person?': envelopeMembers.person,
  'agent?': envelopeMembers.agent,
})

/** Nothing enters but the input and the credential, so that a retry on any surface has the same digest. */
function envelopeOf(
  { operationId, mode = 'apply', intent, target, person, agent }: Framing,
  commands: JsonObject[],
  caller: Caller,
): unknown {
  return {
    format: envelopeFormat,
    operationId,
    mode,
    by: { person: person ?? caller.person, agent: agent ?? caller.agent },
    intent,
    target,
    commands,
  }
}

const commandInput = inputOf(() => ({
  commands: shape.array(shape.anyObject, undefined, { minItems: 1 }),
  'operationId?': envelopeMembers.operationId,
  ...framing(),
}))
const commandInputKeys = new Set(['commands', 'operationId', 'mode', 'intent', 'target', 'person', 'agent'])

/** Whether all of an input goes into an envelope, whose own checks then cover it. */
function isFramed(input: CommandInput): boolean {
  const { commands, operationId } = input
  return (
    operationId !== undefined &&
    Array.isArray(commands) &&
    commands.every(isObject) &&
    Object.keys(input).every((key) => commandInputKeys.has(key))
  )
}

async function checkFraming(input: CommandInput, depth: number): Promise<Refusal[] | undefined> {
  const flaw = flawInValue(input, depth)
  if (flaw) return [refusal(flaw.code, flaw.pointer, flaw.message)]
  return (await conform(copy(input) as Json, { schema: commandInput })).refusals?.map(asEnvelopeRefusal)
}

export function commandAction(model: Model, command: Command, answer: Format): Action<CommandInput> {
  const { kind, on, builtIn } = command
  let members: JsonSchema | undefined
  const getMembers = (): JsonSchema => {
    members ??= membersOf(command)
    return members
  }
  return {
    name: kind,
    description: command.description,
    needs: 'propose',
    readOnly: false,
    destructive: command.destructive,
    takes: inputOf(() => ({
      commands: shape.array(placedAt(getMembers(), '/properties/commands/items')),
      'operationId?': envelopeMembers.operationId,
      ...framing(),
    })),
    checksItself: true,
    emits: on ? [answer, on.format] : [answer],
    positional: command.positional,
    route: { method: 'POST', path: `/commands/${kind}` },
    tool: toolName(kind),
    collection: on && describeCollection(on),
    command: {
      builtIn,
      members: getMembers,
      precondition: preconditionMember(command),
      codes: Object.entries(command.refusals).map(
        ([name, each]) => outgoing(model.name, name, declared(each).rule).code,
      ),
    },
    async run(input, context) {
      const { commands, operationId, mode = 'apply' } = input
      const refusals = isFramed(input) ? undefined : await checkFraming(input, model.limits.depth)
      if (refusals)
        return outcomeOf(model, {
          answer: refuseWhole({ mode: mode === 'apply' || mode === 'propose' ? mode : 'dryRun' }, true, refusals),
        })
      if (commands.some((each) => each.kind !== undefined && each.kind !== kind))
        throw new WaybillError('usage', `A command sent to ${kind} cannot have another "kind".`)

      const kinded = commands.map((each) => ({ ...each, kind }))
      if (operationId !== undefined) return send(envelopeOf(input, kinded, context.caller), false, context)
      const { intent, target, person, agent } = input
      if (mode === 'propose' || (intent ?? target ?? person ?? agent) !== undefined) {
        throw new WaybillError(
          'usage',
          'A proposal, an intent, a base, a person or an agent needs an envelope. Give an operation id.',
        )
      }
      return send(kinded, mode === 'dryRun', context)
    },
  }
}

export type UndoInput = Framing & { operation?: string; ofSession?: string; ofPerson?: string; lastTx?: number }

export function undoAction(emits: readonly Format[]): Action<UndoInput> {
  return {
    name: 'undo',
    description:
      'Take back one operation, or all that one agent session did. Refused if the records have been changed since.',
    needs: 'propose',
    readOnly: false,
    destructive: true,
    takes: plainSchema(() => {
      const { 'target?': _, ...rest } = framing()
      const text = (description: string): JsonSchema => ({ ...envelopeMembers.agent.properties?.name, description })
      return shape.object({
        'operation?': text('The id of the operation to take back.'),
        'ofSession?': text('The agent session to take back, in place of one operation.'),
        'ofPerson?': text('Whose operation or session it was. The default is your own.'),
        'lastTx?': shape.integer("The last tx in a dry run's undone. It is refused if the session has gone on since."),
        operationId: envelopeMembers.operationId,
        ...rest,
      })
    }),
    emits,
    positional: ['operation'],
    route: { method: 'POST', path: '/undo' },
    tool: 'undo',
    async run({ operation, ofSession: session, ofPerson, lastTx, ...input }, context) {
      if ((operation === undefined) === (session === undefined))
        throw new WaybillError('usage', 'Name one operation or one session to undo.')
      const command: UndoCommand = {
        kind: 'undo',
        person: ofPerson ?? input.person ?? context.caller.person,
        operation,
        session,
        lastTx,
      }
      return send(envelopeOf(input, [command as Json as JsonObject], context.caller), false, context, { undo: true })
    },
  }
}

export function describeCollection({ name, subject, guard, recordSchema }: Collection): CollectionDescription {
  return { name, subject, guard, record: () => recordSchema }
}
