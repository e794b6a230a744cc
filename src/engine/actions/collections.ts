import type { Collection } from '../../define/collection.ts'
import type { Model } from '../../define/model.ts'
import type { JsonSchema } from '../../json/schema.ts'
import { shape } from '../../json/shapes.ts'

/** The member of an input that names one of the application's collections. */
export function collectionMember(model: Model): JsonSchema {
  return shape.choice([...model.collections.keys()], 'The name of a collection.')
}

/** The collection that a checked input names. */
export function named(model: Model, name: string): Collection {
  return model.collections.get(name) as Collection
}
