import { mkdir, writeFile } from 'node:fs/promises'
import { dirname, resolve } from 'node:path'
import { defineCliCommand, defineFormat, type View, WaybillError } from '../../entries/output.ts'
import { shape } from '../../json/shapes.ts'
import { quoted } from '../../protocol/refusal.ts'
import { plainSchema } from '../../protocol/schema.ts'
import type { Omission } from './plan.ts'

interface Summary {
  file: string
  mapped: { table: string; collection: string; fields: number }[]
  omitted: Omission[]
}

const { array, boolean, integer, object, string } = shape

const summary = defineFormat({
  address: 'introspect.summary',
  version: 1,
  description: 'The tables that were mapped, and what was left out.',
  schema: plainSchema<Summary>(() =>
    object({
      file: string(),
      mapped: array(object({ table: string(), collection: string(), fields: integer() })),
      omitted: array(
        object({ table: string(), 'part?': string('Absent if it is the whole table.'), reason: string() }),
      ),
    }),
  ),
})

const script = defineFormat({
  address: 'introspect.ddl',
  version: 1,
  description: "The SQL that makes Waybill's own tables.",
  schema: plainSchema<{ sql: string }>(() => object({ sql: string() })),
})

export const introspect = defineCliCommand({
  name: 'introspect',
  description: 'Read a database, and write a read-only application on its tables. The database is not changed.',
  input: plainSchema<{ database: string; out?: string; name?: string; schema?: string[]; ddl?: boolean }>(() =>
    object({
      database: string('A postgres:// URL, or a SQLite file.'),
      'out?': string('The module to write, which must not exist. The default is app.ts.'),
      'name?': string("The application's name, in lower-kebab-case. The default is the database's."),
      'schema?': array(string(), 'Only the tables of these PostgreSQL schemas.'),
      'ddl?': boolean("Only print the SQL for Waybill's own tables, for your migrations to run."),
    }),
  ),
  positional: ['database'],
  formats: [summary, script],
  formatsFor: ({ ddl }) => [ddl ? script : summary],
  examples: [
    { command: 'waybill introspect postgres://localhost/shop', description: 'Write app.ts for a database.' },
    { command: 'waybill introspect shop.db --ddl', description: "Print the SQL for Waybill's own tables." },
  ],
  async run({ input: { database, out: file = 'app.ts', name, schema, ddl }, process, result }) {
    const { ddlFor, nameFor, shapesIn } = await import('./database.ts')
    if (ddl) return result(script, { sql: await ddlFor(database).catch(withAdvice) })
    if (name !== undefined && nameFor(name) !== name)
      throw new WaybillError('usage', `${quoted(name)} cannot name an application. Use ${nameFor(name)}.`)

    const [{ labelOf, planOf }, { sourceOf }] = await Promise.all([import('./plan.ts'), import('./source.ts')])
    const { tables, omitted } = planOf(await shapesIn(database, process.cwd(), schema).catch(withAdvice))
    if (tables.length === 0) {
      const reasons = omitted.slice(0, 10).map(({ table, reason }) => ` ${quoted(table)}: ${reason}`)
      throw new WaybillError('usage', `There is no table to map, so nothing was written.${reasons.join('')}`)
    }
    await writeNew(resolve(process.cwd(), file), sourceOf(name ?? nameFor(database), tables))
    const mapped = tables.map((each) => ({
      table: labelOf(each.shape),
      collection: each.name,
      fields: each.fields.length,
    }))
    return result(summary, { file, mapped, omitted })
  },
  text: ({ data }) => ('sql' in data ? data.sql.trimEnd().split('\n') : viewOf(data)),
})

/** The usual advice for a store's fault is `doctor`, which knows nothing of this database. */
function withAdvice(fault: unknown): never {
  if (!(fault instanceof WaybillError)) throw fault
  const remediation = [{ command: 'waybill introspect --help', description: 'See how to name a database.' }]
  throw new WaybillError(fault.code, fault.message, { ...fault.detail, remediation }, { cause: fault })
}

async function writeNew(path: string, source: string): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true })
    await writeFile(path, source, { flag: 'wx' })
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    const why = code === 'EEXIST' ? 'is there already' : `cannot be written (${code})`
    throw new WaybillError('usage', `${path} ${why}. Name another file with --out.`)
  }
}

function viewOf({ file, mapped, omitted }: Summary): View {
  const collections = mapped.map(({ collection }) => collection).join(', ')
  return [
    { line: ['Wrote ', { text: file, tone: 'strong' }, `, with ${mapped.length} read-only table(s): ${collections}.`] },
    ...omitted.map(({ table, part, reason }) => ({
      line: [`Left out ${part ? `${part} of ` : ''}${table}. ${reason}`],
    })),
  ]
}
