import type { Model } from '../define/model.ts'
import { copy } from '../json/value.ts'
import type { Answer, WireRecord } from '../protocol/answer.ts'
import { type Caller, defaultWorkspace } from '../protocol/caller.ts'
import { timestamp } from '../protocol/commit.ts'
import { WaybillError } from '../protocol/failure.ts'
import { quoted, refusal } from '../protocol/refusal.ts'
import { admit } from './admit.ts'
import { answerBatch, checkTarget, refuseWhole, targetOf } from './answer.ts'
import { type BatchResult, runBatch } from './batch.ts'
import { Overlay } from './overlay.ts'
import { checkPolicy } from './policy.ts'
import { emptySource, type Source } from './source.ts'

export type Records = Readonly<Record<string, readonly { id: string }[] | undefined>>

export interface InMemoryOptions {
  /** The version of the records, to compare with an envelope's base. */
  version?: string
  /** For a bare batch: an envelope says its own mode. */
  dryRun?: boolean
  /** For scopes, the policy and handlers. The default is whoever the envelope names. */
  caller?: Caller
  now?: Date
}

/** Runs an envelope or a bare batch on records that are passed in, and keeps nothing. */
export async function processInMemory(
  model: Model,
  records: Records,
  sent: unknown,
  options: InMemoryOptions,
): Promise<{ answer: Answer; batch?: BatchResult }> {
  const submission = await admit(sent, options.dryRun ?? false, model.limits)
  if (submission.refusals) return { answer: refuseWhole(submission, false, submission.refusals) }
  const { mode, commands, operation } = submission
  if (options.dryRun && mode === 'apply')
    throw new WaybillError('usage', 'An envelope says its own mode. Set it to "dryRun".')

  const target = targetOf(operation?.envelope.target, options.version ?? null)
  const unfit =
    checkTarget(target, true, operation?.envelope.target?.exact) ??
    (mode === 'propose'
      ? refusal('mode-not-implemented', '/mode', 'Proposals need a store. Use apply or dryRun.')
      : undefined)
  if (unfit) return { answer: refuseWhole(submission, false, [unfit], target) }

  const { person = 'anonymous', agent } = operation?.envelope.by ?? {}
  const caller = { agent, ...(options.caller ?? { person, workspace: defaultWorkspace }) }
  const now = timestamp(options.now?.getTime() ?? Date.now())
  const batch = await runBatch(commands, sourceOf(model, records), {
    model,
    caller,
    mode,
    now,
    enveloped: !!operation,
    logged: false,
  })
  return { answer: answerBatch(submission, false, batch, target, await checkPolicy(batch)), batch }
}

export function sourceOf(model: Model, records: Records): Source {
  const source = new Overlay(emptySource)
  for (const [name, list = []] of Object.entries(records)) {
    const collection = model.collections.get(name)
    if (!collection) throw new WaybillError('usage', `There is no collection ${quoted(name)}.`)
    for (const record of list as WireRecord[]) {
      const { id } = record
      const revision = collection.table ? 0 : record.revision
      if (typeof id !== 'string' || !Number.isSafeInteger(revision) || source.pendingAt(collection, id)) {
        throw new WaybillError('usage', `Each record of ${name} needs a revision and an id of its own.`)
      }
      source.put(collection, id, undefined, { step: 0, revision: revision as number, record })
    }
  }
  return source
}

/** The records after a batch, in their order, with new ones last. Those passed in are not changed. */
export function recordsAfter(model: Model, records: Records, batch: BatchResult | undefined): Records {
  const lists = new Map(
    [...model.collections.keys()].map((name) => [name, new Map(records[name]?.map((each) => [each.id, each]))]),
  )
  for (const { collection, id, after } of batch?.changes ?? []) {
    if (after.record) lists.get(collection.name)?.set(id, copy(after.record))
    else lists.get(collection.name)?.delete(id)
  }
  return Object.fromEntries([...lists].map(([name, list]) => [name, [...list.values()]]))
}
