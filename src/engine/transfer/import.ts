import { createHash, type Hash } from 'node:crypto'
import type { Collection } from '../../define/collection.ts'
import { equal } from '../../json/value.ts'
import { fieldsOf } from '../../processor/writes.ts'
import type { WireRecord } from '../../protocol/answer.ts'
import { quoted, refusal } from '../../protocol/refusal.ts'
import { changeText, commitText, type Detail, type Listed, mostListed, timeText } from '../entry.ts'
import type { Ledger } from '../ledger.ts'
import { diffEntries, type EntryChanges } from '../records/keys.ts'
import { recordOfRow, rowOf } from '../records/rows.ts'
import type { ChangeRow, RecordRow } from '../store.ts'
import { checkImported } from './check-imported.ts'
import { derivedId, type ImportedRecord, readRecord, refusedLine } from './imported-record.ts'
import type { RecordText } from './split-records.ts'

export interface ImportSummary {
  collection: string
  imported: number
  /** Records that were there already, and the same. */
  unchanged: number
  version: string
}

const chunk = { records: 1000, bytes: 4 * 1024 * 1024 }

/** One import: a single commit that is saved a chunk at a time, and checked as a whole once every record is in. */
export class Import {
  private readonly ledger: Ledger
  private readonly collection: Collection
  private readonly person: string
  private readonly tx: number
  private readonly commit: { hash: Hash; closing: string }
  private readonly listed: Listed[] = []
  /** The line of each imported record, by its position in the commit. */
  private readonly lines: number[] = []
  /** For lines with no id that come more than once, how many have come. */
  private readonly repeats = new Map<string, number>()
  private unchanged = 0

  constructor(ledger: Ledger, collection: Collection, person: string) {
    const { tx, version } = ledger.head()
    const [opening, closing] = commitText({ parent: version, tx: tx + 1, time: ledger.time, person })
    this.ledger = ledger
    this.collection = collection
    this.person = person
    this.tx = tx + 1
    this.commit = { hash: createHash('sha256').update(opening), closing }
  }

  async run(texts: AsyncIterable<RecordText[]>, onProgress?: (done: number) => void): Promise<ImportSummary> {
    const { ledger, collection, lines } = this
    let [records, bytes]: [ImportedRecord[], number] = [[], 0]
    for await (const some of texts) {
      for (const text of some) {
        records.push(await readRecord(ledger.model, collection, text))
        bytes += text.text.length
        if (records.length < chunk.records && bytes < chunk.bytes) continue
        await this.save(records)
        ;[records, bytes] = [[], 0]
        onProgress?.(lines.length + this.unchanged)
      }
    }
    await this.save(records)
    await checkImported(ledger, collection, this.tx, (position) => lines[position] as number)
    const version = lines.length > 0 ? await this.finish() : ledger.head().version
    return { collection: collection.name, imported: lines.length, unchanged: this.unchanged, version }
  }

  private async save(records: readonly ImportedRecord[]): Promise<void> {
    const { ledger, collection, tx } = this
    const ids = records.map((record) => this.idOf(record))
    const found = await ledger.turn.records(ids.map((id) => ({ collection: collection.name, id })))
    const saved = new Map<string, ChangeRow>()
    const entries: EntryChanges = { removeEntries: [], addEntries: [] }
    const hashed: string[] = []
    for (const [at, imported] of records.entries()) {
      let id = ids[at] as string
      let row: RecordRow | undefined = saved.get(id) ?? found[at]
      while (imported.digest && row?.tx === tx) {
        this.repeats.set(imported.digest, (this.repeats.get(imported.digest) ?? 0) + 1)
        id = this.idOf(imported)
        row = saved.get(id) ?? (await ledger.turn.records([{ collection: collection.name, id }]))[0]
      }
      if (row?.data) {
        this.passOver(imported, row)
        continue
      }
      const record = this.recordOf(imported, id, row)
      const revision = record.revision as number
      const position = this.lines.push(imported.line) - 1
      const change = rowOf(collection, id, { revision, record }, { tx, position }, row)
      saved.set(id, change)
      diffEntries(collection, id, undefined, record, entries)
      hashed.push(`${position > 0 ? ',' : ''}${changeText(collection, id, revision)}`)
      if (position < mostListed) this.listed.push([collection.name, id, revision, 'created'])
    }
    this.commit.hash.update(hashed.join(''))
    const changes = [...saved.values()]
    if (changes.length > 0) await ledger.turn.save({ ...entries, records: changes, changes })
  }

  private idOf({ stamps, digest }: ImportedRecord): string {
    return digest ? derivedId(this.collection, digest, this.repeats.get(digest) ?? 0) : (stamps.id as string)
  }

  /** An import overwrites nothing: a record that is there must be the same, or have come from this very line. */
  private passOver({ fields, digest, line }: ImportedRecord, row: RecordRow): void {
    const { collection } = this
    const twice = row.tx === this.tx
    if (!twice && (digest || equal(fields, fieldsOf(collection, recordOfRow(collection, row) as WireRecord)))) {
      this.unchanged++
      return
    }
    const where = twice
      ? `is on line ${this.lines[row.position]} too`
      : `is in ${collection.name} already, with other content`
    throw refusedLine(this.ledger.model, { line }, [
      refusal('id-duplicate', '/id', `The id ${quoted(row.id)} ${where}.`, { data: { id: row.id } }),
    ])
  }

  private recordOf({ stamps, fields }: ImportedRecord, id: string, deleted: RecordRow | undefined): WireRecord {
    const record: WireRecord = { id, revision: Math.max(stamps.revision ?? 1, (deleted?.revision ?? 0) + 1), ...fields }
    if (this.collection.stamped.includes('createdAt')) {
      record.createdAt = stamps.createdAt ?? stamps.updatedAt ?? timeText(this.ledger.time)
      record.updatedAt = stamps.updatedAt ?? record.createdAt
    }
    return record
  }

  private async finish(): Promise<string> {
    const { ledger, tx, person, listed } = this
    const head = ledger.head()
    const version = this.commit.hash.update(this.commit.closing).digest('hex')
    const detail: Detail = { type: 'import', parent: head.version, kinds: [], listed, size: this.lines.length }
    const row = {
      tx,
      version,
      isCommit: true,
      time: ledger.time,
      person,
      agent: null,
      session: null,
      operationId: null,
      answer: null,
    }
    await ledger.turn.save({ log: [{ ...row, detail: JSON.stringify(detail) }], head: { ...head, tx, version } })
    return version
  }
}
