import type { Collection } from '../../define/collection.ts'
import type { Model } from '../../define/model.ts'
import type { TableMapping } from '../../define/table.ts'
import { byId, positionOf, type Selection, selects } from '../../processor/selection.ts'
import type { Address, Source } from '../../processor/source.ts'
import type { WireRecord } from '../../protocol/answer.ts'
import type { Caller } from '../../protocol/caller.ts'
import { DefinitionError, WaybillError } from '../../protocol/failure.ts'
import { type Cell, Rejection, type Settings, type Sql, type TableAccess, type TableShape, tableSql } from './port.ts'
import { countOf, type Earlier, pagesOf } from './selects.ts'
import { type Row, Table } from './table.ts'
import { isWhole } from './values.ts'

const mapped = new WeakMap<TableShape, WeakMap<Collection, Table>>()
const keysAtOnce = 1000
const mostCached = 30_000

export const addressOf = (collection: Collection, id: string): string => `${collection.name}\n${id}`

/** The rows of the mapped tables as they are now, as one caller's settings let them be seen. */
export class Rows implements Source {
  readonly access: TableAccess
  readonly settings: Settings | undefined
  /** The rows that this transaction has locked. */
  locked = new Set<string>()
  /** Whether any table has been read. */
  used = false
  /** Several operations share the transaction, which checks even its deferred constraints with each statement. */
  inGroup = false
  private readonly cache = new Map<string, Row | undefined>()

  constructor(model: Model, access: TableAccess, caller: Caller | undefined) {
    this.access = access
    this.settings = caller && model.definition.rowSecurity?.(caller)
    // A table is looked up once, so every tenant would get the first one's.
    if (this.settings && Object.keys(this.settings).some((name) => name.toLowerCase() === 'search_path'))
      throw new DefinitionError('rowSecurity cannot set search_path. Give each table its schema.')
    // A setting that is left out would leave the pool's own rights, or the last caller's, in force.
    const [unset] = Object.entries(this.settings ?? {}).find(([, value]) => typeof value !== 'string') ?? []
    if (unset) throw new WaybillError('not-permitted', `The credential gives no value for the setting "${unset}".`)
  }

  /** It answers at once for a table that is known, so that a first statement can share the store's round trip. */
  table(collection: Collection, fresh = false): Table | Promise<Table> {
    const mapping = collection.table as TableMapping
    const bind = (shape: TableShape | undefined): Table => {
      if (!shape) {
        const advice = 'The store must be the database that holds it.'
        throw new DefinitionError(`There is no table ${tableSql(mapping)} for "${collection.name}". ${advice}`)
      }
      const tables = mapped.get(shape) ?? new WeakMap()
      const table = tables.get(collection) ?? new Table(collection, shape, this.access.dialect)
      mapped.set(shape, tables.set(collection, table))
      return table
    }
    this.used = true
    const shape = this.access.describe(mapping, fresh)
    return shape instanceof Promise ? shape.then(bind) : bind(shape)
  }

  ask(statements: readonly Sql[], fallback?: string): Promise<Cell[][][]> {
    return this.access.ask(statements, this.settings, fallback)
  }

  /** Runs one statement that the database may reject, and leaves the transaction as it was if it does. */
  async attempt(statement: Sql): Promise<Cell[][] | Rejection> {
    this.access.hold('SAVEPOINT waybill_attempt')
    const outcome = await this.ask([statement], 'waybill_attempt').then(([rows]) => rows as Cell[][], rejectionOf)
    this.access.hold('RELEASE waybill_attempt')
    return outcome
  }

  /** A rollback takes with it the locks that were taken since its savepoint. */
  rolledBack(stillLocked: Set<string>): void {
    this.forget()
    this.locked = stillLocked
  }

  /** After a write that may have changed any row. */
  forget(): void {
    this.cache.clear()
  }

  remember(collection: Collection, id: string, row: Row | undefined): void {
    this.cache.set(addressOf(collection, id), row)
  }

  async get(collection: Collection, id: string): Promise<Row | undefined> {
    const address = addressOf(collection, id)
    this.used = true
    if (!this.cache.has(address)) await this.fetch([{ collection, id }], false)
    return this.cache.get(address)
  }

  prefetch(addresses: readonly Address[]): Promise<void> {
    return this.fetch(
      addresses.filter(({ collection, id }) => !this.cache.has(addressOf(collection, id))),
      false,
    )
  }

  /** Locks rows in the order of their tables' names and then of their keys, which is the same for every operation. */
  lock(addresses: readonly Address[]): Promise<void> {
    return this.fetch(
      addresses.filter(({ collection, id }) => collection.table && !this.locked.has(addressOf(collection, id))),
      true,
    )
  }

  private async fetch(addresses: readonly Address[], lock: boolean): Promise<void> {
    if (this.cache.size > mostCached) this.forget()
    const wanted = new Map<Collection, Set<string>>()
    for (const { collection, id } of addresses) wanted.set(collection, (wanted.get(collection) ?? new Set()).add(id))
    for (const [collection, ids] of [...wanted].sort(([a], [b]) => (a.name < b.name ? -1 : 1))) {
      const found = this.table(collection)
      const table = found instanceof Promise ? await found : found
      const keys = [...ids].map((id) => table.keyOf(id)).filter((key) => key !== undefined)
      const rows = new Map<string, Row>()
      for (const cells of await this.seek(table, keys, lock)) {
        const row = table.rowOf(cells)
        rows.set(row.record.id, row)
      }
      // A row is found only by its very id, so "01" and "1" are never two names for one record.
      for (const id of ids) {
        this.remember(collection, id, rows.get(id))
        if (lock && rows.has(id)) this.locked.add(addressOf(collection, id))
      }
    }
  }

  private async seek(table: Table, keys: Cell[][], lock: boolean): Promise<Cell[][]> {
    if (keys.length === 0) return []
    const checked = table.key.every((column) => isWhole(column) || column.kind === 'text' || column.kind === 'uuid')
    if (checked || !table.dialect.parsesText) {
      const size = table.dialect.lock ? keys.length : keysAtOnce
      const parts = Array.from({ length: Math.ceil(keys.length / size) }, (_, at) =>
        keys.slice(at * size, (at + 1) * size),
      )
      return (await this.ask(parts.map((part) => table.select(table.hasKey(part), lock))).catch(unreadable)).flat()
    }
    // Only the database can say whether a text is, say, a date. One that is not names no row.
    // What is waiting to be sent goes first, since a rejection fails all of its round trip.
    await this.ask(['SELECT 1'])
    const all = await this.attempt(table.select(table.hasKey(keys), lock))
    if (!(all instanceof Rejection)) return all
    if (all.violation.kind !== 'value') return unreadable(all)
    const rows: Cell[][] = []
    if (keys.length > 1) for (const key of keys) rows.push(...(await this.seek(table, [key], lock)))
    return rows
  }

  async select(collection: Collection, selection: Selection, earlier: Earlier = []): Promise<WireRecord[]> {
    const records: WireRecord[] = []
    for await (const { record } of this.each(collection, selection, earlier)) records.push(record)
    return records
  }

  async count(collection: Collection, selection: Selection, earlier: Earlier = []): Promise<number> {
    if (selection.search === undefined) {
      const [cells] = await this.read(countOf(await this.table(collection), selection.filters, earlier))
      return Number(cells?.[0])
    }
    let total = 0
    for await (const _ of this.each(collection, { ...selection, order: byId, limit: Infinity }, earlier)) total++
    return total
  }

  /** The database filters, orders and pages. Only a search is made here, a page at a time. */
  async *each(collection: Collection, selection: Selection, earlier: Earlier): AsyncGenerator<Row> {
    const table = await this.table(collection)
    const { search, order } = selection
    const searching = { filters: [], search, order, limit: 1 }
    for (let { after, limit: left } = selection; left > 0; ) {
      let room = search === undefined ? left : keysAtOnce
      for (const page of pagesOf(table, { ...selection, after }, earlier)) {
        for (const cells of room > 0 ? await this.read(page(room)) : []) {
          const row = table.rowOf(cells)
          room--
          after = positionOf(row.record, order)
          if (search !== undefined && !selects(searching, { ...row.record, hash: null })) continue
          yield row
          if (--left === 0) return
        }
      }
      if (room > 0) return
    }
  }

  private async read(statement: Sql): Promise<Cell[][]> {
    const rows = await this.attempt(statement)
    return rows instanceof Rejection ? unreadable(rows) : rows
  }
}

export function rejectionOf(thrown: unknown): Rejection {
  if (thrown instanceof Rejection) return thrown
  throw thrown
}

function unreadable(thrown: unknown): never {
  const { kind, message } = rejectionOf(thrown).violation
  if (kind === 'value') throw new WaybillError('usage', `A filter or a cursor does not fit its column: ${message}.`)
  throw new WaybillError('not-permitted', `The database does not allow this: ${message}.`)
}

/** One source for both kinds of collection. */
export function routed(hosted: Source, tables: Source): Source {
  const of = (collection: Collection): Source => (collection.table ? tables : hosted)
  return {
    get: (collection, id) => of(collection).get(collection, id),
    select: (collection, selection) => of(collection).select(collection, selection),
    count: (collection, selection) => of(collection).count(collection, selection),
    async prefetch(addresses) {
      await hosted.prefetch(addresses.filter(({ collection }) => !collection.table))
      await tables.prefetch(addresses.filter(({ collection }) => collection.table))
    },
  }
}
