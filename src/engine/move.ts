import { isDeepStrictEqual } from 'node:util'
import { WaybillError } from '../protocol/failure.ts'
import type { ChangeRow, LogRow, RecordRow, Snapshot, Store, Turn, Wanted, Writes } from './store.ts'

export interface CopyCounts {
  records: number
  entries: number
  changes: number
  log: number
}

export interface CopyProgress extends CopyCounts {
  workspace: string
  /** `present`: an earlier run copied this workspace, and neither side has changed since. */
  status: 'copying' | 'copied' | 'present'
}

const nothing: Wanted = { operations: [], records: [] }

/**
 * Copies every workspace whole, each in one transaction and under the source's write lock. A destination that holds
 * anything but exact copies is refused, so running it again after a failure finishes the job.
 */
export async function copyStore(
  from: Store,
  to: Store,
  onProgress: (progress: CopyProgress) => void = () => {},
): Promise<CopyProgress[]> {
  const [source, destination] = [await from.describe(), await to.describe()]
  if (source.formatVersion === null) throw refusal(`There is no store at ${source.location} to copy.`)
  if (source.location === destination.location) throw refusal('A store cannot be copied to itself.')

  const workspaces = await from.workspaces()
  const present = await to.workspaces()
  for (const workspace of present) {
    const isCopy = await from.read(workspace, (original) => to.read(workspace, (copy) => areEqual(original, copy)))
    if (!isCopy) throw occupied(destination.location, workspace)
  }

  const report: CopyProgress[] = []
  for (const workspace of workspaces) {
    const counts: CopyCounts = { records: 0, entries: 0, changes: 0, log: 0 }
    const isPresent = present.includes(workspace)
    if (!isPresent) {
      await from.write(workspace, nothing, (original) =>
        to.write(workspace, nothing, async (copy) => {
          if (!(await isEmpty(copy))) throw occupied(destination.location, workspace)
          await copyWorkspace(original, copy, counts, () => onProgress({ workspace, status: 'copying', ...counts }))
        }),
      )
    }
    const done: CopyProgress = { workspace, status: isPresent ? 'present' : 'copied', ...counts }
    report.push(done)
    onProgress(done)
  }
  return report
}

async function copyWorkspace(original: Snapshot, copy: Turn, counts: CopyCounts, report: () => void): Promise<void> {
  for await (const writes of contents(original)) {
    await copy.save(writes)
    counts.records += writes.records?.length ?? 0
    counts.entries += writes.addEntries?.length ?? 0
    counts.changes += writes.changes?.length ?? 0
    counts.log += writes.log?.length ?? 0
    report()
    // Timers must run even when both stores answer at once: a store may be keeping its lock alive with one.
    await new Promise((resolve) => setImmediate(resolve))
  }
}

/** Everything in a workspace, as the writes that would make it again. */
async function* contents(snapshot: Snapshot): AsyncGenerator<Writes> {
  type Scanned = { key: string; row: RecordRow }
  const scan = (collection: string, index?: string): AsyncGenerator<Scanned[]> =>
    pages<Scanned>(
      (last, limit) =>
        snapshot.scan({ collection, index, deleted: true, after: last && { key: last.key, id: last.row.id }, limit }),
      ({ row }) => row.data?.length ?? 0,
    )

  for (const { collection, indexes } of await snapshot.collections()) {
    for await (const page of scan(collection)) yield { records: page.map(({ row }) => row) }
    for (const index of indexes) {
      for await (const page of scan(collection, index)) {
        yield { addEntries: page.map(({ key, row }) => ({ collection, index, key, id: row.id })) }
      }
    }
  }
  const head = await snapshot.head()
  const changePages = pages<ChangeRow>(
    (last, limit) =>
      snapshot.changesFrom({ tx: last?.tx ?? 0, position: last ? last.position + 1 : 0 }, head.tx, limit),
    (change) => change.data?.length ?? 0,
  )
  for await (const changes of changePages) yield { changes }
  const logPages = pages<LogRow>(
    (last, limit) => snapshot.log({ after: last?.tx, limit }),
    (entry) => entry.detail.length + (entry.answer?.length ?? 0),
  )
  for await (const log of logPages) yield { log }
  yield { head }
}

const pageLength = 4 << 20
const mostRows = 500

/** Sizes each page by the rows of the one before, so that large rows come a few at a time. */
async function* pages<Row>(
  next: (last: Row | undefined, limit: number) => Promise<Row[]>,
  lengthOf: (row: Row) => number,
): AsyncGenerator<Row[]> {
  for (let page = await next(undefined, 16); page.length > 0; ) {
    yield page
    const longest = Math.max(1, ...page.map(lengthOf))
    page = await next(page.at(-1), Math.min(mostRows, Math.ceil(pageLength / longest)))
  }
}

/** Heads are not enough: a collection that keeps no history changes without moving one. */
async function areEqual(original: Snapshot, copy: Snapshot): Promise<boolean> {
  if (!isDeepStrictEqual(await original.head(), await copy.head())) return false
  const copied = contents(copy)
  for await (const writes of contents(original)) {
    if (!isDeepStrictEqual(writes, (await copied.next()).value)) return false
  }
  return true
}

async function isEmpty(snapshot: Snapshot): Promise<boolean> {
  return (await snapshot.head()).tx === 0 && (await snapshot.collections()).length === 0
}

function occupied(location: string, workspace: string): WaybillError {
  return refusal(
    `The store at ${location} already has a workspace ${JSON.stringify(workspace)} that differs from the source's. ` +
      'Copy to an empty store.',
  )
}

function refusal(message: string): WaybillError {
  return new WaybillError('configuration', message)
}
