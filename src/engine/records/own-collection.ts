import { type Collection, defineCollection } from '../../define/collection.ts'
import { shape } from '../../json/shapes.ts'
import type { JsonObject } from '../../json/value.ts'
import { filtersOf, orderOf, type Position } from '../../processor/selection.ts'
import { type Source, walk } from '../../processor/source.ts'
import type { Order, Where } from '../../protocol/read.ts'
import { plainSchema } from '../../protocol/schema.ts'

/** Records that Waybill keeps for itself, beside the application's and through the same port. They have no history. */
export class OwnCollection<Row extends { id: string }> {
  private readonly name: string
  private readonly indexes: string[][]
  private built: Collection | undefined

  constructor(name: string, indexes: (keyof Row & string)[][] = []) {
    this.name = name
    this.indexes = indexes
  }

  get collection(): Collection {
    if (!this.built) {
      const { name, indexes } = this
      const schema = plainSchema<JsonObject>(() =>
        shape.object(Object.fromEntries(indexes.flat().map((key) => [key, shape.string()]))),
      )
      this.built = { ...defineCollection({ name, subject: name, schema, indexes }), name: `$${name}` }
    }
    return this.built
  }

  async get(source: Source, id: string): Promise<Row | undefined> {
    return ((await source.get(this.collection, id))?.record ?? undefined) as Row | undefined
  }

  each(
    source: Source,
    asked: { where?: Where<Row>; order?: Order<Row>; after?: Position; pageSize?: number } = {},
  ): AsyncGenerator<Row> {
    const selection = {
      filters: filtersOf(asked.where),
      order: orderOf(asked.order),
      after: asked.after,
      limit: asked.pageSize ?? 64,
    }
    return walk(source, this.collection, selection) as AsyncGenerator<unknown> as AsyncGenerator<Row>
  }
}

export function isOwn(collection: Collection): boolean {
  return collection.name.startsWith('$')
}
