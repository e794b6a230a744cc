import type { Json, JsonObject } from '../json/value.ts'
import type { Change, CommandResult } from '../protocol/answer.ts'
import type { Refusal } from '../protocol/refusal.ts'
import { BatchState, type BatchTerms } from './batch-state.ts'
import { checkModel } from './blame.ts'
import { runCommand } from './command.ts'
import { type Changed, changesOf } from './overlay.ts'
import type { Source } from './source.ts'
import type { Ran } from './writes.ts'

/** What a batch would do. Nothing is written until someone stages it. */
export interface BatchResult {
  ok: boolean
  results: CommandResult[]
  changes: Changed[]
  existing: Refusal[]
  state: BatchState
}

const mostRefusals = 20

/** Runs commands in order, skipping each that is refused, then checks the whole model. */
export async function runBatch(
  commands: readonly JsonObject[],
  source: Source,
  terms: BatchTerms,
  run: (command: JsonObject, batch: BatchState) => Ran | Promise<Ran> = runCommand,
): Promise<BatchResult> {
  const state = new BatchState(terms, source)
  const outcomes: Ran[] = []
  for (const command of commands) {
    state.step = outcomes.length
    const emitted = state.events.length
    const ran = await run(command, state)
    outcomes.push(ran)
    if (!ran.refusals) continue
    state.overlay.discard(state.step)
    state.events.length = emitted
  }
  const deferred = terms.tables && (await terms.tables.settle(outcomes))
  const changes = changesOf(state.overlay)
  const { blamed, existing } = await checkModel(state, changes)
  // A broken reference is found by both, and the model knows better where it is.
  for (const { step, refusal } of blamed.length === 0 && deferred ? deferred : blamed) {
    const earlier = outcomes[step]?.refusals ?? []
    if (earlier.length < mostRefusals) outcomes[step] = { refusals: [...earlier, refusal] }
  }
  const results = outcomes.map((ran, index) => resultOf(commands[index] as JsonObject, index, ran))
  return { ok: results.every((result) => result.ok), results, changes, existing, state }
}

function resultOf(command: JsonObject, index: number, ran: Ran): CommandResult {
  const kind = short(command.kind)
  if (!ran.refusals) return { index, kind, ok: true, result: ran.result }
  const name = `${kind} ${short(command.id)}`.trim()
  const error = `Command ${index}${name && ` (${name})`}: ${ran.refusals.map(({ message }) => message).join(' ')}`
  return { index, kind, ok: false, error, refusals: ran.refusals }
}

function short(value: Json | undefined): string {
  return typeof value !== 'string' ? '' : value.length > 256 ? value.slice(0, 256).toWellFormed() : value
}

export function toChange({ collection, id, before, after }: Changed): Change {
  return { list: collection.name, id, before: before?.record ?? null, after: after.record }
}
