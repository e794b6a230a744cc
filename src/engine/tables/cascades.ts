import type { Collection } from '../../define/collection.ts'
import { inScope } from '../../processor/scope.ts'
import { quoted, type Refusal, refusal } from '../../protocol/refusal.ts'
import { type ForeignKey, sameTable } from './port.ts'
import { addressOf, type Rows } from './rows.ts'
import { pointerTo, type RowWrite } from './statements.ts'
import type { Row, Table } from './table.ts'
import { anyIn, referringTo } from './violations.ts'

/** A row that the database will delete or change along with another. */
export interface Follower {
  table: Table
  row: Row
  deleted: boolean
}

/** Finds and locks the rows that a write will carry with it, each before the row that it refers to. */
export class Cascade {
  readonly followers = new Map<string, Follower>()
  private readonly rows: Rows
  private readonly made: RowWrite
  private readonly tableOf: (collection: Collection) => Promise<Table>

  constructor(rows: Rows, made: RowWrite, tableOf: (collection: Collection) => Promise<Table>) {
    this.rows = rows
    this.made = made
    this.tableOf = tableOf
  }

  /** Gives a refusal if anything would follow that the diff cannot show or, for an undo, anything at all. */
  async trace(restoring = false): Promise<Refusal | undefined> {
    const { table, before, action, assigned } = this.made
    if (action === 'delete') {
      const refused = await this.follow(
        table,
        [before as Row],
        new Set([addressOf(table.collection, this.made.write.id)]),
      )
      return (
        refused ??
        (restoring && this.followers.size > 0 ? this.refuse('Other rows have come to refer to it since.') : undefined)
      )
    }
    const changed = [...assigned.keys()].map(({ name }) => name)
    for (const key of table.shape.incoming) {
      if (key.onUpdate === 'none' || !key.targets.some((name) => changed.includes(name))) continue
      if (!(await this.mayRefer(key, table, [before as Row]))) continue
      const message = `The database would also change rows of ${key.from.name}, which refer to this value.`
      return refusal('record-in-use', pointerTo(this.made, key.targets), message)
    }
    return undefined
  }

  private async follow(table: Table, parents: Row[], going: Set<string>): Promise<Refusal | undefined> {
    const { model, caller } = this.made.write.batch.terms
    for (const key of table.shape.incoming.filter(({ onDelete }) => onDelete !== 'none')) {
      const child = await this.declared(table, key)
      const deleted = key.onDelete === 'delete'
      if (!child) {
        if (!(await this.mayRefer(key, table, parents))) continue
        const advice = `${quoted(table.collection.name)} does not declare them in its cascades`
        return this.refuse(`The database would also ${key.onDelete} rows of ${key.from.name}, and ${advice}.`)
      }
      const select = child.select(referringTo(key, table.is(...parents)), true)
      const [cells = []] = await this.rows.ask([[select, ` LIMIT ${model.limits.commands + 1}`]])
      const found = cells.map((each) => child.rowOf(each))
      const fresh = found.filter(({ record }) => !going.has(addressOf(child.collection, record.id)))
      if (fresh.some(({ record }) => !inScope(child.collection, record, caller)))
        return this.refuse('Another record still refers to it, and would be changed with it.')
      if (
        going.size + this.followers.size + cells.length > 2 * model.limits.commands ||
        cells.length > model.limits.commands
      )
        return refusal('too-large', pointerTo(this.made), 'Too many rows would follow. Delete some of them first.')
      if (deleted) for (const { record } of fresh) going.add(addressOf(child.collection, record.id))
      const further = deleted && fresh.length > 0 ? await this.follow(child, fresh, going) : undefined
      if (further) return further
      for (const row of fresh) {
        const address = addressOf(child.collection, row.record.id)
        this.followers.set(address, { table: child, row, deleted: going.has(address) })
      }
    }
    return undefined
  }

  private async declared({ mapping }: Table, key: ForeignKey): Promise<Table | undefined> {
    for (const name of mapping.cascades) {
      const table = await this.tableOf(this.made.write.batch.terms.model.collections.get(name) as Collection)
      if (sameTable(table.shape, key.from)) return table
    }
    return undefined
  }

  /** Row-level security hides rows from a query, but not from a cascade. */
  private async mayRefer(key: ForeignKey, table: Table, parents: Row[]): Promise<boolean> {
    const { hasRowSecurity = true } = (await this.rows.access.describe(key.from, true)) ?? {}
    return hasRowSecurity || anyIn(this.rows, key.from, referringTo(key, table.is(...parents)))
  }

  private refuse(message: string): Refusal {
    return refusal('record-in-use', pointerTo(this.made), message)
  }
}
