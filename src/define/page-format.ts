import { type JsonSchema, placedAt } from '../json/schema.ts'
import { shape } from '../json/shapes.ts'
import { defineFormat, type Format } from '../output/format.ts'
import type { Page } from '../protocol/read.ts'
import { jsonSchemaOf, plainSchema, type Schema } from '../protocol/schema.ts'

export function pageSchema(item: JsonSchema): JsonSchema {
  return shape.object({
    items: shape.array(placedAt(item, '/properties/items/items')),
    next: shape.nullable(shape.string('The cursor of the next page.')),
    'count?': shape.integer('How many match in all, if that was asked.'),
  })
}

/** The `_list` format of an element's format. It serves the same versions, by the same steps. */
export function pageFormatOf<Item>(element: Format<string, Item>, kind?: string): Format<string, Page<Item>> {
  const pageOf = (item: Schema): Schema<Page<unknown>> => plainSchema(() => pageSchema(jsonSchemaOf(item, 'output')))
  const inItems = (pointers: readonly string[] | undefined): string[] | undefined =>
    pointers?.map((at) => `/items/*${at}`)
  const current = defineFormat({
    address: `${element.address}_list`,
    version: element.version,
    description: `A page of ${element.address}.`,
    kind,
    schema: pageOf(element.schema),
    opaque: inItems(element.opaque),
    openEnums: inItems(element.openEnums),
  })
  return element.older.reduce(
    (format, { version, schema, deprecated, from }) =>
      format.alsoServes({
        version,
        deprecated,
        schema: pageOf(schema),
        from: (page) => ({ ...page, items: page.items.map((item) => from(item)) }),
      }),
    current,
  ) as Format<string, Page<Item>>
}
