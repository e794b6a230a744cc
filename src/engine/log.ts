import type { Caller } from '../protocol/caller.ts'
import type { CommitSummary } from '../protocol/commit.ts'
import { WaybillError } from '../protocol/failure.ts'
import type { Engine } from './engine.ts'
import { detailOf, summaryOf } from './entry.ts'
import type { Reading } from './reading.ts'
import { Proposal } from './review/proposal.ts'
import { proposals } from './review/proposal-records.ts'
import { Sight } from './sight.ts'
import type { LogFilter, LogRow, Snapshot } from './store.ts'
import { inForce, tokens } from './tokens.ts'

/** Every entry that passes a filter, read `limit` at a time. */
export async function* logRows(
  snapshot: Snapshot,
  { limit = 200, ...filter }: Partial<LogFilter>,
): AsyncGenerator<LogRow> {
  for (let rest = filter; ; ) {
    const page = await snapshot.log({ ...rest, limit })
    yield* page
    const last = page[limit - 1]
    if (!last) return
    rest = { ...rest, [filter.descending ? 'before' : 'after']: last.tx }
  }
}

/** Those of some entries that a caller may see. An entry about a proposal is seen by whoever sees the proposal. */
export async function* visibleEntries(
  reading: Reading,
  caller: Caller,
  rows: AsyncIterable<LogRow> | LogRow[],
): AsyncGenerator<CommitSummary> {
  const sight = new Sight(reading, caller)
  for await (const row of rows) {
    const summary = row.isCommit ? await sight.entry(row) : summaryOf(row, detailOf(row))
    const proposal = row.isCommit ? undefined : await proposals.get(reading.source, summary?.proposal?.id ?? '')
    if (summary && (row.isCommit || (proposal && (await Proposal.seenBy(reading, caller, proposal))))) yield summary
  }
}

const pollMs = 250
const feedPage = 100

/**
 * The entries after `since`, for ever. Transactions are numbered under the workspace's lock, so reading on from the last
 * one has no gaps or repeats on any host. Nothing is read until it is asked for, and no snapshot is held meanwhile.
 */
export async function* feed(
  engine: Engine,
  caller: Caller,
  since: number,
  signal: AbortSignal | undefined,
): AsyncGenerator<CommitSummary> {
  for (let after = since; !signal?.aborted && !engine.closed; ) {
    const seen: CommitSummary[] = []
    const rows = await engine.read(caller.workspace, async (reading) => {
      if (caller.token && !inForce(await tokens.get(reading.source, caller.token), engine.now())) {
        throw new WaybillError('unauthenticated', 'The token has expired or been revoked.')
      }
      const rows = await reading.snapshot.log({ after, limit: feedPage })
      for await (const entry of visibleEntries(reading, caller, rows)) seen.push(entry)
      return rows.map(({ tx }) => tx)
    })
    yield* seen
    after = rows.at(-1) ?? after
    if (rows.length === 0) await engine.pause(caller.workspace, pollMs, signal)
  }
}
