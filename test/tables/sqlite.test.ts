import { expect, test } from 'vitest'
import { defineApp, defineTable } from 'waybill'
import * as z from 'zod'
import { callerOf, open } from '../support/operations.ts'
import { databases, placesOf, resultOf } from './databases.ts'

async function openParts() {
  const plain = await databases[0].create()
  await plain.run(`CREATE TABLE "Spare Parts" (
      "Code" text PRIMARY KEY, serial bigint UNIQUE ON CONFLICT REPLACE, label text, loose, photo blob, sold boolean,
      extra json, weight real CHECK (weight >= 0));
    CREATE TRIGGER locked BEFORE UPDATE ON "Spare Parts" WHEN new.label = 'stop' BEGIN SELECT RAISE(ROLLBACK, 'stopped'); END`)
  const text = z.string()
  const loose = z.union([text, z.number()])
  const parts = defineTable({
    name: 'parts',
    subject: 'part',
    table: 'Spare Parts',
    key: 'code',
    schema: z
      .object({
        serial: text,
        label: text,
        loose,
        photo: text,
        sold: z.boolean(),
        extra: z.unknown(),
        weight: z.number(),
      })
      .partial(),
    kinds: { create: true, update: true, upsert: true, delete: true },
  })
  const opened = await open(defineApp({ name: 'parts', version: '1.0.0', collections: [parts] }), {
    store: plain.location,
  })
  const record = {
    serial: '9007199254740993',
    label: '007',
    loose: 5,
    photo: '00ff',
    sold: true,
    extra: { a: [1] },
    weight: 0.1 + 0.2,
  }
  const made = resultOf(await opened.must({ kind: 'part.upsert', id: 'a', expectedHash: null, record }))
  const update = (patch: object) => ({ kind: 'part.update', id: 'a', expectedHash: made.hash, patch })
  return { ...opened, plain, record, made, update }
}

test('each value is stored in its own class, and comes back the same after a delete is undone', async () => {
  const { plain, record, made, must, data } = await openParts()
  expect(made).toEqual({ id: 'a', hash: expect.any(String), ...record })
  const [classes] = await plain.rows(
    'SELECT typeof(serial), typeof(label), typeof(loose), typeof(photo), typeof(sold) FROM "Spare Parts"',
  )
  expect(Object.values(classes)).toEqual(['integer', 'text', 'integer', 'blob', 'integer'])
  const { operation } = await must({ kind: 'part.delete', id: 'a', expectedHash: made.hash })
  await data('undo', { operation: operation?.id, operationId: 'undo-0001' }, callerOf('ann'))
  expect(await data('part.show', { id: 'a' })).toEqual(made)
})

test('a value that only changed its storage class is a conflict', async () => {
  const { plain, send, update } = await openParts()
  await plain.run('UPDATE "Spare Parts" SET loose = 5.0')
  expect(placesOf(await send(update({ sold: false })))).toEqual(['hash-conflict /expectedHash'])
})

test('ON CONFLICT REPLACE cannot delete another row unseen, and an unnamed check has its pointer', async () => {
  const { send, update, record, all } = await openParts()
  expect(placesOf(await send({ kind: 'part.create', record: { serial: record.serial } }))).toEqual([
    'unique-violation /record/serial',
  ])
  expect(placesOf(await send(update({ sold: false, weight: -1 })))).toEqual(['schema-invalid /patch/weight'])
  expect(await all('parts')).toHaveLength(1)
})

test('a text key that nothing fills gets an id, and a trigger that rolls back is a coded error', async () => {
  const { send, must, update, made, data } = await openParts()
  expect(resultOf(await must({ kind: 'part.create', record: {} })).id).toMatch(/^part:/)
  await expect(send(update({ label: 'stop' }))).rejects.toMatchObject({ code: 'schema-invalid' })
  expect(await data('part.show', { id: 'a' })).toEqual(made)
})
