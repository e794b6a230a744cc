import { setImmediate as nextTurn } from 'node:timers/promises'
import { beforeAll, describe, expect, test } from 'vitest'
import { defineRule, refusalsOf } from 'waybill'
import { codesOf, envelope, open } from '../support/operations.ts'
import { databases, placesOf, resultOf } from './databases.ts'
import { openLibrary } from './library.ts'

describe.each(databases)('$name', (database) => {
  test('an update changes its column alone, and a retry is a replay', async () => {
    const { host, guarded, dump, show } = await openLibrary(database)
    const before = await dump()
    const sent = envelope(await guarded('book.update', '1', { patch: { price: '10.5' } }))
    const answer = await host.apply(sent)
    expect(resultOf(answer)).toEqual(await show('book', '1'))
    expect(resultOf(answer)).toMatchObject({ id: '1', title: 'One', price: '10.50', pages: 100, sheets: 50 })
    const after = await dump()
    expect(Number(after[1][0].price)).toBe(10.5)
    after[1][0].price = before[1][0].price
    expect(after).toEqual(before)
    expect(await host.apply(sent)).toEqual({ ...answer, operation: { ...answer.operation, repeated: true } })
  })

  test('a row that plain SQL changed by a microsecond gives hash-conflict', async () => {
    const { send, guarded, plain, show } = await openLibrary(database)
    const command = await guarded('author.update', '1', { patch: { name: 'Eve' } })
    await plain.run("UPDATE @author SET seen = '2026-01-01 10:00:00.000002' WHERE id = 1")
    expect(placesOf(await send(command))).toEqual(['hash-conflict /expectedHash'])
    expect(await show('author', '1')).toMatchObject({ name: 'Ada', seen: expect.stringMatching(/10:00:00\.000002$/) })
  })

  test('no update is lost while plain SQL and two hosts race for a row', async () => {
    const { app, plain, show, send } = await openLibrary(database)
    const other = await open(app, { store: plain.location })
    // A blocking wait would stop the host, which shares this thread.
    if (database.engine === 'sqlite') await plain.run('PRAGMA busy_timeout = 0')
    const landed = { plain: 0, guarded: 0, handled: 0 }
    const attempts = {
      plain: () =>
        plain.run('UPDATE @book SET pages = pages + 1 WHERE id = 1').then(
          () => true,
          (error) => (/^SQLITE_BUSY/.test(error.code) ? false : Promise.reject(error)),
        ),
      async guarded() {
        const { hash, pages } = await show('book', '1')
        const answer = await other.send({
          kind: 'book.update',
          id: '1',
          expectedHash: hash,
          patch: { pages: pages + 1 },
        })
        expect(codesOf(answer)).toEqual(answer.ok ? [] : ['hash-conflict'])
        return answer.ok
      },
      async handled() {
        const answer = await send({ kind: 'lengthen' })
        expect(codesOf(answer)).toEqual(answer.ok ? [] : ['hash-conflict'])
        return answer.ok
      },
    }
    const racing = (['plain', 'plain', 'guarded', 'guarded', 'handled'] as const).map(async (kind) => {
      for (let done = 0; done < (kind === 'plain' ? 60 : 15); await nextTurn()) {
        if (!(await attempts[kind]())) continue
        done++
        landed[kind]++
      }
    })
    await Promise.all(racing)
    expect(landed).toEqual({ plain: 120, guarded: 30, handled: 15 })
    expect((await show('book', '1')).pages).toBe(100 + 165)
  })

  describe('a violated constraint', () => {
    let library: Awaited<ReturnType<typeof openLibrary>>
    beforeAll(async () => {
      library = await openLibrary(database)
    })

    test.each([
      ['not null, in a create', 'author.create', '', { record: {} }, 'schema-invalid /record/name'],
      ['not null, in a patch', 'author.update', '1', { patch: { name: null } }, 'schema-invalid /patch/name'],
      ['unique', 'author.update', '1', { patch: { team: 'x', name: 'Bo' } }, 'unique-violation /patch/name'],
      ['a composite key', 'tag.create', '', { record: { bookId: 1, label: 'old' } }, 'id-duplicate /record/bookId'],
      ['check', 'book.update', '1', { patch: { price: '-1' } }, 'schema-invalid /patch/price'],
      ['foreign key', 'book.create', '', { record: { authorId: 9, title: 'x' } }, 'ref-missing /record/authorId'],
      ['foreign key, in a patch', 'book.update', '1', { patch: { authorId: 9 } }, 'ref-missing /patch/authorId'],
      ['foreign key, in a delete', 'author.delete', '1', {}, 'record-in-use /id'],
      ['deferred, in a patch', 'book.update', '2', { patch: { sequelId: 99 } }, 'ref-missing /patch/sequelId'],
      [
        'deferred, in a create',
        'book.create',
        '',
        { record: { authorId: 1, title: 'x', sequelId: 99 } },
        'ref-missing /record/sequelId',
      ],
      ['a trigger that raises', 'book.update', '1', { patch: { title: 'banned' } }, 'schema-invalid /patch'],
      ['a generated column', 'book.update', '1', { patch: { sheets: 1 } }, 'member-unknown /patch/sheets'],
      ['a change of key', 'tag.update', '1,old', { patch: { label: 'x' } }, 'schema-invalid /patch/label'],
      ['a NUL', 'book.update', '1', { patch: { title: 'a\0' } }, 'schema-invalid /patch/title'],
      ['an undeclared cascade', 'book.delete', '1', {}, 'record-in-use /id'],
    ])('%s is the same refusal from a dry run and an apply', async (_, kind, id, members, expected) => {
      const { send, guarded, dump, faults } = library
      const before = await dump()
      const command = id ? await guarded(kind, id, members) : { kind, ...members }
      const [dry, real] = [await send(command, { mode: 'dryRun' }), await send(command)]
      expect(placesOf(real)).toEqual([expected])
      expect(refusalsOf(dry)).toEqual(refusalsOf(real))
      expect([await dump(), faults]).toEqual([before, []])
    })

    test('a deferred one is blamed on its own command, and may be mended later in the batch', async () => {
      const { send, must, guarded, show } = library
      const link = (id: string, sequelId: number | null) => guarded('book.update', id, { patch: { sequelId } })
      const broken = await send([await link('2', 99), await link('1', 2)])
      expect(broken.results.map(({ ok }) => ok)).toEqual([false, true])
      await must(await link('2', 3))
      expect(placesOf(await send(await guarded('book.delete', '3')))).toEqual(['record-in-use /id'])
      await must([await guarded('book.delete', '3'), await link('2', null)])
      expect(await show('book', '2')).not.toHaveProperty('sequelId')
    })
  })

  test('a dry run shows what the database makes, and leaves neither a row nor a table behind', async () => {
    const { send, guarded, dump, plain, data } = await openLibrary(database)
    const before = await dump()
    const answer = await send(
      [
        { kind: 'book.create', record: { authorId: 1, title: 'Four', pages: 9 } },
        await guarded('book.update', '2', { patch: { title: 'quiet' } }),
      ],
      { mode: 'dryRun' },
    )
    expect(answer.changes).toMatchObject([
      { id: '4', before: null, after: { sheets: 4 } },
      { id: '2', before: { title: 'Two' }, after: { title: 'QUIET' } },
    ])
    expect(await dump()).toEqual(before)
    await expect(plain.rows(`SELECT * FROM @${database.engine === 'sqlite' ? 'waybill_log' : 'log'}`)).rejects.toThrow(
      /no such|not exist/,
    )
    expect((await data('log')).items).toEqual([])
  })

  test('a failing dry run takes back a refused command, and goes on', async () => {
    const { send, guarded } = await openLibrary(database)
    const answer = await send(
      [
        await guarded('book.update', '1', { patch: { pages: 1 } }),
        await guarded('author.publish', '2', { title: 'regret' }),
        await guarded('book.update', '2', { patch: { price: '0' } }),
        await guarded('author.update', '2', { patch: { name: 'Cy' } }),
      ],
      { mode: 'dryRun' },
    )
    expect(answer.results.map(({ ok }) => ok)).toEqual([true, false, false, true])
    expect(resultOf(answer, 3)).toMatchObject({ books: 0 })
  })

  test('tables and hosted records change together or not at all, with generated keys and triggers seen', async () => {
    const { send, must, guarded, dump, all, show, data } = await openLibrary(database)
    const before = await dump()
    const publish = await guarded('author.publish', '1', { title: 'Four' })
    expect(placesOf(await send([publish, { kind: 'note.create', record: { book: '99' } }]))).toEqual([
      'ref-missing /record/book',
    ])
    expect([await dump(), await all('notes')]).toEqual([before, []])

    const answer = await must(publish)
    const [{ book }] = await all('notes')
    expect(resultOf(answer)).toEqual(await show('author', '1'))
    expect(await show('tag', `${book},new`)).toMatchObject({ label: 'new' })
    expect((await data('history', { collection: 'authors', id: '1' })).items).toMatchObject([
      { before: { books: 0, team: 'red' }, after: { books: 1, team: 'green' } },
    ])
    await must(await guarded('tag.delete', `${book},new`))
    expect(placesOf(await send(await guarded('book.delete', book)))).toEqual(['record-in-use /id'])
  })

  test("a result has the hash that a later command's trigger left", async () => {
    const { must, guarded, show } = await openLibrary(database)
    const answer = await must([
      await guarded('author.update', '1', { patch: { name: 'Eve' } }),
      { kind: 'book.create', record: { authorId: 1, title: 'x' } },
    ])
    expect(resultOf(answer)).toEqual({ ...(await show('author', '1')), books: 1 })
  })

  test('a cascade must be declared, SET NULL too, and is then in the diff and can be undone', async () => {
    const partly = await openLibrary(database, { cascades: ['tags'] })
    expect(refusalsOf(await partly.send(await partly.guarded('book.delete', '1')))).toMatchObject([
      { code: 'record-in-use', message: expect.stringContaining('change rows of loan') },
    ])

    const { send, must, guarded, dump, data } = await openLibrary(database, { cascades: ['tags', 'loans'] })
    const before = await dump()
    const command = await guarded('book.delete', '1')
    const { changes = [] } = await send(command, { mode: 'dryRun' })
    expect(changes.map(({ list, id, after }) => `${list} ${id} ${after && Object.keys(after)}`).sort()).toEqual([
      'books 1 null',
      'loans 1 id,hash',
      'tags 1,a%2Cb%25 null',
      'tags 1,old null',
    ])
    const { operation } = await must(command)
    expect((await dump())[2]).toEqual([])
    await data('undo', { operation: operation?.id, operationId: 'undo-0001' }, { person: 'ann', workspace: 'default' })
    expect((await dump()).slice(1)).toEqual(before.slice(1))
  })

  test('a cascade that a migration adds while the host runs is noticed', async () => {
    const { send, must, guarded, plain } = await openLibrary(database)
    await must(await guarded('book.delete', '2'))
    await plain.run(
      'CREATE TABLE @review (book_id integer REFERENCES @book (id) ON DELETE CASCADE); INSERT INTO @review VALUES (3)',
    )
    expect(codesOf(await send(await guarded('book.delete', '3')))).toEqual(['record-in-use'])
  })

  test('the policy and the rules see the rows as they were before the batch', async () => {
    const seen: unknown[] = []
    const { send, must, guarded } = await openLibrary(database, {
      more: ({ books }) => ({
        rules: [
          defineRule({
            code: 'thin',
            description: 'Too thin.',
            on: books,
            check: ({ record }) => (record.pages < 10 ? {} : undefined),
          }),
        ],
        policy: {
          async decide({ view }) {
            seen.push(
              (await view.find(books, { order: '-price' })).map(({ id, price }) => `${id} ${price}`),
              await view.count(books),
            )
            return 'allow'
          },
        },
      }),
    })
    const answer = await must([
      await guarded('book.update', '3', { patch: { price: '1' } }),
      await guarded('book.delete', '2'),
      { kind: 'book.create', record: { authorId: 1, title: 'x' } },
    ])
    expect(seen).toEqual([['3 100.00', '1 9.50', '2 undefined'], 3])
    expect(answer.existing).toMatchObject([{ code: 'library:thin' }])
    expect(codesOf(await send(await guarded('book.update', '1', { patch: { pages: 2 } })))).toEqual(['library:thin'])
  })

  test('a refusal by the policy, or a fault in a handler, leaves every row as it was', async () => {
    const { send, guarded, dump } = await openLibrary(database, {
      more: () => ({
        policy: { decide: ({ kinds }) => (kinds.includes('lengthen') ? JSON.parse('fault') : 'refuse') },
      }),
    })
    const before = await dump()
    expect(codesOf(await send(await guarded('book.update', '1', { patch: { pages: 1 } })))).toEqual(['not-permitted'])
    await expect(send({ kind: 'lengthen' })).rejects.toMatchObject({ code: 'internal' })
    expect(await dump()).toEqual(before)
  })
})
