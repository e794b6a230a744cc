import type { Collection, RecordOf } from '../define/collection.ts'
import type { InMemoryOptions } from '../processor/in-memory.ts'
import type { Answer } from '../protocol/answer.ts'
import type { App } from './app.ts'

type CollectionsOf<A extends App> = NonNullable<A['~types']>['collection']

/** An application's records, by the name of their collection. */
export type RecordsOf<A extends App> = { [C in CollectionsOf<A> as C['name']]: RecordOf<C & Collection>[] }

/**
 * Applies an envelope, a batch or one command to records that are passed in, with every check that a store makes.
 * There is no log, so the answer says `operation.kept: false`. The records passed in are never changed.
 */
export async function applyInMemory<A extends App>(
  app: A,
  records: Partial<RecordsOf<A>>,
  sent: unknown,
  options: InMemoryOptions = {},
): Promise<{ answer: Answer; records: RecordsOf<A> }> {
  const { processInMemory, recordsAfter } = await import('../processor/in-memory.ts')
  const model = app['~model']
  const { answer, batch } = await processInMemory(model, records as never, sent, options)
  return {
    answer,
    records: recordsAfter(model, records as never, answer.ok && !answer.dryRun ? batch : undefined) as never,
  }
}
