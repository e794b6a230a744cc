import { type Column, findNamed } from '../../engine/tables/port.ts'
import { camelCase, Names } from './names.ts'
import type { PlannedTable } from './plan.ts'

/** Schemas that many columns share, each written once at the top if it is used. */
const shared = {
  bigint: '// Text, because a JSON number would lose digits.\nconst bigint = z.string().regex(/^-?\\d+$/)',
  decimal: '// Text, because a JSON number would round it.\nconst decimal = z.string().regex(/^-?\\d+(\\.\\d+)?$/)',
  hex: 'const hex = z.string().regex(/^[0-9a-f]*$/)',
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
  date: 'z.string()',
  timestamp: 'z.string()',
  instant: 'z.string()',
  other: 'z.string()',
  any: 'z.union([z.string(), z.number()])',
}

const describedKinds: readonly Column['kind'][] = ['date', 'timestamp', 'instant', 'other']
/** The words of JavaScript that a plural can be. */
const keywords = ['arguments', 'extends', 'implements', 'exports']

/** A name from the database, which may hold anything, as a string literal. */
function text(value: string): string {
  const escaped = JSON.stringify(value).slice(1, -1).replaceAll('\\"', '"').replaceAll("'", "\\'")
  return `'${escaped}'`
}

const list = (values: readonly string[]): string => `[${values.map(text).join(', ')}]`
const property = (name: string): string => (/^[a-z][a-zA-Z0-9]*$/.test(name) ? name : text(name))
const object = (pairs: (readonly [string, string])[]): string | false =>
  pairs.length > 0 && `{ ${pairs.map(([name, value]) => `${property(name)}: ${text(value)}`).join(', ')} }`

function schemaOf({ kind, type, choices, maxLength, isArray, nullable, filled }: Column): string {
  const one = choices?.length ? `z.enum(${list(choices)})` : schemas[kind]
  return [
    isArray ? `z.array(${one})` : one,
    maxLength !== undefined && !choices ? `.max(${maxLength})` : '',
    nullable || filled !== 'nothing' ? '.optional()' : '',
    describedKinds.includes(kind) && !choices ? `.describe(${text(type)})` : '',
  ].join('')
}

function definitionOf({ shape, name, subject, key, fields }: PlannedTable, constant: string): string {
  const { schema = 'public' } = shape
  const generated = fields.filter(({ column }) => column.filled === 'computed').map((field) => field.name)
  const renamed = fields.filter((field) => findNamed(shape.columns, field.name) !== field.column)
  const lines = fields.map((field) => `    ${property(field.name)}: ${schemaOf(field.column)},\n`)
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
  return `export const ${constant} = defineTable({\n${body.join('')}})`
}

/** The module of a read-only application. */
export function sourceOf(name: string, tables: readonly PlannedTable[]): string {
  const constants = new Names([...keywords, ...Object.keys(shared)])
  const named = tables.map((table) => ({
    table,
    constant: constants.take(camelCase(table.name), `${camelCase(table.name)}Table`),
  }))
  const used = new Set(tables.flatMap(({ fields }) => fields.map(({ column }) => schemas[column.kind])))
  const all = named.map(({ constant }) => constant)
  const collections =
    all.join(', ').length < 100 ? all.join(', ') : `\n${all.map((each) => `    ${each},\n`).join('')}  `
  return `${[
    "import { defineApp, defineTable } from 'waybill'\nimport * as z from 'zod'",
    '// Every table is read-only until it names its kinds, as in `kinds: { update: true }`, or a command writes to it.\n// Callers see only the columns that are in a schema.',
    ...Object.entries(shared).flatMap(([constant, declaration]) => (used.has(constant) ? declaration : [])),
    ...named.map(({ table, constant }) => definitionOf(table, constant)),
    `export default defineApp({\n  name: ${text(name)},\n  version: '0.1.0',\n  collections: [${collections}],\n})`,
  ].join('\n\n')}\n`
}
