import { nearest } from '../json/nearest.ts'
import { flawInValue } from '../json/parse.ts'
import { issuesOf } from '../json/schema-check.ts'
import { copy, isObject } from '../json/value.ts'
import { conform } from '../processor/conform.ts'
import { assertNotInHandler } from '../processor/handler-run.ts'
import { type Call, type CallOptions, mayCall } from '../protocol/action.ts'
import { type Caller, isAgent, isWorkspace } from '../protocol/caller.ts'
import { failureOf, WaybillError } from '../protocol/failure.ts'
import { envelopeMembers } from '../protocol/operation.ts'
import type { Outcome } from '../protocol/outcome.ts'
import { quoted } from '../protocol/refusal.ts'
import { failureFrom } from '../protocol/refusal-failure.ts'
import type { ActionTable, TableRow } from './catalogue.ts'
import type { Engine } from './engine.ts'
import { withoutLocation } from './store-fault.ts'

/** The one way in. It checks the caller and the input, runs the action, and masks any fault. */
export function callOn(engine: Engine, table: ActionTable): Call {
  return async (name, input, caller, options) => {
    try {
      const outcome = await call(engine, actionNamed(table, name), input, caller, options)
      return outcome.ok && outcome.stream ? { ...outcome, stream: streamFor(engine, caller, outcome.stream) } : outcome
    } catch (thrown) {
      const failure = failureOf(table.name, faultFor(engine, caller, thrown), engine.options.report)
      const id = isObject(input) ? (isObject(input.body) ? input.body : input).operationId : undefined
      if (typeof id === 'string')
        failure.error.metadata = { ...failure.error.metadata, operation_id: id.slice(0, 128).toWellFormed() }
      return failure
    }
  }
}

const isServed = (caller: Caller | null): boolean => caller?.surface === 'http' || caller?.surface === 'mcp'

function faultFor(engine: Engine, caller: Caller, thrown: unknown): unknown {
  return isServed(caller) ? withoutLocation(thrown, engine.options.report) : thrown
}

function streamFor<T>(engine: Engine, caller: Caller, records: AsyncIterable<T>): AsyncIterable<T> {
  async function* masked(): AsyncGenerator<T> {
    try {
      yield* records
    } catch (thrown) {
      throw faultFor(engine, caller, thrown)
    }
  }
  return isServed(caller) ? masked() : records
}

function actionNamed({ actions }: ActionTable, name: string): TableRow {
  const action = actions.get(name)
  if (action) return action
  const near = nearest(name, actions.keys())
  throw new WaybillError('usage', `There is no action ${quoted(name)}.${near ? ` Did you mean "${near}"?` : ''}`)
}

async function call(
  engine: Engine,
  action: TableRow,
  input: unknown,
  caller: Caller,
  options: CallOptions | undefined,
): Promise<Outcome> {
  const { model } = engine
  assertNotInHandler(model)
  assertCaller(caller, action)
  if (!isObject(input)) throw new WaybillError('usage', `The input of ${action.name} must be an object.`)
  const context = {
    engine: engine.as(caller),
    caller,
    signal: options?.signal,
    source: options?.source,
    onProgress: options?.onProgress,
  }
  if (action.checksItself) return action.run(input as never, context)

  const flaw = flawInValue(input, model.limits.depth + 4)
  if (flaw) throw new WaybillError(flaw.code, flaw.message)
  const checked = await conform(copy(input), { schema: action.takes, closed: true })
  if (!checked.refusals) return action.run(checked.value as never, context)
  // The arguments of an action are no command, so what is wrong with them is a usage error. It keeps its refusals.
  const { message, unmet_clauses, metadata } = failureFrom(model.name, checked.refusals).error
  throw new WaybillError('usage', message, { unmet_clauses, metadata })
}

function assertCaller(caller: Caller, action: TableRow): void {
  if (!isWorkspace(caller.workspace))
    throw new WaybillError('usage', 'A workspace is named with 1 to 128 letters, digits and . _ : -.')
  const [issue] = issuesOf(caller.person ?? null, envelopeMembers.person)
  if (issue) throw new WaybillError('envelope-schema', `"person": ${issue.message}.`)
  if (mayCall(action, caller)) return
  const why =
    isAgent(caller) && (action.peopleOnly || action.needs === 'admin') ? 'An agent may not' : 'This caller may not'
  throw new WaybillError('not-permitted', `${why} use ${action.name}.`)
}
