import { toStandardJsonSchema } from '@valibot/to-json-schema'
import { type } from 'arktype'
import * as v from 'valibot'
import {
  applyInMemory,
  defineApp,
  defineCollection,
  defineCommand,
  defineEffect,
  defineQuery,
  defineRule,
  type RecordOf,
} from 'waybill'
import * as z from 'zod'

const is = <T>(value: T): T => value
const schema = z.object({
  title: z.string(),
  size: z.int().default(1),
  tags: z.array(z.string()).default([]),
  note: z.string().optional(),
})
const things = defineCollection({
  name: 'things',
  subject: 'thing',
  schema,
  timestamps: true,
  indexes: ['size', ['size', 'createdAt']],
  scope: (caller) => ({ title: caller.person }),
  formatVersion: 2,
  olderFormats: (format) =>
    format.alsoServes({ version: 1, schema: z.object({ name: z.string() }), from: ({ title }) => ({ name: title }) }),
})
const base = { name: 'others', subject: 'other', schema } as const
// @ts-expect-error there is no such field
defineCollection({ ...base, indexes: ['titel'] })
// @ts-expect-error it keeps no timestamps
defineCollection({ ...base, indexes: ['createdAt'] })
// @ts-expect-error there is no such field
defineCollection({ ...base, references: { parent: 'things' } })
// @ts-expect-error there is no such field
defineCollection({ ...base, managed: ['status'] })

const ark = defineCollection({ name: 'arks', subject: 'ark', schema: type({ size: 'number = 2' }) })
const vali = defineCollection({
  name: 'valis',
  subject: 'vali',
  schema: toStandardJsonSchema(v.object({ size: v.optional(v.number(), 2) })),
})
export const sizes = (a: RecordOf<typeof ark>, b: RecordOf<typeof vali>): number => a.size + b.size + a.revision

const mail = defineEffect({
  name: 'mail.send',
  description: '',
  schema: z.object({ to: z.string() }),
  run: ({ data }) => is<string>(data.to),
})

const grow = defineCommand({
  kind: 'thing.grow',
  description: '',
  on: things,
  input: z.object({ by: z.int().default(1) }),
  refusals: { 'too-big': '' },
  async run({ record, input, view, refuse, emit }) {
    is<number>(record.size + input.by + record.revision)
    is<string>(record.createdAt)
    // @ts-expect-error that refusal is not declared
    refuse('too-small')
    // @ts-expect-error the event needs `to`
    emit(mail, {})
    // @ts-expect-error a size is a number
    await view.find(things, { where: { size: 'big' } })
    // @ts-expect-error there is no such field
    await view.find(things, { order: '-sise' })
    // @ts-expect-error a title is required
    await view.create(things, {})
    // @ts-expect-error a title cannot be removed
    await view.update(things, record.id, { title: null })
    await view.find(things, { where: { size: { gte: 2 }, tags: { contains: 'x' }, note: null }, order: '-size' })
    return record.size > 9
      ? refuse('too-big')
      : view.update(things, record.id, { size: record.size + input.by, note: null })
  },
})

defineCommand({
  kind: 'thing.retag',
  description: '',
  on: things,
  precondition: { member: 'expectedTags', state: ({ record }) => is<string[]>(record.tags) },
  run: ({ record }) => record.id,
})
// @ts-expect-error with no `on` there is no record
defineCommand({ kind: 'thing.sweep', description: '', precondition: 'inherent', run: ({ record }) => record })

const one = defineQuery({
  name: 'thing.all',
  description: '',
  format: things.pageFormat,
  run: async ({ view }) => ({ items: await view.find(things), next: null }),
})
// @ts-expect-error the result does not fit the format
defineQuery({ name: 'thing.none', description: '', format: things.pageFormat, run: () => ({ items: [1], next: null }) })

const rule = defineRule({
  code: 'small',
  description: '',
  on: things,
  watches: ['size'],
  check: ({ record }) => (record.size > 9 ? {} : undefined),
})
const app = defineApp({
  name: 'shed',
  version: '1.0.0',
  collections: [things],
  commands: [grow],
  queries: [one],
  rules: [rule],
  effects: [mail],
  policy: {
    decide: ({ changesTo }) => (changesTo(things).some(({ after }) => (after?.size ?? 0) > 5) ? 'review' : 'allow'),
  },
})
is<string | undefined>((await applyInMemory(app, { things: [] }, {})).records.things[0]?.title)
// @ts-expect-error there is no such collection
await applyInMemory(app, { thing: [] }, {})
