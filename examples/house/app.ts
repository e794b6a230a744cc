import { defineApp, defineCollection, defineRule } from 'waybill'
import * as z from 'zod'

// Lengths are in millimetres.
const point = z.tuple([z.number(), z.number()])
const wall = z.object({ category: z.literal('wall'), name: z.string(), profile: z.array(point) })
const window = z.object({
  category: z.literal('window'),
  name: z.string(),
  host: z.string().describe('The id of its wall.'),
  along: z.number().describe("From the wall's start to the window's middle."),
  width: z.number().positive(),
})

export const elements = defineCollection({
  name: 'elements',
  subject: 'element',
  schema: z.discriminatedUnion('category', [wall, window]),
  references: { host: 'elements' },
  owner: 'host',
  kinds: { create: 'create', update: 'update', delete: 'delete', upsert: false },
  formatVersion: 1,
})

function lengthOf(profile: [number, number][]): number {
  const [[x1, y1] = [0, 0], [x2, y2] = [x1, y1]] = profile
  return Math.hypot(x2 - x1, y2 - y1)
}

const profileShort = defineRule({
  code: 'profile-short',
  rule: 'II.6.1.2',
  description: 'A wall or beam requires two distinct endpoints.',
  on: elements,
  watches: ['profile'],
  check: ({ record }) =>
    record.category === 'wall' && lengthOf(record.profile) === 0 ? { pointer: '/profile' } : undefined,
})

const openingFit = defineRule({
  code: 'opening-fit',
  rule: 'II.6.1.5',
  description: 'Opening must fit within its host wall.',
  on: elements,
  async check({ record, view }) {
    if (record.category !== 'window') return
    const host = await view.get(elements, record.host)
    const length = host?.category === 'wall' ? lengthOf(host.profile) : undefined
    // A wall that is missing or has no length is another rule's finding.
    if (!host || length === 0) return
    if (length === undefined) return { pointer: '/host', message: 'The host of an opening must be a wall.' }
    const [start, end] = [record.along - record.width / 2, record.along + record.width / 2]
    if (start >= 0 && end <= length) return
    const message = `Opening must fit within its host wall: it reaches ${start < 0 ? start : end} mm along a wall ${length} mm long.`
    return { pointer: '/along', message }
  },
})

export default defineApp({
  name: 'house',
  version: '1.0.0',
  description: "The walls and windows of a one-storey house, after OpenEik's own example.",
  collections: [elements],
  rules: [profileShort, openingFit],
  examples: [
    { command: 'house import elements examples/house/elements.jsonl', description: 'Load the house.' },
    {
      command: "house update wall-west --expected-revision 1 --name 'West wall (render)'",
      description: 'Rename a wall.',
    },
  ],
})
