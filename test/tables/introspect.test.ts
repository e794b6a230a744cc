import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { plural, subjectFor } from '../../src/tool/introspect/names.ts'
import { open } from '../support/operations.ts'
import { root, run, temporaryFolder } from '../support/process.ts'
import { emptyDatabase, engines, runOn } from './databases.ts'
import { introspected, typeErrorsIn, waybill } from './introspected.ts'

const shared = `
CREATE TABLE categories (id integer PRIMARY KEY, code text NOT NULL UNIQUE, password_hash text, hash text);
CREATE TABLE log (a integer, b text, note text, PRIMARY KEY (a, b));
CREATE TABLE "it's */ odd" (slug text NOT NULL UNIQUE, "__proto__" text, "a.b" text, a_b text, "größe" bigint);
CREATE TABLE "OrderItems" (
  "Id" integer PRIMARY KEY, "CategoryId" integer REFERENCES categories, code text REFERENCES categories (code),
  a integer, b text, price numeric(8, 2) NOT NULL DEFAULT 0, twice numeric GENERATED ALWAYS AS (price * 2) STORED,
  state STATE, FOREIGN KEY (a, b) REFERENCES log
);
CREATE TABLE heap (x integer);
CREATE VIEW cheap AS SELECT * FROM "OrderItems";
INSERT INTO categories VALUES (1, 'c', 's3cret', 'h');
INSERT INTO "it's */ odd" VALUES ('s', 'p', 'dotted', 'plain', 9007199254740993);
INSERT INTO "OrderItems" ("Id", "CategoryId", price, state) VALUES (7, 1, 1.5, 'it''s new')`

const scripts = {
  // A view of a table that is gone cannot even be asked for its columns.
  sqlite: shared
    .replace('STATE', "text CHECK (state IN ('it''s new', 'sent'))")
    .replace('FROM "OrderItems"', 'FROM gone'),
  postgres: `CREATE TYPE state AS ENUM ('it''s new', 'sent'); ${shared.replace('STATE', 'state')};
    CREATE SCHEMA sales; CREATE DOMAIN sales.codes AS varchar(3)[];
    CREATE TABLE sales.categories (id uuid PRIMARY KEY, codes sales.codes, data jsonb, at timestamptz, words tsvector)`,
}

const written: string[] = []

describe.each(engines)('$name', ({ engine }) => {
  const listing =
    engine === 'sqlite'
      ? 'SELECT sql FROM sqlite_schema'
      : "SELECT relname FROM pg_class WHERE relpersistence = 'p' ORDER BY 1"

  test('it writes a read-only application that runs, says what it left out, and changes nothing', async () => {
    const location = await emptyDatabase(engine)
    await runOn(location, scripts[engine])
    const state = async () => [await runOn(location, listing), engine === 'sqlite' && readFileSync(location)]
    const before = await state()
    const { summary, source, file, folder } = await introspected(location, '--name', 'odd')
    written.push(file)

    const omitted = summary.omitted.map(({ table, part }) => `${table}: ${part ?? 'all'}`).sort()
    expect(omitted).toEqual([
      'OrderItems: the reference a, b',
      'OrderItems: the reference code',
      'categories: the column password_hash',
      'cheap: all',
      'heap: all',
      ...(engine === 'postgres' ? ['sales.categories: the column words'] : []),
    ])
    expect(source).toContain("state: z.enum(['it\\'s new', 'sent']).optional(),")
    expect(source.match(/A delete here.*\n.*/g)?.[0]).toMatch(/leaves out 'password_hash'.\nexport const categories /)
    expect(source).toContain("references: { categoryId: 'categories' },\n  generated: ['twice'],")

    const { default: app } = await import(file)
    const { data } = await open(app, { store: location })
    const hash = expect.any(String)
    expect(await data('category.show', { id: '1' })).toEqual({ id: '1', hash, code: 'c', categoryHash: 'h' })
    expect(await data('order_item.show', { id: '7' })).toMatchObject({
      categoryId: 1,
      price: '1.50',
      state: "it's new",
    })
    expect(Object.values(await data('it_s_odd.show', { id: 's' }))).toEqual([
      's',
      hash,
      'p',
      'dotted',
      'plain',
      '9007199254740993',
    ])
    expect(await data('validate')).toMatchObject({ ok: true, records: 3 })
    expect([...app['~model'].commands.keys()]).toEqual([])
    expect(await state()).toEqual(before)

    const again = await run(waybill, ['introspect', location], { cwd: folder })
    expect([again.code, again.stderr, readFileSync(file, 'utf8')]).toEqual([
      2,
      expect.stringContaining('is there already'),
      source,
    ])
  })

  test('a stamp that a trigger keeps is generated, and a time must be written out, whatever is stored', async () => {
    const location = await emptyDatabase(engine)
    const columns = 'id integer PRIMARY KEY, note text, day date, local timestamp, at timestamptz, updated_at timestamp'
    const rest = {
      sqlite: `CREATE TRIGGER a AFTER UPDATE ON visit BEGIN SELECT 1; END;
        CREATE TRIGGER b AFTER INSERT ON other BEGIN UPDATE visit SET note = ''; END;
        INSERT INTO visit (id, day, local, at) VALUES (1, '2030-01-01', '2030-01-01 10:00:00', 1700000000), (2, 'soon', '', NULL)`,
      postgres: `CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN new; END';
        CREATE TRIGGER a BEFORE UPDATE ON visit FOR EACH ROW EXECUTE FUNCTION f();
        CREATE TRIGGER b BEFORE INSERT ON other FOR EACH ROW EXECUTE FUNCTION f();
        INSERT INTO visit (id, day, local, at) VALUES (1, 'infinity', '-infinity', 'infinity'),
          (2, '0044-03-15 BC', '12000-01-01 10:00:00.000001', '0044-03-15 10:00:00.000001Z BC')`,
    }
    await runOn(location, `CREATE TABLE visit (${columns}); CREATE TABLE other (${columns}); ${rest[engine]}`)
    const { source, file } = await introspected(location)
    expect(source.match(/generated: .*/g)).toEqual(["generated: ['updatedAt'],"])
    writeFileSync(file, source.replace('generated:', 'kinds: { update: true }, generated:'))
    const { data, send, must } = await open((await import(file)).default, { store: location })
    const update = async (id: string, patch: object) => {
      return { kind: 'visit.update', id, expectedHash: (await data('visit.show', { id })).hash, patch }
    }
    const takes = async (patch: object) => (await send(await update('1', patch))).ok
    for (const id of ['1', '2']) await must(await update(id, { note: 'x' }))
    if (engine === 'postgres') expect(await data('validate')).toMatchObject({ ok: true })
    for (const field of ['day', 'local', 'at'])
      for (const word of ['tomorrow', 'now', 'epoch', '01/02/2030']) expect(await takes({ [field]: word })).toBe(false)
    expect(await takes({ day: '2030-01-31', local: '2030-01-31T09:30:00', at: '2030-01-31 09:30+01:00' })).toBe(true)
    expect(await takes({ at: '2030-01-31T09:30:00' })).toBe(engine === 'sqlite')
    expect(await takes({ local: '2030-01-31T09:30:00Z' })).toBe(engine === 'sqlite')
  })

  test("the SQL that it prints makes a store, whose tables are then not taken for the application's", async () => {
    const location = await emptyDatabase(engine)
    await runOn(location, 'CREATE TABLE item (id integer PRIMARY KEY)')
    await runOn(location, (await run(waybill, ['introspect', location, '--ddl'])).stdout)
    const { summary, file } = await introspected(location)
    expect([summary.mapped, summary.omitted]).toEqual([[{ table: 'item', collection: 'items', fields: 0 }], []])
    const before = await runOn(location, listing)
    await (await open((await import(file)).default, { store: location })).data('token.create', { person: 'ann' })
    expect(await runOn(location, listing)).toEqual(before)
  })
})

test('a file that is not there is named, and not made', async () => {
  const cwd = temporaryFolder()
  const { code, stderr } = await run(waybill, ['introspect', 'typo.db'], { cwd })
  expect([code, stderr, existsSync(join(cwd, 'typo.db'))]).toEqual([3, expect.stringContaining('no such file'), false])
  expect(stderr).toContain('waybill introspect --help')
  expect(stderr).not.toContain('doctor')
})

test.each([
  ['species', 'species'],
  ['cities', 'city'],
  ['calories', 'calorie'],
  ['caches', 'cache'],
  ['batches', 'batch'],
  ['aliases', 'alias'],
])('a row of %s is a %s', (table, subject) => {
  expect([subjectFor(table), plural(subject)]).toEqual([subject, table])
})

test('what it wrote type-checks unedited, and a wrong field or guard does not', () => {
  expect(written).toHaveLength(engines.length)
  expect(typeErrorsIn(...written, join(root, 'test/tables/typed.ts'))).toBe('')
})
