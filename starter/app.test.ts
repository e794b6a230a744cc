import { test } from 'node:test'
import { given } from 'waybill/testing'
import app from './app.ts'

const drill = { id: 'drill', name: 'Cordless drill' }

test('lending notes who has the item, and since when', async () => {
  await given(app, { items: [drill] })
    .at('2030-05-01T09:00:00Z')
    .when({ kind: 'item.lend', id: 'drill', expectedRevision: 1, to: 'ada' })
    .expect({ changes: { items: { drill: { borrower: 'ada', lentAt: '2030-05-01T09:00:00Z' } } } })
})

test('an item is not lent twice', async () => {
  await given(app, { items: [{ ...drill, borrower: 'ada' }] })
    .when({ kind: 'item.lend', id: 'drill', expectedRevision: 1, to: 'bo' })
    .expectRefusal('already-lent', { data: { borrower: 'ada' } })
})

test('a returned item has no borrower', async () => {
  await given(app, { items: [{ ...drill, borrower: 'ada' }] })
    .when({ kind: 'item.return', id: 'drill', expectedRevision: 1 })
    .expect({ changes: { items: { drill: { borrower: undefined } } } })
})

test("an agent's delete is held for review", async () => {
  await given(app, { items: [drill] })
    .as({ agent: { name: 'tidier' } })
    .when({ kind: 'item.delete', id: 'drill', expectedRevision: 1 })
    .expectRefusal('mode-not-allowed')
})
