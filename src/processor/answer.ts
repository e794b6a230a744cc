import type { Answer, AnswerTarget } from '../protocol/answer.ts'
import type { Mode, Target } from '../protocol/operation.ts'
import { quoted, type Refusal, refusal } from '../protocol/refusal.ts'
import type { Submission } from './admit.ts'
import { type BatchResult, toChange } from './batch.ts'
import type { Address } from './source.ts'

type Sent = { mode: Mode; operation?: Submission['operation'] }

/** The answer to what was refused as a whole. `kept` says whether this processor keeps a log. */
export function refuseWhole(
  { mode, operation }: Sent,
  kept: boolean,
  refusals: Refusal[],
  target?: AnswerTarget,
): Answer {
  const answer: Answer = { ok: false, mode, dryRun: mode !== 'apply', affected: [], results: [], refusals }
  if (operation) answer.operation = { id: operation.envelope.operationId, digest: operation.digest, kept }
  if (target) answer.target = target
  return answer
}

/** The answer to a batch that ran. `refusals` are those that it met as a whole afterwards. */
export function answerBatch(
  sent: Sent,
  kept: boolean,
  batch: BatchResult,
  target: AnswerTarget,
  refusals: Refusal[] = [],
): Answer {
  const answer = refuseWhole(sent, kept, refusals, target)
  answer.ok = batch.ok && refusals.length === 0
  answer.results = batch.results
  if (answer.ok) affectedBy(batch.changes, answer)
  answer.existing = batch.existing
  if (!answer.dryRun || !batch.ok) return answer
  answer.changes = batch.changes.map(toChange)
  if (batch.state.events.length > 0) answer.events = batch.state.events
  return answer
}

/** Lists in an answer the records that changed. */
export function affectedBy(changes: readonly Address[], answer: Answer): Answer {
  const filter: Record<string, string[]> = {}
  for (const { collection, id } of changes) {
    const key = `${collection.subject}Ids`
    const ids = filter[key]
    if (ids) ids.push(id)
    else filter[key] = [id]
  }
  answer.affected = changes.map(({ id }) => id)
  answer.verify = { filter }
  return answer
}

/** Where an operation stands against the newest version, which is null where none is kept. */
export function targetOf(target: Target | undefined, newest: string | null): AnswerTarget {
  const base = target?.version ?? null
  const compared = base !== null && newest !== null
  return { ref: target?.ref ?? 'main', base, version: newest, moved: compared && base !== newest, compared }
}

/** `known` says whether the base is a version of this model. */
export function checkTarget(
  { ref, base, version, moved }: AnswerTarget,
  known: boolean,
  exact: boolean | undefined,
): Refusal | undefined {
  if (ref !== 'main')
    return refusal('target-unknown', '/target/ref', `There is no ref ${quoted(ref)}. The only one is "main".`)
  if (!known) return refusal('target-unknown', '/target/version', `${quoted(base ?? '')} is not a version of main.`)
  if (!moved || !exact) return undefined
  return refusal('base-moved', '/target/version', `main has moved on to ${version}. Read and retry.`, {
    data: { base, version },
  })
}
