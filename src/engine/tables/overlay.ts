import type { Collection } from '../../define/collection.ts'
import { Overlay } from '../../processor/overlay.ts'
import type { Selection } from '../../processor/selection.ts'
import type { Source, State } from '../../processor/source.ts'
import type { WireRecord } from '../../protocol/answer.ts'
import type { Cell } from './port.ts'
import { addressOf, type Rows, routed } from './rows.ts'
import type { Earlier } from './selects.ts'
import type { Row } from './table.ts'

const present = Number.POSITIVE_INFINITY

/**
 * A batch's overlay where some collections are tables. Their changes are in the database already, so the present is
 * read from it, and it is an earlier step that has to be laid over it.
 */
export class WrittenOverlay extends Overlay {
  /** Each row as the batch first read it. */
  readonly seen = new Map<string, Row>()
  private readonly rows: Rows
  private readonly undo: (step: number) => void

  constructor(hosted: Source, rows: Rows, undo: (step: number) => void) {
    super(
      routed(hosted, {
        get: (collection, id) => this.get(collection, id, -1),
        select: (collection, selection) => this.select(collection, selection, -1),
        count: (collection, selection) => this.count(collection, selection, -1),
        prefetch: (addresses) => rows.prefetch(addresses),
      }),
    )
    this.rows = rows
    this.undo = undo
  }

  override discard(step: number): void {
    super.discard(step)
    this.undo(step)
  }

  override get(collection: Collection, id: string, step = present): ReturnType<Source['get']> {
    if (!collection.table) return super.get(collection, id, step)
    const then = step === present ? undefined : this.stateAt(collection, id, step)
    return then ?? this.rows.get(collection, id).then((row) => row && this.see(collection, row))
  }

  override async select(collection: Collection, selection: Selection, step = present): Promise<WireRecord[]> {
    if (!collection.table) return super.select(collection, selection, step)
    const earlier = await this.earlier(collection, step)
    const records: WireRecord[] = []
    for await (const row of this.rows.each(collection, selection, earlier)) {
      records.push((step === present ? this.see(collection, row) : row).record)
    }
    return records
  }

  override async count(collection: Collection, selection: Selection, step = present): Promise<number> {
    if (!collection.table) return super.count(collection, selection, step)
    return this.rows.count(collection, selection, await this.earlier(collection, step))
  }

  private see(collection: Collection, row: Row): Row {
    const address = addressOf(collection, row.record.id)
    if (!this.seen.has(address)) this.seen.set(address, row)
    return row
  }

  /** The state of a row at a step, if it has been written since. */
  private stateAt(collection: Collection, id: string, step: number): State | undefined {
    const { before, versions = [] } = this.pendingAt(collection, id) ?? {}
    if ((versions.at(-1)?.step ?? -1) <= step) return undefined
    return versions.findLast((version) => version.step <= step) ?? before ?? { revision: 0, record: null }
  }

  private async earlier(collection: Collection, step: number): Promise<Earlier> {
    if (step === present) return []
    const table = await this.rows.table(collection)
    return this.pending.flatMap(({ collection: other, id }) => {
      const state = other === collection ? this.stateAt(collection, id, step) : undefined
      return state ? [{ key: table.keyOf(id) as Cell[], row: state.record ? (state as Row) : undefined }] : []
    })
  }
}
