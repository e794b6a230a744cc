import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { defineApp, defineCollection } from 'waybill'
import * as z from 'zod'
import { codesOf, open } from '../support/operations.ts'
import { root } from '../support/process.ts'
import { stores } from '../support/stores.ts'

const tables = JSON.parse(new TextDecoder().decode(readFileSync(join(root, '../shared/data/chinook/ChinookData.json'))))
const links = {
  Album: { ArtistId: 'artist' },
  Track: { AlbumId: 'album', MediaTypeId: 'mediatype', GenreId: 'genre' },
  Employee: { ReportsTo: 'employee' },
  Customer: { SupportRepId: 'employee' },
  Invoice: { CustomerId: 'customer' },
  InvoiceLine: { InvoiceId: 'invoice', TrackId: 'track' },
  PlaylistTrack: { PlaylistId: 'playlist', TrackId: 'track' },
}

const collections = Object.entries(tables).map(([table, rows]) => {
  const columns = [...new Set(rows.flatMap(Object.keys))].map((column) => {
    const type = rows.some((row) => typeof row[column] === 'number') ? z.number() : z.string()
    return [column, rows.some((row) => (row[column] ?? null) === null) ? type.nullish() : type]
  })
  const name = table.toLowerCase()
  const unique = table === 'PlaylistTrack' ? [['PlaylistId', 'TrackId']] : []
  return defineCollection({
    name,
    subject: name,
    schema: z.object(Object.fromEntries(columns)),
    references: links[table],
    unique,
  })
})
const app = defineApp({ name: 'chinook', version: '1.0.0', collections })

/** Reversed, so that an employee comes before the one they report to. */
const recordsOf = (table: string) =>
  tables[table]
    .map((row) => ({ id: String(row[`${table}Id`] ?? `${row.PlaylistId}-${row.TrackId}`), ...row }))
    .reverse()
const sorted = (records) => records.toSorted((a, b) => (a.id < b.id ? -1 : 1))

describe.each(stores.slice(0, 2))('$name', ({ location }) => {
  test('all 15,607 rows of Chinook import, validate, take guarded operations and export equal', async () => {
    const opened = await open(app, { store: await location() })
    const { send, must, data, all } = opened
    for (const table of Object.keys(tables)) {
      expect(await opened.import(table.toLowerCase(), JSON.stringify(recordsOf(table), null, 1))).toMatchObject({
        data: { imported: tables[table].length },
      })
    }
    expect(await data('validate')).toMatchObject({ ok: true, records: 15_607, findings: [] })

    const price = (expectedRevision: number, UnitPrice: number) => ({
      kind: 'track.update',
      id: '2',
      expectedRevision,
      patch: { UnitPrice },
    })
    await must(price(1, 1.49))
    expect(codesOf(await send(price(1, 2)))).toEqual(['revision-conflict'])
    expect(codesOf(await send({ kind: 'artist.delete', id: '2', expectedRevision: 1 }))).toEqual(['record-in-use'])
    expect(codesOf(await send({ kind: 'playlisttrack.create', record: { PlaylistId: 1, TrackId: 3389 } }))).toEqual([
      'unique-violation',
    ])
    expect(codesOf(await send({ kind: 'playlisttrack.create', record: { PlaylistId: 1, TrackId: 99_999 } }))).toEqual([
      'ref-missing',
    ])
    await must(price(2, 0.99))

    const copy = await open(app)
    for (const table of Object.keys(tables)) {
      const name = table.toLowerCase()
      const exported = await all(name)
      expect(exported.map(({ revision: _, ...row }) => row)).toEqual(sorted(recordsOf(table)))
      await copy.import(
        name,
        exported.map((data) => JSON.stringify({ format: `${name}.summary`, version: 0, data })).join('\n'),
      )
      expect(await copy.all(name)).toEqual(exported)
    }
  })
})
