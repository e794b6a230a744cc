import { digestOf } from '../json/canonical.ts'
import { toPointer } from '../json/pointer.ts'
import { equal, isObject, type Json, type JsonObject, member } from '../json/value.ts'
import type { Submission } from '../processor/admit.ts'
import { refuseWhole } from '../processor/answer.ts'
import type { Answer } from '../protocol/answer.ts'
import type { Caller } from '../protocol/caller.ts'
import { envelopeFormat, type OperationEnvelope } from '../protocol/operation.ts'
import type { Warning } from '../protocol/outcome.ts'
import { refusal } from '../protocol/refusal.ts'
import { type Detail, detailOf } from './entry.ts'
import { receiptOf, wholeAnswer } from './kept-answer.ts'
import type { Reading } from './reading.ts'
import { Sight } from './sight.ts'
import type { LogRow } from './store.ts'

type Operation = NonNullable<Submission['operation']>

const receipted: Warning = {
  rule_name: 'answer-withheld',
  message:
    'The operation was applied before. Its answer has been pruned or erased, or is outside your scope, so this is a receipt.',
}

/** The answer to an operation whose id has been recorded: the first answer again, or `operation-reused`. */
export async function answerRepeat(
  reading: Reading,
  caller: Caller,
  row: LogRow,
  operation: Operation,
): Promise<{ answer: Answer; warnings?: Warning[] }> {
  const detail = detailOf(row)
  if (detail.digest !== operation.digest) return { answer: refuseReuse(row, detail, operation) }
  const { answer, whole } = await recordedAnswer(reading, caller, row, detail)
  return { answer: repeated(answer), warnings: whole ? undefined : [receipted] }
}

export function repeated(answer: Answer): Answer {
  return { ...answer, operation: answer.operation && { ...answer.operation, repeated: true } }
}

/** What an entry answered, or a receipt for it. */
export async function recordedAnswer(
  reading: Reading,
  caller: Caller,
  row: LogRow,
  detail: Detail,
): Promise<{ answer: Answer; whole: boolean }> {
  const answer = (await new Sight(reading, caller).mayRead(row, detail)) && (await wholeAnswer(reading, row, detail))
  return answer ? { answer, whole: true } : { answer: receiptOf(row, detail), whole: false }
}

/** The members of an envelope that an entry's other details do not give back. Most envelopes have none. */
export function sentBesides(envelope: OperationEnvelope, detail: Pick<Detail, 'agent'>): JsonObject | undefined {
  let sent: JsonObject | undefined
  for (const key in envelope) if (key.includes(':')) sent = { ...sent, [key]: (envelope as JsonObject)[key] as Json }
  const { by } = envelope
  for (const key in by) if (key.includes(':')) return { ...sent, by }
  return by.agent === detail.agent ? sent : { ...sent, by }
}

function refuseReuse(row: LogRow, detail: Detail, operation: Operation): Answer {
  const { envelope } = operation
  const { agent, app, intent, target } = detail
  const by = { person: row.person, agent, app }
  const mode = row.isCommit ? 'apply' : 'propose'
  // The first commands are not kept. They were the same if these, in the rest of the first envelope, give its digest.
  const first = {
    format: envelopeFormat,
    operationId: row.operationId,
    mode,
    by,
    intent,
    target,
    ...detail.sent,
    commands: envelope.commands,
  }
  const sameCommands = digestOf(first) === detail.digest
  const differs = [
    ...differences(JSON.parse(JSON.stringify(first)), envelope as Json, []),
    ...(sameCommands ? [] : ['/commands']),
  ]

  const landed = row.isCommit ? 'The first try landed: it was applied' : 'The first try landed: it was made a proposal'
  const advice = sameCommands
    ? 'with these same commands, so do not send them again.'
    : 'with other commands. Give a new operation a new id.'
  const data = { applied: row.isCommit, version: row.version, sameCommands, differs: differs.sort() }
  const message = `This operation id was used for a different envelope. ${landed}, ${advice}`
  return refuseWhole({ mode: envelope.mode, operation }, true, [
    refusal('operation-reused', '/operationId', message, { data }),
  ])
}

function differences(a: Json | undefined, b: Json | undefined, path: string[]): string[] {
  if (!isObject(a) || !isObject(b)) return equal(a, b) ? [] : [toPointer(path)]
  return Object.keys({ ...a, ...b }).flatMap((key) => differences(member(a, key), member(b, key), [...path, key]))
}
