import { equal, isObject, type Json } from '../json/value.ts'
import { affectedBy } from '../processor/answer.ts'
import type { BatchResult } from '../processor/batch.ts'
import type { Answer } from '../protocol/answer.ts'
import type { Refusal } from '../protocol/refusal.ts'
import type { Detail } from './entry.ts'
import type { Reading } from './reading.ts'
import { recordOfRow } from './records/rows.ts'
import type { LogRow } from './store.ts'

/** A result that is one of the commit's own records is kept as the position of that change. */
type KeptResult = [kind: string, position: number] | [kind: string, position: null, result: Json]

/**
 * What the log keeps of a commit's answer: only what its entry and its changes do not say already. So a record is
 * written once, and a replay gives it in the collection's present shape. This is part of the store's format.
 */
export interface KeptAnswer {
  results: KeptResult[]
  existing?: Refusal[]
}

export function keptAnswer({ results, changes, existing }: BatchResult): KeptAnswer {
  const positions = changes.length > 1 ? new Map(changes.map(({ id }, position) => [id, position])) : undefined
  return {
    results: results.map((each): KeptResult => {
      const result = each.ok ? each.result : null
      const position = isObject(result) ? (positions?.get(result.id as string) ?? 0) : -1
      return equal(result, changes[position]?.after.record ?? undefined)
        ? [each.kind, position]
        : [each.kind, null, result]
    }),
    existing: existing.length > 0 ? existing : undefined,
  }
}

/** An answer with nothing of what the operation did, from its entry alone. */
export function receiptOf(row: LogRow, detail: Detail): Answer {
  const base = detail.target?.version ?? null
  const compared = base !== null
  return {
    ok: true,
    mode: row.isCommit ? 'apply' : 'propose',
    dryRun: !row.isCommit,
    affected: [],
    results: [],
    refusals: [],
    operation: { id: (row.operationId ?? detail.proposedBy) as string, digest: detail.digest as string, kept: true },
    target: { ref: 'main', base, version: row.version, moved: compared && base !== detail.parent, compared },
    ...(detail.proposal && { proposal: detail.proposal }),
  }
}

/** The whole answer of an entry, unless it has been pruned or one of its collections is gone. A proposal's is kept as it is. */
export async function wholeAnswer(reading: Reading, row: LogRow, detail: Detail): Promise<Answer | undefined> {
  if (row.answer === null) return undefined
  if (!row.isCommit) return JSON.parse(row.answer)
  const changes = (await reading.changesOf(row.tx)).flatMap((change) => {
    const collection = reading.model.collections.get(change.collection)
    return collection ? [{ collection, id: change.id, record: recordOfRow(collection, change) }] : []
  })
  if (changes.length < detail.size) return undefined
  const { results, existing = [] }: KeptAnswer = JSON.parse(row.answer)
  const answer = affectedBy(changes, receiptOf(row, detail))
  answer.results = results.map(([kind, position, result], index) => ({
    index,
    kind,
    ok: true,
    result: (position === null ? result : changes[position]?.record) ?? null,
  }))
  answer.existing = existing
  return answer
}
