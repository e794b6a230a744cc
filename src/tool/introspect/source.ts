import { type Column, findNamed, type TableShape } from '../../engine/tables/port.ts'
import { camelCase, Names } from './names.ts'
import type { PlannedTable } from './plan.ts'

const day = String.raw`\d{4,}-\d\d-\d\d`
const clock = String.raw`[T ]\d\d:\d\d(:\d\d(\.\d+)?)?`
const offset = String.raw`(Z|[+-]\d\d(:?\d\d)?)`
const onPostgres = (form: string, example: string): string =>
  `z.string().regex(/^(${form}( BC)?|-?infinity)$/, 'Write it as ${example}')`

/** Schemas that many columns share, each written once at the top if it is used. */
const shared = {
  bigint: '// Text, because a JSON number would lose digits.\nconst bigint = z.string().regex(/^-?\\d+$/)',
  decimal: '// Text, because a JSON number would round it.\nconst decimal = z.string().regex(/^-?\\d+(\\.\\d+)?$/)',
  hex: 'const hex = z.string().regex(/^[0-9a-f]*$/)',
  date: `// The database would also take words such as "tomorrow".\nconst date = ${onPostgres(day, '2030-01-31')}`,
  localTime: `// The database would drop an offset.\nconst localTime = ${onPostgres(day + clock, '2030-01-31T09:30:00, with no offset')}`,
  instant: `// With no offset, the time would depend on the session.\nconst instant = ${onPostgres(day + clock + offset, '2030-01-31T09:30:00Z, with Z or an offset')}`,
  time: `// SQLite keeps a time as ISO 8601 text or as a number, and would take any other text too.\nconst time = z.string().regex(/^(${day}(${clock} ?${offset}?)?|-?\\d+(\\.\\d+)?)$/, 'Write it as 2030-01-31 or 2030-01-31 09:30:00')`,
}

const schemas: Record<Column['kind'], string> = {
  integer: 'z.int()',
  bigint: 'bigint',
  decimal: 'decimal',
  float: 'z.number()',
  boolean: 'z.boolean()',
  text: 'z.string()',
  uuid: 'z.guid()',
  json: 'z.unknown()',
  bytes: 'hex',
  date: 'date',
  timestamp: 'localTime',
  instant: 'instant',
  other: 'z.string()',
  any: 'z.union([z.string(), z.number()])',
}

const describedKinds: readonly Column['kind'][] = ['date', 'timestamp', 'instant', 'other']
/** The words of JavaScript that a plural can be. */
const keywords = ['arguments', 'extends', 'implements', 'exports']

/** A name from the database, which may hold anything, as a string literal. */
function text(value: string): string {
  const escaped = JSON.stringify(value).slice(1, -1).replaceAll('\\"', '"').replaceAll("'", "\\'")
  return `'${escaped.replace(/[\u2028\u2029]/g, (end) => `\\u${end.charCodeAt(0).toString(16)}`)}'`
}

const list = (values: readonly string[]): string => `[${values.map(text).join(', ')}]`
const property = (name: string): string => (/^[a-z][a-zA-Z0-9]*$/.test(name) ? name : text(name))
const object = (pairs: (readonly [string, string])[]): string | false =>
  pairs.length > 0 && `{ ${pairs.map(([name, value]) => `${property(name)}: ${text(value)}`).join(', ')} }`

/** Only a table of SQLite's has no schema. */
function baseOf({ schema }: TableShape, { kind }: Column): string {
  return schema === undefined && (kind === 'date' || kind === 'timestamp') ? 'time' : schemas[kind]
}

const stampName = /^(date|time)?(last)?(updated?|modified|changed|edited)(at|on|date|time|timestamp|ts|utc)?$/i

/** A column that an insert must give cannot be left to the database, whatever its name. */
function isGenerated({ hasUpdateTriggers }: TableShape, { name, kind, filled, nullable }: Column): boolean {
  const isStamp = hasUpdateTriggers && kind !== 'boolean' && stampName.test(camelCase(name))
  return filled === 'computed' || (isStamp && (nullable || filled !== 'nothing'))
}

function warningFor({ shape, key, fields }: PlannedTable): string {
  const lost = shape.columns
    .filter((column) => column.filled !== 'computed' && !fields.some((field) => field.column === column))
    .flatMap(({ name }) => (key.includes(name) ? [] : text(name)))
  return lost.length > 0 ? `// A delete here cannot be undone, because the schema leaves out ${lost.join(', ')}.\n` : ''
}

function schemaOf(shape: TableShape, column: Column): string {
  const { kind, type, choices, maxLength, isArray, nullable, filled } = column
  const one = choices?.length ? `z.enum(${list(choices)})` : baseOf(shape, column)
  return [
    isArray ? `z.array(${one})` : one,
    maxLength !== undefined && !choices ? `.max(${maxLength})` : '',
    nullable || filled !== 'nothing' ? '.optional()' : '',
    describedKinds.includes(kind) && !choices ? `.describe(${text(type)})` : '',
  ].join('')
}

function definitionOf(table: PlannedTable, constant: string): string {
  const { shape, name, subject, key, fields } = table
  const { schema = 'public' } = shape
  const generated = fields.filter(({ column }) => isGenerated(shape, column)).map((field) => field.name)
  const renamed = fields.filter((field) => findNamed(shape.columns, field.name) !== field.column)
  const lines = fields.map((field) => `    ${property(field.name)}: ${schemaOf(shape, field.column)},\n`)
  const members = {
    name: text(name),
    subject: text(subject),
    table: schema === 'public' ? text(shape.name) : `{ schema: ${text(schema)}, name: ${text(shape.name)} }`,
    key: key.length === 1 ? text(key[0] as string) : list(key),
    schema: lines.length > 0 ? `z.object({\n${lines.join('')}  })` : 'z.object({})',
    columns: object(renamed.map((field) => [field.name, field.column.name])),
    references: object(fields.flatMap((field) => (field.refersTo ? [[field.name, field.refersTo] as const] : []))),
    generated: generated.length > 0 && list(generated),
  }
  const body = Object.entries(members).flatMap(([member, value]) => (value ? `  ${member}: ${value},\n` : []))
  return `${warningFor(table)}export const ${constant} = defineTable({\n${body.join('')}})`
}

/** The module of a read-only application. */
export function sourceOf(name: string, tables: readonly PlannedTable[]): string {
  const constants = new Names([...keywords, ...Object.keys(shared)])
  const named = tables.map((table) => ({
    table,
    constant: constants.take(camelCase(table.name), `${camelCase(table.name)}Table`),
  }))
  const used = new Set(tables.flatMap(({ shape, fields }) => fields.map(({ column }) => baseOf(shape, column))))
  const all = named.map(({ constant }) => constant)
  const collections =
    all.join(', ').length < 100 ? all.join(', ') : `\n${all.map((each) => `    ${each},\n`).join('')}  `
  return `${[
    "import { defineApp, defineTable } from 'waybill'\nimport * as z from 'zod'",
    '// Every table is read-only until it names its kinds, as in `kinds: { update: true }`, or a command writes to it.\n// Callers see only the columns that are in a schema. Leaving one out also means that a delete cannot be undone.',
    ...Object.entries(shared).flatMap(([constant, declaration]) => (used.has(constant) ? declaration : [])),
    ...named.map(({ table, constant }) => definitionOf(table, constant)),
    `export default defineApp({\n  name: ${text(name)},\n  version: '0.1.0',\n  collections: [${collections}],\n})`,
  ].join('\n\n')}\n`
}
