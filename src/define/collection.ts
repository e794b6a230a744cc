import { nearest } from '../json/nearest.ts'
import { admits, alternatives, type JsonSchema, propertiesOf } from '../json/schema.ts'
import { shape } from '../json/shapes.ts'
import type { Json, JsonObject } from '../json/value.ts'
import { defineFormat, type Format } from '../output/format.ts'
import type { WireRecord } from '../protocol/answer.ts'
import type { Caller } from '../protocol/caller.ts'
import { DefinitionError } from '../protocol/failure.ts'
import type { Page, Where } from '../protocol/read.ts'
import { type InputOf, jsonSchemaOf, type OutputOf, plainSchema, type Schema } from '../protocol/schema.ts'
import { type Field, fieldIn, withMembers } from './fields.ts'
import { pageFormatOf } from './page-format.ts'
import type { TableMapping } from './table.ts'

export const builtInKinds = ['create', 'update', 'upsert', 'delete'] as const
export type BuiltInKind = (typeof builtInKinds)[number]
export type KindNames = { readonly [Kind in BuiltInKind]?: string | false }

export type KeyOf<T> = T extends unknown ? keyof T & string : never
/** A field, or a dotted path into one. */
export type FieldPath<T> = KeyOf<T> | `${KeyOf<T>}.${string}`
export type Flat<T> = { [Key in keyof T]: T[Key] } & {}
type Timestamps<On> = On extends true ? { createdAt: string; updatedAt: string } : unknown
type Row<S extends Schema, Stamped> = Flat<{ id: string; revision: number } & OutputOf<S> & Timestamps<Stamped>>

/** What the compiler knows of a collection. */
export interface CollectionTypes {
  name: string
  subject: string
  /** A record as it is read. */
  record: { id: string }
  /** Its fields as they are written. */
  input: unknown
  managed: string
  /** The name of each built-in kind, or false. */
  kinds: Record<BuiltInKind, string | false>
}

export type RecordOf<C extends Collection> = NonNullable<C['~types']>['record']
export type FieldsOf<C extends Collection> = NonNullable<C['~types']>['input']

export interface Index {
  name: string
  fields: Field[]
  unique: boolean
}

export interface Reference {
  field: Field
  /** The name of the collection that it points into. */
  to: string
}

export interface Collection<Types extends CollectionTypes = CollectionTypes> {
  readonly '~types'?: Types
  name: Types['name']
  subject: Types['subject']
  description?: string
  schema: Schema
  /** The schema of a record as it is read. */
  recordSchema: JsonSchema
  guard: 'revision' | 'hash'
  /** Set if its records are the rows of an existing table. */
  table?: TableMapping
  references: readonly Reference[]
  /** The declared indexes, and those that unique keys and references need. */
  indexes: readonly Index[]
  managed: readonly string[]
  /** The members that Waybill writes beside the fields. */
  stamped: readonly string[]
  /** The fields that have a default, for records that were stored before they did. */
  defaults: readonly (readonly [string, Json])[]
  owner?: Reference
  schemaVersion: number
  upgrades: Readonly<Record<number, (older: JsonObject) => JsonObject>>
  kinds: Types['kinds']
  scope?(caller: Caller): object | boolean
  /** `<subject>.summary`. */
  format: Format<`${Types['subject']}.summary`, Types['record']>
  /** `<subject>.summary_list`, which a query may give too. */
  pageFormat: Format<`${Types['subject']}.summary_list`, Page<Types['record']>>
}

export interface CollectionDefinition<Name, Subject extends string, S extends Schema, Managed, Stamped, Kinds> {
  /** The plural, as in `/collections/tasks`. */
  name: Name
  /** The singular, as in `task.create` and `task.summary`. */
  subject: Subject
  description?: string
  schema: S
  /** For each field that holds ids, the collection that they belong to. */
  references?: { [Path in FieldPath<OutputOf<S>>]?: string }
  /** Fields, or sets of fields, that no two records share. A record that lacks one of them is not compared. */
  unique?: readonly (FieldPath<OutputOf<S>> | readonly FieldPath<OutputOf<S>>[])[]
  /** Fields, or lists of fields, to filter and order by. An array is indexed by its elements. */
  indexes?: readonly (FieldPath<Row<S, NoInfer<Stamped>>> | readonly FieldPath<Row<S, NoInfer<Stamped>>>[])[]
  /** Fields that only the author's commands write. */
  managed?: readonly Managed[]
  /** Keep `createdAt` and `updatedAt`. */
  timestamps?: Stamped
  /** A reference to the record that hosts this one. A create then gives `expectedHostRevision`. */
  owner?: KeyOf<OutputOf<S>>
  /** 1 at first. Raise it, and add an upgrade, when stored records no longer fit the schema. */
  schemaVersion?: number
  /** For each version from 2, makes its fields from those of the version before. */
  upgrades?: Readonly<Record<number, (older: JsonObject) => JsonObject>>
  /** Renames a built-in kind, or switches it off with `false`. */
  kinds?: Kinds
  /** The records that a caller sees: a filter, all (`true`) or none (`false`). */
  scope?(caller: Caller): Where<Row<S, NoInfer<Stamped>>> | boolean
  /** The version of its formats. 0, the default, promises nothing. */
  formatVersion?: number
  /** The `envelope_kind` of one record, and of a page. */
  envelopeKinds?: { record?: string; page?: string }
  /** Serves older versions of its formats: `(format) => format.alsoServes({ ... })`. */
  olderFormats?(format: Format<string, Row<S, NoInfer<Stamped>>, Row<S, NoInfer<Stamped>>>): Format
}

export function defineCollection<
  const Name extends string,
  const Subject extends string,
  S extends Schema,
  Managed extends KeyOf<OutputOf<S>> = never,
  Stamped extends boolean = false,
  const Kinds extends KindNames = Record<never, never>,
>(
  definition: CollectionDefinition<Name, Subject, S, Managed, Stamped, Kinds>,
): Collection<{
  name: Name
  subject: Subject
  record: Row<S, Stamped> & { id: string }
  input: InputOf<S>
  managed: Managed
  kinds: {
    [Kind in BuiltInKind]: Kinds extends Record<Kind, infer Named extends string | false> ? Named : `${Subject}.${Kind}`
  }
}> {
  assertOptions(definition, hostedOptions)
  return buildCollection(definition as unknown as AnyDefinition) as never
}

type AnyDefinition = CollectionDefinition<string, string, Schema<JsonObject>, string, boolean, KindNames>

const sharedOptions = [
  ...['name', 'subject', 'description', 'schema', 'references', 'managed', 'kinds', 'scope'],
  ...['formatVersion', 'envelopeKinds', 'olderFormats'],
]
const hostedOptions = ['unique', 'indexes', 'timestamps', 'owner', 'schemaVersion', 'upgrades']

/** With no compiler to catch it, a misspelt `scope` or `unique` would silently guard nothing. */
export function assertOptions(definition: { name: unknown }, further: readonly string[]): void {
  const known = [...sharedOptions, ...further]
  const unknown = Object.keys(definition).find((option) => !known.includes(option))
  if (unknown === undefined) return
  const near = nearest(unknown, known)
  throw new DefinitionError(
    `The collection "${definition.name}" has no option "${unknown}".${near ? ` Use "${near}".` : ''}`,
  )
}

export function buildCollection(definition: AnyDefinition, guard: Collection['guard'] = 'revision'): Collection {
  const { name, subject, schema, managed = [], schemaVersion = 1, upgrades = {} } = definition
  const fail = (message: string): never => {
    throw new DefinitionError(`The collection "${name}" ${message}`)
  }
  for (const word of [name, subject]) {
    if (!/^[a-z][a-z0-9]*(_[a-z0-9]+)*$/.test(word ?? '')) fail('needs a name and a subject in lower snake_case.')
  }
  const input = jsonSchemaOf(schema, 'input', `The collection "${name}"`)
  const options = alternatives(input, input)
  if (!options.every((option) => option.type === 'object')) fail('needs a schema of an object, or a union of objects.')

  const stamps = shape.object({
    id: shape.string(),
    [guard]: guard === 'hash' ? shape.string() : shape.integer(),
    ...(definition.timestamps && { createdAt: shape.string(), updatedAt: shape.string() }),
  })
  const stamped = stamps.required as string[]
  const properties = propertiesOf(input)
  for (const key of stamped)
    if (properties.has(key)) fail(`has a field "${key}", which Waybill keeps itself. Remove or rename it.`)
  const recordSchema = withMembers(jsonSchemaOf(schema, 'output', `The collection "${name}"`), stamps)

  const field = (path: string, role: string): Field => {
    const near = (): string | undefined => nearest(path, properties.keys())
    return (
      fieldIn(recordSchema, path) ??
      fail(`has no field "${path}", named in ${role}.${near() ? ` Use "${near()}".` : ''}`)
    )
  }
  for (const key of managed) {
    field(key, 'managed')
    if (options.some((option) => option.required?.includes(key)) && definition.kinds?.create !== false) {
      fail(
        `manages "${key}", so a create cannot give it. Give it a default, make it optional, or set kinds.create to false.`,
      )
    }
  }
  const references = Object.entries(definition.references ?? {}).map(([path, to]): Reference => {
    const from = field(path, 'references')
    const holdsIds = from.values.some((option) => admits(option, 'string') || admits(option, 'integer'))
    if (from.holds === 'mixed' || !holdsIds) fail(`refers through "${path}", which must hold an id or an array of ids.`)
    return { field: from, to: to as string }
  })
  const owner = references.find((reference) => reference.field.name === definition.owner)
  if (definition.owner && owner?.field.holds !== 'single') {
    fail(`has the owner "${definition.owner}", which must be listed in references and hold one id.`)
  }
  if (!Number.isSafeInteger(schemaVersion) || schemaVersion < 1)
    fail('needs a schemaVersion that is a whole number from 1.')
  for (let version = 2; version <= schemaVersion; version++) {
    if (!upgrades[version]) fail(`is at schema version ${schemaVersion}, and needs upgrades[${version}].`)
  }
  if (upgrades[schemaVersion + 1]) fail(`has upgrades[${schemaVersion + 1}]. Raise schemaVersion to match.`)

  return {
    name,
    subject,
    description: definition.description,
    schema,
    recordSchema,
    guard,
    references,
    indexes: indexesOf(definition, references, field, fail),
    managed,
    stamped,
    defaults:
      options.length > 1
        ? []
        : [...properties].flatMap(([key, p]) => (p.default === undefined ? [] : [[key, p.default] as const])),
    owner,
    schemaVersion,
    upgrades,
    kinds: Object.fromEntries(
      builtInKinds.map((kind) => [kind, definition.kinds?.[kind] ?? `${subject}.${kind}`]),
    ) as never,
    scope: definition.scope,
    ...formatsOf(definition, recordSchema),
  }
}

function indexesOf(
  definition: AnyDefinition,
  references: readonly Reference[],
  field: (path: string, role: string) => Field,
  fail: (message: string) => never,
): Index[] {
  const indexes = new Map<string, Index>()
  const add = (paths: string | readonly string[], role: string): void => {
    const fields = [paths].flat().map((path) => field(path, role))
    const name = fields.map((each) => each.name).join('+')
    const lists = fields.filter((each) => each.holds === 'list').length
    if (fields.length < 1 || fields.length > 4) fail(`needs one to four fields in each entry of ${role}.`)
    if (lists > (role === 'unique' ? 0 : 1))
      fail(`has too many arrays in "${name}": an index takes one, a unique key none.`)
    if (!indexes.has(name)) indexes.set(name, { name, fields, unique: role === 'unique' })
  }
  for (const key of definition.unique ?? []) add(key, 'unique')
  for (const reference of references) add(reference.field.name, 'references')
  for (const index of definition.indexes ?? []) add(index, 'indexes')
  return [...indexes.values()]
}

function formatsOf(definition: AnyDefinition, recordSchema: JsonSchema): Pick<Collection, 'format' | 'pageFormat'> {
  const current = defineFormat({
    address: `${definition.subject}.summary`,
    version: definition.formatVersion,
    kind: definition.envelopeKinds?.record,
    description: definition.description ?? `One record of ${definition.name}.`,
    schema: plainSchema<WireRecord>(() => recordSchema),
  })
  const format = (definition.olderFormats?.(current as never) ?? current) as Collection['format']
  return { format, pageFormat: pageFormatOf(format, definition.envelopeKinds?.page) as Collection['pageFormat'] }
}
