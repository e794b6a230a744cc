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
import { StoreFault } from './store.ts'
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
const longestOutageMs = 60_000

/**
 * The entries after `since`, for ever. Transactions are numbered under the workspace's lock, so reading on from the last
 * one has no gaps or repeats on any host, or after an outage. Nothing is read until it is asked for, and no snapshot is
 * held meanwhile.
 */
export async function* feed(
  engine: Engine,
  caller: Caller,
  since: number,
  signal: AbortSignal | undefined,
): AsyncGenerator<CommitSummary> {
  let lostAt: number | undefined
  for (let after = since; !signal?.aborted && !engine.closed; ) {
    let page: FeedPage | undefined
    try {
      page = await engine.read(caller.workspace, (reading) => pageAfter(reading, caller, after, engine.now()))
      lostAt = undefined
    } catch (fault) {
      lostAt ??= engine.now()
      const mayPass = fault instanceof StoreFault && fault.code.startsWith('store-')
      if (!mayPass || engine.now() - lostAt >= longestOutageMs) throw fault
    }
    yield* page?.seen ?? []
    if (page?.lastTx === undefined) await engine.pause(caller.workspace, pollMs, signal)
    else after = page.lastTx
  }
}

interface FeedPage {
  seen: CommitSummary[]
  /** Of the last entry that was read, whether or not the caller may see it. */
  lastTx: number | undefined
}

async function pageAfter(reading: Reading, caller: Caller, after: number, now: number): Promise<FeedPage> {
  if (caller.token && !inForce(await tokens.get(reading.source, caller.token), now)) {
    throw new WaybillError('unauthenticated', 'The token has expired or been revoked.')
  }
  const rows = await reading.snapshot.log({ after, limit: feedPage })
  const seen: CommitSummary[] = []
  for await (const entry of visibleEntries(reading, caller, rows)) seen.push(entry)
  return { seen, lastTx: rows.at(-1)?.tx }
}
