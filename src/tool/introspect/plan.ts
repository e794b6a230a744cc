import { type Column, type ForeignKey, sameTable, type TableShape } from '../../engine/tables/port.ts'
import { camelCase, Names, plural, subjectFor } from './names.ts'

export interface PlannedTable {
  shape: TableShape
  name: string
  subject: string
  key: string[]
  fields: { name: string; column: Column; refersTo?: string }[]
}

/** Something that has no place in the application, and why. */
export interface Omission {
  table: string
  /** Absent if it is the whole table. */
  part?: string
  reason: string
}

export const labelOf = ({ schema, name }: Pick<TableShape, 'schema' | 'name'>): string =>
  schema === undefined || schema === 'public' ? name : `${schema}.${name}`

/** Decides what each table becomes. */
export function planOf(shapes: readonly TableShape[]): { tables: PlannedTable[]; omitted: Omission[] } {
  const tables: PlannedTable[] = []
  const omitted: Omission[] = []
  const [subjects, names] = [new Names(), new Names()]
  for (const shape of shapes) {
    const key = keyOf(shape)
    if (typeof key === 'string') {
      omitted.push({ table: labelOf(shape), reason: key })
      continue
    }
    const subject = subjects.take(subjectFor(shape.name), subjectFor(labelOf(shape)))
    tables.push({ shape, subject, name: names.take(plural(subject)), key, fields: [] })
  }
  for (const table of tables) {
    const omit = (part: string, reason: string): unknown => omitted.push({ table: labelOf(table.shape), part, reason })
    addFields(table, omit)
    for (const key of table.shape.outgoing) {
      const reason = addReference(table, key, tables)
      if (reason) omit(`the reference ${key.columns.join(', ')}`, `${reason} The database still enforces it.`)
    }
  }
  return { tables, omitted }
}

/** The columns of a key, or why there is none. */
function keyOf({ isView, primaryKey, uniqueKeys, columns }: TableShape): string[] | string {
  if (isView) return 'It is a view, so its rows have no key and cannot be locked.'
  const named = (key: string[]): Column[] => columns.filter(({ name }) => key.includes(name))
  const key =
    primaryKey.length > 0 ? primaryKey : uniqueKeys.find((each) => named(each).every(({ nullable }) => !nullable))
  if (!key) return 'It has no primary key, and no unique key whose columns are all NOT NULL.'
  const unfit = named(key).find(({ kind, isArray }) => isArray || kind === 'json' || kind === 'float' || kind === 'any')
  return unfit
    ? `Its key has the column ${unfit.name}, whose type (${unfit.type || 'none'}) cannot make an exact id.`
    : key
}

const secret = /(^|[a-z0-9](?=[A-Z]))([Pp]assw(or)?d|[Ss]ecret|[Tt]oken|[Ss]alt|(api|Api|private|Private)Key)($|[A-Z])/

function addFields({ shape, key, subject, fields }: PlannedTable, omit: (part: string, reason: string) => void): void {
  const names = new Names(['id', 'hash'])
  for (const column of shape.columns) {
    const name = camelCase(column.name)
    const isKey = key.includes(column.name)
    const refers = shape.outgoing.some(({ columns }) => columns.includes(column.name))
    if (isKey && key.length === 1 && !refers) continue
    const why = isKey || refers ? undefined : whyLeftOut(column, name)
    if (why) omit(`the column ${column.name}`, why)
    else fields.push({ name: names.take(name, camelCase(`${subject} ${name || 'column'}`)), column })
  }
}

function whyLeftOut({ type, kind }: Column, name: string): string | undefined {
  if (/^(tsvector|vector)\b/.test(type)) return `A ${type} is a search index, and of no use to a reader.`
  const mayHoldSecret = (kind === 'text' || kind === 'bytes' || kind === 'uuid') && secret.test(name)
  return mayHoldSecret ? 'Its name says that it holds a secret. Add it to the schema if callers may see it.' : undefined
}

/** Gives the reason, if the foreign key cannot be a reference. */
function addReference(table: PlannedTable, key: ForeignKey, tables: readonly PlannedTable[]): string | undefined {
  const target = tables.find(({ shape }) => sameTable(shape, key.to))
  const field = table.fields.find(({ column }) => column.name === key.columns[0])
  if (!target || !field) return `Its table, ${labelOf(key.to)}, is not mapped.`
  if (key.columns.length > 1) return 'It has several columns, and a reference is one field.'
  if (target.key.join() !== key.targets.join())
    return `It points at ${key.targets[0]}, which is not the id of ${target.name}.`
  if (!['integer', 'bigint', 'text', 'uuid'].includes(field.column.kind))
    return 'A reference holds an integer, a text or a UUID.'
  field.refersTo = target.name
  return undefined
}
