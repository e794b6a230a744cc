import { randomUUID } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { type Answer, defineApp, defineTable } from 'waybill'
import * as z from 'zod'
import { openReview } from '../review/open-review.ts'
import { openSite } from '../review/site.ts'
import { byAgent, callerOf, open } from '../support/operations.ts'
import { engines } from './databases.ts'
import { openLibrary } from './library.ts'

const ann = callerOf('ann')
const undoing = ({ operation }: Answer) => ({ operationId: randomUUID(), operation: operation?.id })

const triggers = {
  sqlite: `CREATE TRIGGER touch AFTER UPDATE OF name, city ON pet
    BEGIN UPDATE pet SET updated_at = hex(randomblob(8)) WHERE id = new.id; END`,
  postgres: `CREATE FUNCTION @touch() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN new.updated_at = clock_timestamp(); RETURN new; END';
    CREATE TRIGGER touch BEFORE UPDATE ON @pet FOR EACH ROW EXECUTE FUNCTION @touch()`,
}

describe.each(engines)('$name', (database) => {
  describe.each([true, false])('a stamp that a trigger keeps (declared: %s)', (declared) => {
    async function stamped() {
      const plain = await database.create()
      await plain.run(`CREATE TABLE @pet (id integer PRIMARY KEY, name text, city text, updated_at text);
        INSERT INTO @pet VALUES (1, 'a', 'Porto', 'never'); ${triggers[database.engine]}`)
      const pets = defineTable({
        name: 'pets',
        subject: 'pet',
        table: plain.table('pet'),
        key: 'id',
        schema: z.object({ name: z.string(), city: z.string(), updatedAt: z.string().optional() }),
        generated: declared ? ['updatedAt'] : [],
        kinds: { update: true },
      })
      const app = defineApp({ name: 'pets', version: '1.0.0', collections: [pets] })
      const opened = await open(app, { store: plain.location })
      const show = () => opened.data('pet.show', { id: '1' })
      const rename = async (name: string) =>
        opened.must({ kind: 'pet.update', id: '1', expectedHash: (await show()).hash, patch: { name } }, byAgent())
      return { ...opened, app, plain, show, rename }
    }

    test('does not keep undo from stepping back, or forward again', async () => {
      const { data, error, show, rename } = await stamped()
      const [first, second, third] = [await rename('b'), await rename('c'), await rename('d')]
      await data('undo', undoing(third), ann)
      expect((await error('undo', undoing(first), ann)).code).toBe('hash-conflict')
      await data('undo', undoing(await data('undo', undoing(second), ann)), ann)
      expect((await show()).name).toBe('c')
      for (const each of [second, first]) await data('undo', undoing(each), ann)
      expect((await show()).name).toBe('a')
      expect((await error('undo', undoing(first), ann)).message).toContain('undone already')
    })

    test.each(['between', 'after'])('does not hide plain SQL that came %s', async (when) => {
      const { data, error, show, rename, plain } = await stamped()
      const first = await rename('b')
      if (when === 'between') await plain.run("UPDATE @pet SET city = 'Braga'")
      await data('undo', undoing(await rename('c')), ann)
      if (when === 'after') await plain.run("UPDATE @pet SET city = 'Braga'")
      expect((await error('undo', undoing(first), ann)).code).toBe('hash-conflict')
      expect(await show()).toMatchObject({ name: 'b', city: 'Braga' })
    })

    test('does not keep the review page from undoing', async () => {
      const { app, plain, show, rename } = await stamped()
      await rename('b')
      const site = await openSite(plain.location, (store, report) => openReview(store, report, app))
      const reader = await site.signedIn()
      const { fields } = await reader.get('undo?session=s-1')
      expect((await reader.post('undo', fields)).location).toMatch(/^commit/)
      expect((await show()).name).toBe('a')
    })
  })

  test('not-undoable names its one cause', async () => {
    const { must, guarded, plain, data, error } = await openLibrary(database)
    const why = async (answer: Answer) => (await error('undo', undoing(answer), ann)).message
    const published = await must([
      await guarded('author.publish', '1', { title: 'x' }),
      await guarded('tag.delete', '1,old'),
    ])
    expect(await why(published)).toMatch(/It emitted an event, which cannot be called back\.$/)

    const lengthened = await must({ kind: 'lengthen' })
    const noted = await must({ kind: 'note.create', id: 'n', record: { book: '1' } })
    await data('erase', { collection: 'books', id: '1' })
    await data('erase', { collection: 'notes', id: 'n' })
    expect(await why(lengthened)).toContain('The book "1" has been erased')
    expect(await why(noted)).toContain('The note "n" has been erased')

    await plain.run('ALTER TABLE @book ADD COLUMN shelf text')
    expect(await why(await must(await guarded('book.delete', '2')))).toMatch(/the book "2".* not kept: "shelf"\.$/)
  })
})
