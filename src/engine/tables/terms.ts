import type { BatchState } from '../../processor/batch-state.ts'
import type { AnswerTarget } from '../../protocol/answer.ts'
import { type Refusal, refusal } from '../../protocol/refusal.ts'
import type { TableBatch } from './batch.ts'

/** A batch's writes to existing tables, in an application that has any. */
export function tablesOf({ terms }: BatchState): TableBatch | undefined {
  return terms.tables as TableBatch | undefined
}

const why = "A version covers only Waybill's own writes, and other programs write to existing tables too."

export const inexact = refusal('target-unknown', '/target/exact', `${why} Leave out "exact": each hash guards its row.`)

export function noPast({ base, version }: AnswerTarget): Refusal {
  return refusal('base-moved', '/target/version', `${why} Read again, and propose with no base.`, {
    data: { base, version },
  })
}
