import type { Order, Where } from '../protocol/read.ts'
import type { Collection, FieldsOf, RecordOf } from './collection.ts'

export interface Selection<Row> {
  where?: Where<Row>
  /** By id unless given. */
  order?: Order<Row>
}

/** An RFC 7396 patch: objects merge, arrays are replaced, and `null` removes. */
export type Patch<Fields> = Fields extends readonly unknown[]
  ? Fields
  : Fields extends object
    ? { [Key in keyof Fields]?: Patch<Fields[Key]> | (undefined extends Fields[Key] ? null : never) }
    : Fields

/** One consistent state of the records. What it gives is a copy, and it works only until its handler ends. */
export interface ReadView {
  get<C extends Collection>(collection: C, id: string): Promise<RecordOf<C> | undefined>
  /** Every match, unless `limit` is given. */
  find<C extends Collection>(
    collection: C,
    selection?: Selection<RecordOf<C>> & { limit?: number },
  ): Promise<RecordOf<C>[]>
  /** Every match, a few at a time. */
  each<C extends Collection>(collection: C, selection?: Selection<RecordOf<C>>): AsyncIterable<RecordOf<C>>
  count<C extends Collection>(collection: C, selection?: Pick<Selection<RecordOf<C>>, 'where'>): Promise<number>
}

/** A snapshot plus the batch's pending changes. A write that does not fit refuses the command. */
export interface View extends ReadView {
  create<C extends Collection>(collection: C, fields: FieldsOf<C> & { id?: string }): Promise<RecordOf<C>>
  update<C extends Collection>(collection: C, id: string, patch: Patch<FieldsOf<C>>): Promise<RecordOf<C>>
  delete(collection: Collection, id: string): Promise<{ id: string; deleted: true }>
}
