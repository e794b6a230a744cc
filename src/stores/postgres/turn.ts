import { emptyHead, type Head, type IndexEntry, type Turn, type Wanted, type Writes } from '../../engine/store.ts'
import { type Cells, changeCells, logCells, recordCells } from '../rows.ts'
import { literal, tuples } from './literal.ts'
import { PostgresSnapshot, type PrimaryKey } from './snapshot.ts'

const recordKey: PrimaryKey = { table: 'records', columns: ['collection', 'id'] }
const entryKey: PrimaryKey = { table: 'entries', columns: ['collection', 'index_name', 'key', 'id'] }
const entryCells = ({ collection, index, key, id }: IndexEntry): Cells => [collection, index, key, id]

/** These bound the memory that a large save takes here and in the server. A group's writes stay well below them. */
const rowsAtOnce = 2000
const mostHeldLength = 4 << 20

export class PostgresTurn extends PostgresSnapshot implements Turn {
  found: Turn['found'] = { operations: [], records: [] }

  /** Takes the lock and fetches what is wanted, in one round trip. */
  async begin(wanted: Wanted): Promise<this> {
    this.found = await this.lookUp(wanted)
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
    const head = stored ?? emptyHead
    this.storedHead = Promise.resolve(writes.head ?? head)
    if (!stored) yield `INSERT INTO ${prefix}workspaces VALUES (${workspace}, 0, '${emptyHead.version}', NULL)`
    yield* this.#saveEntries(writes)
    yield* this.#remove(
      recordKey,
      writes.removeRecords?.map((key) => [key.collection, key.id]),
    )
    yield* this.#saveRows(writes, head)
    for (const { tx, detail, answer } of writes.amendLog ?? []) {
      yield `UPDATE ${prefix}log SET detail = ${literal(detail)}, answer = ${literal(answer)}
        WHERE workspace = ${workspace} AND tx = ${literal(tx)}`
    }
    if (writes.head && writes.head.layout !== head.layout) {
      yield `UPDATE ${prefix}workspaces SET layout = ${literal(writes.head.layout)} WHERE workspace = ${workspace}`
    }
  }

  *#saveEntries({ dropIndexes = [], removeEntries, addEntries }: Writes): Generator<string> {
    const { prefix, workspace } = this
    for (const { collection, index } of dropIndexes) {
      yield `DELETE FROM ${prefix}entries
        WHERE workspace = ${workspace} AND collection = ${literal(collection)} AND index_name = ${literal(index)}`
    }
    yield* this.#remove(entryKey, removeEntries?.map(entryCells))
    for (const some of portions(addEntries?.map(entryCells))) {
      yield `INSERT INTO ${prefix}entries VALUES ${tuples(some, () => workspace)} ON CONFLICT DO NOTHING`
    }
  }

  /** Each call takes the next portion of every table. The first one moves the head too. */
  *#saveRows({ records, changes, log, head }: Writes, from: Head): Generator<string> {
    const { prefix, workspace } = this
    const tables = Object.entries({
      records: portions(records?.map(recordCells)),
      changes: portions(changes?.map(changeCells)),
      log: portions(log?.map(logCells)),
    })
    const calls = Math.max(head ? 1 : 0, ...tables.map(([, parts]) => parts.length))
    for (let at = 0; at < calls; at++) {
      const arrays = tables.map(([table, parts]) =>
        parts[at] ? `ARRAY[${tuples(parts[at] ?? [], () => workspace)}]::${prefix}${table}[]` : 'NULL',
      )
      const move = head && at === 0 ? [workspace, ...[from.tx, from.version, head.tx, head.version].map(literal)] : []
      yield `SELECT ${prefix}save(${[...arrays, ...move].join()})`
    }
  }

  *#remove(key: PrimaryKey, keys: Cells[] | undefined): Generator<string> {
    for (const some of portions(keys)) {
      const addresses = `SELECT address ${this.seek(key, some, 'ctid AS address')}`
      yield `DELETE FROM ${this.prefix}${key.table} WHERE ctid = ANY (ARRAY(${addresses}))`
    }
  }
}

function portions(rows: Cells[] = []): Cells[][] {
  const parts: Cells[][] = []
  for (let from = 0, to = 0; to < rows.length; from = to) {
    for (let length = 0; to < rows.length && to - from < rowsAtOnce && length < mostHeldLength; to++) {
      for (const cell of rows[to] as Cells) if (typeof cell === 'string') length += cell.length
    }
    parts.push(rows.slice(from, to))
  }
  return parts
}
