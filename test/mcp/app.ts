import { defineApp, defineCollection, defineCommand, defineFormat, defineQuery } from 'waybill'
import * as z from 'zod'
import example from '../../examples/tasks/app.ts'

const places = defineCollection({
  name: 'places',
  subject: 'place',
  schema: z.object({
    name: z.string(),
    address: z.object({ street: z.string(), floor: z.int().optional() }).optional(),
    corner: z.tuple([z.number(), z.number()]).optional(),
    extra: z.record(z.string(), z.unknown()).optional(),
  }),
})

const point = z.object({ x: z.number(), y: z.number() }).meta({ id: 'Point' })
const outline = z.object({
  heading: z.string(),
  get parts() {
    return z.array(outline).optional()
  },
})

/** Commands that give back their input, so that a test sees what a handler would. */
const echoes = Object.entries({
  union: z.discriminatedUnion('shape', [
    z.object({ shape: z.literal('circle'), centre: point, radius: z.number() }),
    z.object({ shape: z.literal('line'), from: point, to: point }),
  ]),
  recursive: outline,
  clash: z.object({ mode: z.enum(['car', 'apply']), intent: z.string().optional(), speed: z.int().optional() }),
  open: z.looseObject({ note: z.string().nullable().optional(), value: z.json().optional() }),
}).map(([name, input]) =>
  defineCommand({
    kind: `echo.${name}`,
    description: 'Give back the input.',
    precondition: 'inherent',
    input: input as z.ZodType<object>,
    run: ({ input }) => input as never,
  }),
)

const noisy = defineCommand({
  kind: 'echo.noisy',
  description: 'Write to the console.',
  precondition: 'inherent',
  run() {
    console.log('a line from a handler')
    return { done: true }
  },
})

const group = defineCommand({
  kind: 'echo.group',
  description: 'Run the commands that it holds.',
  precondition: 'nested',
  run: ({ runNested }) => runNested(),
})

const edition = defineQuery({
  name: 'echo.edition',
  description: 'Answer in one of two versions.',
  format: defineFormat({
    address: 'echo.edition',
    version: 3,
    schema: z.object({ names: z.array(z.string()) }),
  }).alsoServes({
    version: 2,
    schema: z.object({ name: z.string() }),
    from: ({ names }) => ({ name: names.join(' ') }),
  }),
  run: () => ({ names: ['a', 'b'] }),
})

const { collections = [], commands = [], queries = [], ...rest } = example['~definition']

/** The tasks example, with the kinds of schema that are hard for a tool. */
export default defineApp({
  ...rest,
  collections: [...collections, places],
  commands: [...commands, ...echoes, noisy, group],
  queries: [...queries, edition],
})
