import type { App } from '../app/app.ts'
import type { Api, ApiOf } from '../client/app-types.ts'
import type { Collection, FieldsOf, RecordOf } from '../define/collection.ts'

type CollectionsOf<A extends App> = NonNullable<A['~types']>['collection']
type Stamps<C extends Collection> = Partial<
  Pick<RecordOf<C>, keyof RecordOf<C> & ('revision' | 'createdAt' | 'updatedAt')>
>

/** Records by collection. Each needs an id. Defaults are filled in, and a revision is 1 unless it is given. */
export type GivenRecords<A extends App> = {
  [C in CollectionsOf<A> as C['name']]?: readonly ({ id: string } & FieldsOf<C> & Stamps<C>)[]
}

/** By collection and id, the fields afterwards, or `null` for a delete. A field that is removed is `undefined`. */
export type ExpectedChanges<A extends App> = {
  [C in CollectionsOf<A> as C['name']]?: Record<string, Partial<RecordOf<C>> | null>
}

type Sent<Commands extends Api['commands']> = {
  [Kind in keyof Commands]: { kind: Kind } & Commands[Kind]['members']
}[keyof Commands]

/** Any of an application's commands, as it is sent. */
export type CommandOf<A extends App> = ApiOf<A> extends infer Types extends Api ? Sent<Types['commands']> : never

/** Any code that an application refuses with. Its own may be written without their prefix. */
export type CodeOf<A extends App> =
  ApiOf<A> extends infer Types extends Api ? Types['code'] | Types['commands'][keyof Types['commands']]['code'] : never
