import type { Collection } from '../define/collection.ts'
import type { Command, CommandContext } from '../define/command.ts'
import { guardMember } from '../define/command-members.ts'
import type { Effect } from '../define/effect.ts'
import { declared, type HandlerContext, outgoing, type Refusals, Refused } from '../define/handler.ts'
import type { Model } from '../define/model.ts'
import type { View } from '../define/view.ts'
import { flawInValue } from '../json/parse.ts'
import { issuesOf } from '../json/schema-check.ts'
import { copy, type Json, type JsonObject, member } from '../json/value.ts'
import type { WireRecord } from '../protocol/answer.ts'
import { idSchema } from '../protocol/operation.ts'
import type { Hint, Warning } from '../protocol/outcome.ts'
import { type RecordName, type Refusal, refusal } from '../protocol/refusal.ts'
import type { Schema } from '../protocol/schema.ts'
import type { BatchState } from './batch-state.ts'
import { conform } from './conform.ts'
import { HandlerRun } from './handler-run.ts'
import { compareGuard, compareState } from './preconditions.ts'
import { scoped } from './scope.ts'
import type { Source } from './source.ts'
import {
  idDuplicate,
  patched,
  put,
  type Ran,
  recordMissing,
  remove,
  stateOf,
  visibleRecord,
  type Write,
} from './writes.ts'

/** Runs one of the author's commands, whose members have been checked. */
export async function runAuthorCommand(
  definition: Command,
  command: JsonObject,
  input: JsonObject,
  batch: BatchState,
  runNested: () => Promise<Ran<Json[]>>,
): Promise<Ran> {
  const { on, precondition } = definition
  const { model, caller, now } = batch.terms
  const source = scoped(batch.overlay, caller)
  const id = command.id as string
  const record = (on && (await source.get(on, id))?.record) ?? undefined
  if (on && !record) return { refusals: [recordMissing(on, id, '/id')] }

  const guard = on && !precondition ? guardMember(on) : undefined
  const conflict =
    on && guard && command[guard] !== undefined
      ? compareGuard(on, id, record, command[guard], guard)
      : await checkState(definition, command, { record, input }, source, model)
  if (conflict) return { refusals: [conflict] }

  const handler = new HandlerRun(model, `The command "${definition.kind}"`)
  const writes = new WriteQueue(handler)
  const emitted: { effect: Effect; data: Json }[] = []
  const context: CommandContext<Collection, Schema> = {
    ...handlerContext(input, caller, now, batch),
    record: copy(record) as WireRecord,
    view: { ...handler.view(source), ...writeView(batch, writes) },
    newId: (prefix) => batch.newId(prefix),
    emit: (effect, data) => void emitted.push({ effect, data: asJson(data, 'The data of an event') }),
    resolves(requestId) {
      batch.requestId = requestId
    },
    runNested: () => writes.add(undefined, runNested),
  }
  let result: unknown
  try {
    result = await handler.of(() => definition.run?.(context))
  } catch (thrown) {
    if (!(thrown instanceof Refused) && !writes.refusals) throw thrown
    result = thrown
  } finally {
    await writes.idle
  }
  if (writes.refusals) return { refusals: writes.refusals }
  if (writes.abandoned)
    throw new Error(`The command "${definition.kind}" ended before its writes did. Await each of them.`)
  if (result instanceof Refused) return { refusals: [authorRefusal(model, definition.refusals, result)] }
  for (const { effect, data } of emitted)
    batch.events.push({ name: effect.name, data: await eventData(model, effect, data) })
  return { result: asJson(result ?? null, `The result of "${definition.kind}"`) }
}

/** What commands and queries alike are given. */
export function handlerContext(
  input: JsonObject,
  caller: HandlerContext<unknown, string>['caller'],
  now: string,
  notes: { warnings: Warning[]; hints: Hint[] },
): HandlerContext<JsonObject, string> {
  return {
    input: copy(input),
    caller,
    now,
    refuse: (name, data, detail) => new Refused(name, data, detail),
    warn: (warning) => void notes.warnings.push(warning),
    hint: (hint) => void notes.hints.push(hint),
  }
}

export function authorRefusal(model: Model, refusals: Refusals, { name, data, detail }: Refused): Refusal {
  const found = member(refusals, name)
  if (found === undefined) throw new Error(`A handler refused with "${name}", which its "refusals" do not declare.`)
  const { message, rule } = declared(found)
  return copy({
    ...outgoing(model.name, name, rule),
    pointer: detail.pointer ?? '',
    message: detail.message ?? message,
    data,
    fix: detail.fix,
  })
}

async function checkState(
  { kind, on, precondition }: Command,
  command: JsonObject,
  subject: { record: WireRecord | undefined; input: JsonObject },
  source: Source,
  model: Model,
): Promise<Refusal | undefined> {
  if (typeof precondition !== 'object') return undefined
  const expected = member(command, precondition.member)
  if (expected === undefined) return undefined

  const read: RecordName[] = on ? [{ list: on.name, id: command.id as string }] : []
  const get: Source['get'] = (collection, id) => {
    read.push({ list: collection.name, id })
    return source.get(collection, id)
  }
  const handler = new HandlerRun(model, `The precondition of "${kind}"`)
  const reader = 'state' in precondition ? precondition.state : precondition.hash
  const context = {
    ...(copy(subject) as { record: WireRecord; input: JsonObject }),
    view: handler.view({ ...source, get }),
  }
  const current = asJson((await handler.of(() => reader(context))) ?? null, `The state that "${kind}" compares`)
  return compareState(precondition, current, expected, read.slice(0, 100))
}

/** Runs a handler's writes one at a time, so that none is made from a stale state. One refusal ends them all. */
class WriteQueue {
  idle: Promise<unknown> = Promise.resolve()
  refusals: Refusal[] | undefined
  /** A write was still under way when the handler ended. */
  abandoned = false
  private readonly handler: HandlerRun

  constructor(handler: HandlerRun) {
    this.handler = handler
  }

  add<T>(collection: Collection | undefined, write: () => Promise<Ran<T>>): Promise<T> {
    const earlier = this.idle
    const result = this.handler.call(collection, async () => {
      await earlier
      const ran = this.refusals ? { refusals: this.refusals } : await write()
      if (this.handler.ended) this.abandoned = true
      if (!ran.refusals) return ran.result
      this.refusals = ran.refusals
      throw new Error(ran.refusals[0]?.message)
    })
    this.idle = result.catch(() => {
      this.abandoned ||= this.handler.ended
    })
    return result
  }
}

function writeView(batch: BatchState, queue: WriteQueue): Pick<View, 'create' | 'update' | 'delete'> {
  const run = batch.runs
  const write = <T>(collection: Collection, id: string, work: (write: Write) => Promise<Ran<T>> | Ran<T>): Promise<T> =>
    queue.add(collection, async () => {
      const ran = await work({ batch, collection, id, run, state: await stateOf(batch, collection, id) })
      // What is wrong lies in what the handler wrote, so the pointer goes into the record and not into the command.
      const located = ({ fix: _, pointer, ...rest }: Refusal): Refusal => ({
        ...rest,
        pointer: '',
        record: { list: collection.name, id, pointer },
      })
      return ran.refusals ? { refusals: ran.refusals.map(located) } : ran
    })
  const view = {
    create(collection: Collection, given: unknown) {
      const { id = batch.newId(collection.subject), ...fields } = asJson(given, 'A record') as JsonObject
      return write(collection, id as string, async (write) => {
        const [issue] = issuesOf(id, idSchema)
        if (issue) return { refusals: [refusal('schema-invalid', '/id', `"id": ${issue.message}.`)] }
        if (write.state?.record) return { refusals: [idDuplicate(collection, write.id, '/id')] }
        const checked = await conform(fields, { schema: collection.schema })
        return checked.refusals ? checked : put(write, checked.value)
      })
    },
    update(collection: Collection, id: string, given: unknown) {
      const patch = asJson(given, 'A patch') as JsonObject
      return write(collection, id, async (write) => {
        const record = visibleRecord(write)
        if (!record) return { refusals: [recordMissing(collection, id, '')] }
        const checked = await patched(collection, record, patch)
        return checked.refusals ? checked : put(write, checked.value)
      })
    },
    delete: (collection: Collection, id: string) =>
      write(collection, id, (write) =>
        visibleRecord(write) ? remove(write) : { refusals: [recordMissing(collection, id, '')] },
      ),
  }
  return view as Pick<View, 'create' | 'update' | 'delete'>
}

async function eventData(model: Model, effect: Effect, data: Json): Promise<Json> {
  if (model.effects.get(effect.name) !== effect)
    throw new Error(`"${effect.name}" is not among the application's effects.`)
  const checked = await conform(data, { schema: effect.schema })
  if (checked.refusals) throw new Error(`An event for "${effect.name}" does not fit: ${checked.refusals[0]?.message}`)
  return checked.value
}

export function asJson(value: unknown, what: string): Json {
  const flaw = flawInValue(value)
  if (flaw) throw new Error(`${what} cannot be kept, at "${flaw.pointer}": ${flaw.message}`)
  return copy(value as Json)
}
