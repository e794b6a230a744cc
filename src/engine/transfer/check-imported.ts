import type { Collection } from '../../define/collection.ts'
import type { Model } from '../../define/model.ts'
import { breachesOf, findingsOn, linksOf } from '../../processor/findings.ts'
import type { Selection } from '../../processor/selection.ts'
import type { Source } from '../../processor/source.ts'
import type { WireRecord } from '../../protocol/answer.ts'
import type { Ledger } from '../ledger.ts'
import { changePages } from '../records/history.ts'
import { recordOfRow } from '../records/rows.ts'
import { StoredSource } from '../records/stored-source.ts'
import type { ChangeRow, RecordRow, Snapshot } from '../store.ts'
import { refusedLine } from './imported-record.ts'
import type { Place } from './split-records.ts'

/** The model without an import. An import only creates, so that is the model without its rows. */
class BeforeImport extends StoredSource {
  private readonly tx: number

  constructor(model: Model, snapshot: Snapshot, tx: number) {
    super(model, snapshot)
    this.tx = tx
  }

  protected override counts(row: RecordRow): boolean {
    return row.tx !== this.tx
  }

  override count(collection: Collection, selection: Selection): Promise<number> {
    return super.count(collection, { skip: () => false, ...selection })
  }
}

/** Throws at the first record that breaks a rule, or that makes a record which it refers to break one. */
export async function checkImported(
  { model, turn, tables }: Ledger,
  collection: Collection,
  tx: number,
  lineOf: (position: number) => number,
): Promise<void> {
  const ruled =
    model.rules.get(collection.name)?.length ||
    collection.references.length ||
    collection.indexes.some((index) => index.unique)
  if (!ruled) return
  const withTables = (source: Source): Source => tables?.beside(source) ?? source
  const [after, before] = [withTables(new StoredSource(model, turn)), withTables(new BeforeImport(model, turn, tx))]
  const checked = new Set<string>()
  for await (const page of changePages(turn, { tx, position: 0 }, tx)) {
    const records = page.map((row) => recordOfRow(collection, row) as WireRecord)
    const lineAt = (id: string): Place => ({ line: lineOf((page.find((row) => row.id === id) as ChangeRow).position) })
    const [first] = await findingsOn(model, collection, records, after)
    if (first) throw refusedLine(model, lineAt(first.record.id), [{ ...first, pointer: first.record.pointer }])

    if (checked.size > 100_000) checked.clear()
    for (const record of records) {
      for (const { collection: target, id } of linksOf(model, collection, record)) {
        const rules = model.rules.get(target.name)?.filter((rule) => !rule.watches) ?? []
        const key = `${target.name}\n${id}`
        if (rules.length === 0 || checked.has(key)) continue
        checked.add(key)
        const neighbour = (await before.get(target, id))?.record
        for (const rule of neighbour ? rules : []) {
          const found = await breachesOf(model, rule, neighbour as WireRecord, after)
          const known = found.length > 0 ? await breachesOf(model, rule, neighbour as WireRecord, before) : []
          if (found.length > known.length) throw refusedLine(model, lineAt(record.id), found)
        }
      }
    }
  }
}
