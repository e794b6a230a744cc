import { defineCommand, defineTable, type RecordOf } from 'waybill'
import * as z from 'zod'

const base = { name: 'items', subject: 'item', table: 'item', key: 'id' } as const
const schema = z.object({ title: z.string(), size: z.int().optional() })
const items = defineTable({ ...base, schema, generated: ['size'], kinds: { update: true, delete: 'item.drop' } })

export const record: RecordOf<typeof items> = { id: '1', hash: 'h', title: 't' }
// @ts-expect-error a row has no revision
record.revision
export const kinds: { create: false; update: 'item.update'; upsert: false; delete: 'item.drop' } = items.kinds

const rename = defineCommand({
  kind: 'item.rename',
  description: 'Rename it.',
  on: items,
  async run({ record, view }) {
    // @ts-expect-error no such field
    await view.update(items, record.id, { titel: 'x' })
    return view.update(items, record.id, { title: record.hash })
  },
})
type Members = NonNullable<(typeof rename)['~types']>['members']
export const guarded: Members = { id: '1', expectedHash: 'h' }
// @ts-expect-error a row is guarded by its hash
export const misguarded: Members = { id: '1', expectedRevision: 1 }

// @ts-expect-error no such field
defineTable({ ...base, schema, columns: { titel: 'name' } })
// @ts-expect-error no such field
defineTable({ ...base, schema, generated: ['sise'] })
// @ts-expect-error a table has its own indexes
defineTable({ ...base, schema, indexes: ['title'] })
// @ts-expect-error a size is a number
defineTable({ ...base, schema, scope: () => ({ size: 'big' }) })
