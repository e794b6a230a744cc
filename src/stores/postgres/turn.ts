import { emptyHead, type Head, type IndexEntry, type Turn, type Wanted, type Writes } from '../../engine/store.ts'
import { type Cells, changeCells, changeColumns, logCells, logColumns, recordCells, recordColumns } from '../rows.ts'
import { literal, tuples } from './literal.ts'
import { PostgresSnapshot, recordKey, type UniqueKey } from './snapshot.ts'

const entryKey: UniqueKey = {
  table: 'entries',
  workspace: 'workspace',
  columns: ['collection', 'index_name', 'key', 'id'],
}
const entryCells = ({ collection, index, key, id }: IndexEntry): Cells => [collection, index, key, id]

function replacing(key: string[], columns: string): string {
  const others = columns.split(', ').filter((column) => !key.includes(column))
  return `ON CONFLICT (workspace, ${key.join()}) DO UPDATE SET ${others.map((name) => `${name} = excluded.${name}`).join()}`
}

const replaceRecord = replacing(['collection', 'id'], recordColumns)
const replaceChange = replacing(['tx', 'position'], changeColumns)

/** These bound the memory that a large save takes here and in the server. A group's writes stay well below them. */
const rowsAtOnce = 2000
const mostHeldLength = 4 << 20

export class PostgresTurn extends PostgresSnapshot implements Turn {
  found: Turn['found'] = { operations: [], records: [] }

  /** Takes the lock and fetches what is wanted, in one round trip. */
  async begin(wanted: Wanted): Promise<this> {
    const [, operations, records] = await Promise.all([
      this.loadHead(),
      this.operations(wanted.operations),
      this.records(wanted.records),
    ])
    this.found = { operations, records }
    return this
  }

  async save(writes: Writes): Promise<void> {
    for (const statement of this.#statements(writes, await this.loadHead())) {
      if (this.session.heldLength > mostHeldLength) await this.session.query(statement)
      else this.session.hold(statement)
    }
  }

  *#statements(writes: Writes, stored: Head | null): Generator<string> {
    const { prefix, workspace } = this
    if (!stored) {
      this.storedHead = Promise.resolve(emptyHead)
      yield `INSERT INTO ${prefix}workspaces VALUES (${workspace}, 0, '${emptyHead.version}', NULL)`
    }
    for (const { collection, index } of writes.dropIndexes ?? []) {
      yield `DELETE FROM ${prefix}entries
        WHERE workspace = ${workspace} AND collection = ${literal(collection)} AND index_name = ${literal(index)}`
    }
    yield* this.#remove(entryKey, writes.removeEntries?.map(entryCells))
    yield* this.#insert(
      'entries',
      entryKey.columns.join(),
      writes.addEntries?.map(entryCells),
      'ON CONFLICT DO NOTHING',
    )
    yield* this.#remove(
      recordKey,
      writes.removeRecords?.map((key) => [key.collection, key.id]),
    )
    yield* this.#insert('records', recordColumns, writes.records?.map(recordCells), replaceRecord)
    yield* this.#insert('changes', changeColumns, writes.changes?.map(changeCells), replaceChange)
    yield* this.#insert('log', logColumns, writes.log?.map(logCells), '')
    for (const { tx, detail, answer } of writes.amendLog ?? []) {
      yield `UPDATE ${prefix}log SET detail = ${literal(detail)}, answer = ${literal(answer)}
        WHERE workspace = ${workspace} AND tx = ${literal(tx)}`
    }
    if (writes.head) yield this.#moveHead(stored ?? emptyHead, writes.head)
  }

  *#insert(table: string, columns: string, rows: Cells[] | undefined, onConflict: string): Generator<string> {
    for (const some of portions(rows)) {
      const values = tuples(some, () => this.workspace)
      yield `INSERT INTO ${this.prefix}${table} (workspace, ${columns}) VALUES ${values} ${onConflict}`
    }
  }

  *#remove(key: UniqueKey, keys: Cells[] | undefined): Generator<string> {
    for (const some of portions(keys)) {
      const addresses = `SELECT address ${this.seek(key, some, 'ctid AS address')}`
      yield `DELETE FROM ${this.prefix}${key.table} WHERE ctid = ANY (ARRAY(${addresses}))`
    }
  }

  /** A head that has moved makes `tx` null, which fails the statement and so stops the COMMIT sent with it. */
  #moveHead(from: Head, to: Head): string {
    this.storedHead = Promise.resolve(to)
    const layout = to.layout === from.layout ? '' : `, layout = ${literal(to.layout)}`
    return `UPDATE ${this.prefix}workspaces
      SET tx = CASE WHEN tx = ${literal(from.tx)} AND version = ${literal(from.version)} THEN ${literal(to.tx)} END,
        version = ${literal(to.version)}${layout}
      WHERE workspace = ${this.workspace}`
  }
}

function* portions(rows: Cells[] = []): Generator<Cells[]> {
  let portion: Cells[] = []
  let length = 0
  for (const cells of rows) {
    portion.push(cells)
    for (const cell of cells) if (typeof cell === 'string') length += cell.length
    if (portion.length < rowsAtOnce && length < mostHeldLength) continue
    yield portion
    portion = []
    length = 0
  }
  if (portion.length > 0) yield portion
}
