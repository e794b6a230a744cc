import { randomUUID } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { byAgent, callerOf, codesOf, envelope } from '../support/operations.ts'
import { engines, placesOf, resultOf } from './databases.ts'
import { openLibrary } from './library.ts'

const ann = callerOf('ann')
const propose = { ...byAgent(), mode: 'propose' }
const undoing = (more: object) => ({ operationId: randomUUID(), ...more })

describe.each(engines)('$name', (database) => {
  test('a proposal changes nothing, and is accepted though the database generates another key', async () => {
    const { must, guarded, dump, plain, data, all, show } = await openLibrary(database)
    const before = await dump()
    const { proposal, changes = [] } = await must(await guarded('author.publish', '1', { title: 'Four' }), propose)
    expect(await dump()).toEqual(before)
    await plain.run("INSERT INTO @book (author_id, title) VALUES (2, 'Meanwhile')")
    expect(await data('proposal.show', proposal, ann)).toMatchObject({ status: 'open' })
    await data('proposal.accept', proposal, ann)
    const [{ book }] = await all('notes')
    expect(book).not.toBe(changes[0].id)
    expect(await show('book', book)).toMatchObject({ title: 'Four' })
  })

  test('a proposal is stale once plain SQL has changed its row, or what its handler read', async () => {
    const { must, guarded, plain, data, error, dump } = await openLibrary(database)
    const named = await must(await guarded('book.update', '2', { patch: { pages: 5 } }), propose)
    const unnamed = await must({ kind: 'lengthen' }, propose)
    await plain.run('UPDATE @book SET price = 3')
    const before = await dump()
    for (const { proposal } of [named, unnamed]) {
      expect(await data('proposal.show', proposal, ann)).toMatchObject({ status: 'stale' })
      expect(await error('proposal.accept', proposal, ann)).toMatchObject({ code: 'proposal-stale' })
    }
    expect(await dump()).toEqual(before)
  })

  test('a proposal file is made and loaded with no row changed', async () => {
    const { guarded, data, dump } = await openLibrary(database)
    const before = await dump()
    const body = envelope(await guarded('author.publish', '1', { title: 'Four' }), propose)
    const file = await data('proposal.write', { body })
    expect(await data('proposal.load', { body: file })).toHaveProperty('proposal.id')
    expect(await dump()).toEqual(before)
  })

  test("history has Waybill's own writes, each with the row as it truly was before", async () => {
    const { must, guarded, plain, data } = await openLibrary(database)
    await must(await guarded('book.update', '1', { patch: { pages: 1 } }))
    await plain.run('UPDATE @book SET pages = 2')
    await must({ kind: 'lengthen' })
    expect((await data('history', { collection: 'books', id: '1' })).items).toMatchObject([
      { tx: 2, before: { pages: 2 }, after: { pages: 3 } },
      { tx: 1, before: { pages: 100 }, after: { pages: 1 } },
    ])
    expect((await data('log', { record: '1' })).items).toMatchObject([
      { changes: [{ list: 'books', revision: 2, change: 'updated' }] },
      { changes: [{ revision: 1, change: 'updated' }] },
    ])
  })

  test("a session's work is undone, unless plain SQL has touched it since or between", async () => {
    const { must, guarded, plain, data, error, dump } = await openLibrary(database)
    const before = await dump()
    const author = resultOf(await must({ kind: 'author.create', record: { name: 'Cy' } }, byAgent()))
    await must(await guarded('book.update', '1', { patch: { authorId: Number(author.id), price: null } }), byAgent())
    await must(await guarded('tag.delete', '1,old'), byAgent())
    await must({ kind: 'lengthen' }, byAgent())
    await data('undo', undoing({ ofSession: 's-1' }), ann)
    expect(await dump()).toEqual(before)

    const { operation } = await must({ kind: 'lengthen' }, byAgent('s-2'))
    await plain.run('UPDATE @book SET price = 3 WHERE id = 1')
    expect(await error('undo', undoing({ operation: operation?.id }), ann)).toMatchObject({ code: 'hash-conflict' })
    await must({ kind: 'lengthen' }, byAgent('s-2'))
    expect(await error('undo', undoing({ ofSession: 's-2' }), ann)).toMatchObject({ code: 'hash-conflict' })
  })

  test('an undo never loses a column that is not mapped, or a row that came since', async () => {
    const { must, guarded, plain, error } = await openLibrary(database, { cascades: ['tags'] })
    const created = await must({ kind: 'book.create', record: { authorId: 2, title: 'x' } })
    await plain.run(`INSERT INTO @tag VALUES (${resultOf(created).id}, 'theirs')`)
    expect(await error('undo', undoing({ operation: created.operation?.id }), ann)).toMatchObject({
      code: 'record-in-use',
    })

    await plain.run('ALTER TABLE @book ADD COLUMN shelf text')
    const { operation } = await must(await guarded('book.delete', '2'))
    expect(await error('undo', undoing({ operation: operation?.id }), ann)).toMatchObject({ code: 'not-undoable' })
  })

  test('a row outside the scope is missing everywhere, and none can be moved out of it', async () => {
    const { host, must, guarded, data, error, show } = await openLibrary(database)
    const red = callerOf('ann', { claims: { team: 'red' } })
    await must(await guarded('author.update', '2', { patch: { name: 'Secret' } }))
    const send = async (id: string, patch: object) =>
      host.apply(envelope(await guarded('author.update', id, { patch })), red)
    expect(await data('author.list', { count: true }, red)).toMatchObject({ items: [{ id: '1' }], count: 1 })
    expect(await error('author.show', { id: '2' }, red)).toMatchObject({ code: 'record-missing' })
    expect(codesOf(await send('2', { name: 'x' }))).toEqual(['record-missing'])
    expect(placesOf(await send('1', { team: 'blue' }))).toEqual(['not-permitted /patch'])
    expect((await show('author', '1')).team).toBe('red')
    for (const [action, input] of [
      ['log', {}],
      ['diff', { tx: 1 }],
      ['history', { collection: 'authors', id: '2' }],
    ] as const) {
      expect((await data(action, input, red)).items).toEqual([])
    }
  })

  test('exact, and a proposal on an old base, are refused where a table is used', async () => {
    const { must, send, guarded, dump } = await openLibrary(database)
    const old = (await must({ kind: 'lengthen' })).target?.version
    const version = (await must({ kind: 'lengthen' })).target?.version
    const before = await dump()
    const command = await guarded('book.update', '2', { patch: { pages: 1 } })
    expect(placesOf(await send(command, { target: { ref: 'main', version, exact: true } }))).toEqual([
      'target-unknown /target/exact',
    ])
    expect(placesOf(await send(command, { ...propose, target: { ref: 'main', version: old } }))).toEqual([
      'base-moved /target/version',
    ])
    expect(await dump()).toEqual(before)
    await must(command, { target: { ref: 'main', version: old } })
  })

  test("erase clears Waybill's copies and leaves the row, and import is for hosted records", async () => {
    const library = await openLibrary(database)
    const { must, data, show } = library
    await must({ kind: 'lengthen' })
    expect(await data('erase', { collection: 'books', id: '1' })).toMatchObject({ deleted: false, changes: 1 })
    expect((await data('history', { collection: 'books', id: '1' })).items).toMatchObject([
      { before: null, after: null },
    ])
    expect((await show('book', '1')).pages).toBe(101)
    expect(await library.import('books', '{}')).toMatchObject({ error: { code: 'usage' } })
    expect(await library.import('notes', '{"book":"1"}')).toMatchObject({ ok: true })
    expect(await data('validate')).toMatchObject({ ok: true, records: 9 })
  })
})
