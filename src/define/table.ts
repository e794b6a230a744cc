import { nearest } from '../json/nearest.ts'
import { propertiesOf } from '../json/schema.ts'
import type { Format } from '../output/format.ts'
import type { Caller } from '../protocol/caller.ts'
import { DefinitionError } from '../protocol/failure.ts'
import type { Where } from '../protocol/read.ts'
import type { InputOf, OutputOf, Schema } from '../protocol/schema.ts'
import {
  assertOptions,
  type BuiltInKind,
  buildCollection,
  builtInKinds,
  type Collection,
  type CollectionDefinition,
  type Flat,
  type KeyOf,
} from './collection.ts'

type Row<S extends Schema> = Flat<{ id: string; hash: string } & OutputOf<S>>
type TableKinds = { readonly [Kind in BuiltInKind]?: string | boolean }

/** Where a collection's records are, when they are the rows of a table that Waybill does not own. */
export interface TableMapping {
  schema?: string
  name: string
  key: readonly string[]
  columns: Readonly<Record<string, string | undefined>>
  generated: readonly string[]
  cascades: readonly string[]
}

export interface TableDefinition<Name, Subject extends string, S extends Schema, Managed, Generated, Kinds>
  extends Pick<
    CollectionDefinition<Name, Subject, S, Managed, false, Kinds>,
    'name' | 'subject' | 'description' | 'managed' | 'formatVersion' | 'envelopeKinds'
  > {
  /** The table's name. Without a schema, it is found as an unqualified name in SQL would be. */
  table: string | { schema: string; name: string }
  /** The columns of its primary key, or of a unique key. They make a record's `id`, and need not be fields. */
  key: string | readonly string[]
  /** A field for each column to show. NULL is an absent field, so a column that allows it is `optional`. */
  schema: S
  /** The column of a field, where they differ by more than case and underscores. */
  columns?: { [Field in KeyOf<OutputOf<S>>]?: string }
  /** For each field that holds a key, the collection that it belongs to. */
  references?: { [Field in KeyOf<OutputOf<S>>]?: string }
  /** Fields that only the database writes: generated columns, and those that triggers keep. */
  generated?: readonly Generated[]
  /** The collections whose rows the database may delete or change when one of these is deleted. */
  cascades?: readonly string[]
  /** The built-in kinds to give it: `true`, or a name. It has none unless they are named here. */
  kinds?: Kinds
  /** The rows that a caller sees: a filter, all (`true`) or none (`false`). */
  scope?(caller: Caller): Where<Row<S>> | boolean
  /** Serves older versions of its formats: `(format) => format.alsoServes({ ... })`. */
  olderFormats?(format: Format<string, Row<S>, Row<S>>): Format
}

/** A collection whose records are the rows of an existing table. A record has a `hash` in place of a revision. */
export function defineTable<
  const Name extends string,
  const Subject extends string,
  S extends Schema,
  Managed extends KeyOf<OutputOf<S>> = never,
  Generated extends KeyOf<OutputOf<S>> = never,
  const Kinds extends TableKinds = Record<never, never>,
>(
  definition: TableDefinition<Name, Subject, S, Managed, Generated, Kinds>,
): Collection<{
  name: Name
  subject: Subject
  record: Row<S> & { id: string }
  input: InputOf<S>
  managed: Managed | Generated
  kinds: {
    [Kind in BuiltInKind]: Kinds extends Record<Kind, infer Named extends string>
      ? Named
      : Kinds extends Record<Kind, true>
        ? `${Subject}.${Kind}`
        : false
  }
}> {
  assertOptions(definition, ['table', 'key', 'columns', 'generated', 'cascades'])
  return buildTable(definition as unknown as AnyDefinition) as never
}

type AnyDefinition = TableDefinition<string, string, Schema<Record<string, unknown>>, string, string, TableKinds>

function buildTable(definition: AnyDefinition): Collection {
  const { table, key, columns = {}, generated = [], cascades = [], managed = [], kinds = {}, ...shared } = definition
  const fail = (message: string): never => {
    throw new DefinitionError(`The collection "${definition.name}" ${message}`)
  }
  const place = typeof table === 'string' ? { name: table } : table
  if (!place?.name) fail('needs the name of its table.')
  if (!key || key.length === 0) fail('needs a key: the column or columns that tell its rows apart.')

  const stray = Object.keys(kinds).find((kind) => !builtInKinds.includes(kind as BuiltInKind))
  if (stray) fail(`names the kind "${stray}". Write kinds as { update: true }, with any of ${builtInKinds.join(', ')}.`)

  const named = builtInKinds.map((kind) => [kind, kinds[kind] === true ? undefined : (kinds[kind] ?? false)])
  const collection = buildCollection(
    { ...shared, managed: [...managed, ...generated], kinds: Object.fromEntries(named) } as never,
    'hash',
  )
  const fields = propertiesOf(collection.recordSchema)
  for (const field of Object.keys(columns)) {
    if (fields.has(field) && !collection.stamped.includes(field)) continue
    const near = nearest(field, fields.keys())
    fail(`has no field "${field}", named in columns.${near ? ` Use "${near}".` : ''}`)
  }
  // The table's own indexes and defaults serve in place of Waybill's.
  const mapping = { ...place, key: [key].flat(), columns, generated, cascades }
  return { ...collection, indexes: [], defaults: [], table: mapping }
}
