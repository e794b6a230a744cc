import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { open } from '../support/operations.ts'
import { root } from '../support/process.ts'
import { emptyDatabase, engines, runOn } from '../tables/databases.ts'
import { introspected, typeErrorsIn } from '../tables/introspected.ts'
import { tellRefundStory } from '../tables/refund-story.ts'

const plain = (name: string) => name.replaceAll('_', '').toLowerCase()

describe.each(engines)('Chinook on $name', ({ engine }) => {
  let location: string
  let made: Awaited<ReturnType<typeof introspected>>
  /** A table as the database itself writes it, with no code of Waybill's in between. */
  const rowsOf = async (table: string): Promise<Record<string, unknown>[]> =>
    engine === 'sqlite'
      ? runOn(location, `SELECT * FROM "${table}" ORDER BY 1, 2`)
      : (await runOn(location, `SELECT to_json(t) AS row FROM (SELECT * FROM "${table}" ORDER BY 1, 2) AS t`)).map(
          ({ row }) => row,
        )

  beforeAll(async () => {
    location = await emptyDatabase(engine)
    const script = readFileSync(join(root, `../shared/data/chinook/${engine}.sql`), 'utf8')
    await runOn(location, script.replace(/^[\s\S]*\\c chinook_serial;/, ''))
    made = await introspected(location, '--name', 'chinook')
  })

  test('all 11 tables are mapped, the composite key included, and the module type-checks unedited', () => {
    expect([made.summary.mapped.length, made.summary.omitted]).toEqual([11, []])
    expect(made.source).toMatch(/key: \['playlist_?id', 'track_?id'\]/i)
    expect(typeErrorsIn(made.file)).toBe('')
  })

  test('every row reads back exactly', async () => {
    const { all, data } = await open((await import(made.file)).default, { store: location })
    for (const { table, collection } of made.summary.mapped) {
      const expected = (await rowsOf(table)).map((row) => {
        const columns = Object.entries(row)
        const composite = plain(table) === 'playlisttrack'
        const fields = columns.slice(composite ? 0 : 1).filter(([, value]) => value !== null)
        const exact = fields.map(([name, value]) => [
          plain(name),
          /price|total/i.test(name) ? (value as number).toFixed(2) : value,
        ])
        return {
          id: Object.values(row)
            .slice(0, composite ? 2 : 1)
            .join(),
          ...Object.fromEntries(exact),
        }
      })
      const read = (await all(collection)).map(({ hash: _, ...record }) =>
        Object.fromEntries(Object.entries(record).map(([name, value]) => [plain(name), value])),
      )
      expect(read).toEqual(expected)
    }
    expect(await data('validate')).toMatchObject({ ok: true, records: 15_607 })
  })

  test('an update of one column leaves every other as it was', async () => {
    const opened = join(made.folder, 'opened.ts')
    writeFileSync(opened, made.source.replaceAll('defineTable({', 'defineTable({ kinds: { update: true },'))
    const { default: app } = await import(opened)
    const { all, must } = await open(app, { store: location })
    const changed = {
      albums: 'title',
      artists: 'name',
      customers: 'city',
      employees: 'city',
      genres: 'name',
      invoices: 'billingCity',
      invoice_lines: 'quantity',
      media_types: 'name',
      playlists: 'name',
      tracks: 'composer',
    }
    for (const [collection, field] of Object.entries(changed)) {
      const { table, subject } = app['~model'].collections.get(collection)
      const value = field === 'quantity' ? 7 : "Zoë's"
      const before = await rowsOf(table.name)
      const column = Object.keys(before[0]).find((name) => plain(name) === plain(field)) as string
      await must(
        (await all(collection)).map(({ id, hash }) => ({
          kind: `${subject}.update`,
          id,
          expectedHash: hash,
          patch: { [field]: value },
        })),
      )
      expect(await rowsOf(table.name)).toEqual(before.map((row) => ({ ...row, [column]: value })))
    }
  })

  test('the shop example runs on it unchanged', async () => {
    // No invoice of Chinook's is large enough to need a person.
    await runOn(location, 'UPDATE invoice SET total = 250 WHERE total > 25')
    await tellRefundStory(location, { small: '1', large: '404' })
  })
})
