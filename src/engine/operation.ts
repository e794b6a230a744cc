import type { Model } from '../define/model.ts'
import { isObject, type JsonObject } from '../json/value.ts'
import type { Submission } from '../processor/admit.ts'
import { answerBatch, checkTarget, refuseWhole, targetOf } from '../processor/answer.ts'
import { type BatchResult, runBatch } from '../processor/batch.ts'
import type { BatchState, BatchTerms } from '../processor/batch-state.ts'
import { linksOf } from '../processor/findings.ts'
import { checkPolicy } from '../processor/policy.ts'
import type { Address, Source } from '../processor/source.ts'
import type { Answer, AnswerTarget, WireRecord } from '../protocol/answer.ts'
import { type Caller, isAgent, mayActFor } from '../protocol/caller.ts'
import type { By } from '../protocol/operation.ts'
import type { Success } from '../protocol/outcome.ts'
import { quoted, type Refusal, refusal } from '../protocol/refusal.ts'
import type { Engine } from './engine.ts'
import { timeText } from './entry.ts'
import { keptAnswer } from './kept-answer.ts'
import { type Draft, type Keeping, type Ledger, operationKey } from './ledger.ts'
import type { Reading } from './reading.ts'
import { sourceAt } from './records/history.ts'
import { answerRepeat, sentBesides } from './repeat.ts'
import { keepEvents } from './review/events.ts'
import { stageProposal } from './review/proposal-records.ts'
import { runUndo } from './review/undo.ts'
import { scopeDigest } from './sight.ts'
import type { LogRow } from './store.ts'
import { inexact, noPast, tablesOf } from './tables/terms.ts'

export interface Operation extends Submission {
  /** Its one command names what to take back. */
  undo?: boolean
  /** What an earlier run of it had, and must make again. */
  rerun?: { now: string; ids: readonly string[]; check(batch: BatchResult): Refusal | undefined }
}

export type Answered = { answer: Answer } & Pick<Success, 'tx' | 'warnings' | 'hints' | 'requestId'>

/** An operation that has passed every check, and needs only to be staged. */
export interface Passed {
  answer: Answer
  batch: BatchResult
}

/** Applies, previews or proposes an operation whose size, format and shape have passed. */
export async function submit(engine: Engine, holder: Caller, operation: Operation): Promise<Answered> {
  const { workspace } = holder
  const envelope = operation.operation?.envelope
  const stranger = checkWriter(holder, envelope?.by)
  if (stranger) return { answer: refuseWhole(operation, true, [stranger]) }
  const caller = actingAs(holder, envelope?.by)

  if (operation.mode === 'dryRun')
    return engine.as(caller).rehearse(workspace, async (reading) => notesOf(await judge(reading, caller, operation)))

  const key = envelope && { person: caller.person, operationId: envelope.operationId }
  const flight = key && `${workspace}\n${operationKey(key)}`
  if (flight && engine.inFlight.has(flight))
    return engine.as(caller).read(workspace, (reading) => answerInFlight(reading, caller, operation))
  if (flight) engine.inFlight.add(flight)
  try {
    return await engine.as(caller).write(workspace, {
      operation: key,
      commands: operation.commands,
      records: declaredRecords(engine.model, operation.commands),
      bytes: operation.bytes,
      repeatable: key !== undefined,
      leads: operation.undo,
      async run(ledger) {
        const judged = await judge(ledger, caller, operation)
        return 'batch' in judged && judged.answer.ok ? stage(ledger, caller, operation, judged) : notesOf(judged)
      },
    })
  } finally {
    if (flight) engine.inFlight.delete(flight)
  }
}

export function checkWriter(caller: Caller, by: By | undefined): Refusal | undefined {
  if (!by)
    return isAgent(caller)
      ? refusal('envelope-required', '', 'An agent must send its commands in an envelope.')
      : undefined
  if (mayActFor(caller, by.person)) return undefined
  return refusal(
    'person-mismatch',
    '/by/person',
    `This credential is ${quoted(caller.person)}'s, and may not act for ${quoted(by.person)}.`,
  )
}

/** The caller as handlers, scopes and the policy see it. A credential's agent is never replaced by an envelope's word. */
export function actingAs(caller: Caller, by: By | undefined): Caller {
  const checked = caller.trusted ? undefined : caller.agent
  const said = by?.agent ?? caller.agent ?? (caller.client === undefined ? undefined : { name: caller.client })
  const named = said && checked && said.name !== checked.name ? { ...said, name: checked.name } : said
  const agent =
    named && caller.session !== undefined && named.session === undefined ? { ...named, session: caller.session } : named
  const person = by?.person ?? caller.person
  return agent === caller.agent && person === caller.person ? caller : { ...caller, person, agent }
}

/** Every check of an operation, in order: its id, its target, its base, its commands and the policy. */
export async function judge(reading: Reading, caller: Caller, operation: Operation): Promise<Answered | Passed> {
  const { envelope } = operation.operation ?? {}
  const earlier = envelope && (await reading.operation({ person: caller.person, operationId: envelope.operationId }))
  if (earlier && operation.operation) return answerRepeat(reading, caller, earlier, operation.operation)

  const target = targetOf(envelope?.target, (await reading.head()).version)
  const baseTx = target.moved ? await reading.txOf(target.base as string) : undefined
  const unfit = checkTarget(target, !target.moved || baseTx !== undefined, envelope?.target?.exact)
  if (unfit) return { answer: refuseWhole(operation, true, [unfit], target) }

  const onBase = operation.mode === 'propose' && baseTx !== undefined && !operation.undo
  const source = onBase ? await sourceAt(reading.model, reading.snapshot, reading.stored, baseTx) : reading.source
  if (!source) return { answer: refuseWhole(operation, true, [baseTooOld(target)], target) }

  const batch = await perform(reading, source, operation, {
    model: reading.model,
    caller,
    mode: operation.mode,
    now: operation.rerun?.now ?? timeText(reading.time),
    enveloped: envelope !== undefined,
    logged: true,
    reuseIds: operation.rerun?.ids,
  })
  if (reading.tables?.used && (onBase || envelope?.target?.exact))
    return { answer: refuseWhole(operation, true, [onBase ? noPast(target) : inexact], target) }
  const differs = batch.ok ? operation.rerun?.check(batch) : undefined
  return { batch, answer: answerBatch(operation, true, batch, target, differs ? [differs] : await checkPolicy(batch)) }
}

export function perform(
  reading: Reading,
  source: Source,
  { commands, undo }: Pick<Operation, 'commands' | 'undo'>,
  terms: BatchTerms,
): Promise<BatchResult> {
  const run = undo ? (command: JsonObject, batch: BatchState) => runUndo(reading, command, batch) : undefined
  if (!reading.tables) return runBatch(commands, source, terms, run)
  return reading.tables
    .batch(source, commands, terms.caller)
    .then((tables) => runBatch(commands, source, { ...terms, tables }, run))
}

async function stage(ledger: Ledger, caller: Caller, operation: Operation, passed: Passed): Promise<Answered> {
  const { answer, batch } = passed
  const { envelope, digest } = operation.operation ?? {}
  const { agent } = caller
  const draft: Draft = {
    person: caller.person,
    operationId: envelope?.operationId,
    detail: {
      type: operation.undo ? 'undo' : 'apply',
      agent,
      client: caller.client,
      app: envelope?.by.app,
      intent: envelope?.intent,
      target: envelope?.target,
      kinds: [...batch.state.kinds],
      digest,
      sent: envelope && sentBesides(envelope, { agent }),
      scope: scopeDigest(ledger.model, caller),
    },
  }
  const { tx } = await (operation.mode === 'propose'
    ? stageProposal(ledger, draft, operation, passed)
    : stageCommit(ledger, draft, passed))
  const { warnings, hints, requestId } = batch.state
  return { answer, tx, warnings, hints, requestId: operation.mode === 'apply' ? requestId : undefined }
}

/** Stages a batch's changes and events, and gives its answer the new version. */
export async function stageCommit(
  ledger: Ledger,
  draft: Draft,
  { answer, batch }: Passed,
  also?: Keeping,
): Promise<LogRow> {
  const { events } = batch.state
  if (events.length > 0 || tablesOf(batch.state)?.lossy) draft.detail.final = true
  draft.changes = batch.changes
  draft.answer = answer.operation && keptAnswer(batch)
  const withEvents: Keeping = (keep, tx) => {
    keepEvents(events, draft.person, ledger.time)(keep, tx)
    also?.(keep, tx)
  }
  const row = await ledger.append(draft, events.length > 0 ? withEvents : also)
  ;(answer.target as AnswerTarget).version = row.version
  return row
}

/** A hint is a next step after a write, so a preview or a refusal has none. */
function notesOf(judged: Answered | Passed): Answered {
  return 'batch' in judged ? { answer: judged.answer, warnings: judged.batch.state.warnings } : judged
}

async function answerInFlight(reading: Reading, caller: Caller, sent: Operation): Promise<Answered> {
  const operation = sent.operation as NonNullable<Operation['operation']>
  const earlier = await reading.operation({ person: caller.person, operationId: operation.envelope.operationId })
  if (earlier) return answerRepeat(reading, caller, earlier, operation)
  const message = 'This operation is still being applied. Send the same envelope again shortly.'
  return { answer: refuseWhole(sent, true, [refusal('operation-in-progress', '/operationId', message)]) }
}

function baseTooOld({ base, version }: AnswerTarget): Refusal {
  return refusal('base-moved', '/target/version', `Too much has changed since this base. Read again, at ${version}.`, {
    data: { base, version },
  })
}

/** The records that commands name, and those that their fields refer to, so that a group can fetch them at once. */
function declaredRecords(model: Model, commands: readonly JsonObject[]): Address[] {
  const addresses: Address[] = []
  for (const { kind, id, record, patch } of commands) {
    const collection = typeof kind === 'string' ? model.commands.get(kind)?.on : undefined
    if (!collection) continue
    if (typeof id === 'string') addresses.push({ collection, id })
    const fields = record ?? patch
    if (isObject(fields)) for (const link of linksOf(model, collection, fields as WireRecord)) addresses.push(link)
  }
  return addresses
}
