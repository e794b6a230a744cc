import { describe, expect, test } from 'vitest'
import * as z from 'zod'
import { inputBreaks, outputBreaks } from '../../src/output/compat/breaks.ts'
import { misfitsOf } from '../../src/output/compat/subset.ts'
import { jsonSchemaOf } from '../../src/protocol/schema.ts'

const json = (schema, side) => (schema['~standard'] ? jsonSchemaOf(schema, side) : schema)
const lines = (breaks) => breaks.map(({ pointer, message }) => `${pointer}: ${message}`)
const output = (before, after, both = {}, added = {}) =>
  lines(outputBreaks({ schema: json(before, 'output'), ...both }, { schema: json(after, 'output'), ...both, ...added }))
const input = (before, after) => lines(inputBreaks(json(before, 'input'), json(after, 'input')))

const [text, number] = [z.string(), z.number()]
const o = z.object
const tagged = (...variants) => z.discriminatedUnion('type', variants)
const variant = (type, members = {}) => o({ type: z.literal(type), ...members })
const tree = (members) => {
  const self = o({
    ...members,
    get children() {
      return z.array(self)
    },
  })
  return self
}
const removed = 'The member was removed or renamed.'

describe('an output', () => {
  test.each([
    ['gain a member', o({ a: text }), o({ a: text, b: number })],
    ['gain a member deep in a list', z.array(o({ a: o({}) })), z.array(o({ a: o({ b: text }) }))],
    ['gain a member in a recursive shape', tree({ a: text }), tree({ a: text, b: text })],
    ['always have what was optional', o({ a: text.optional() }), o({ a: text })],
    ['stop being null', o({ a: z.enum(['x', 'y']).nullable() }), o({ a: z.enum(['x', 'y']) })],
    ['narrow a string to an enum', text, z.enum(['x'])],
    ['narrow a number to an integer', number, z.int()],
    ['reorder an enum', z.enum(['x', 'y']), z.enum(['y', 'x'])],
    ['spell an enum as a union', z.enum(['x', 'y']), z.union([z.literal('x'), z.literal('y')])],
    [
      'give one variant a member that another has',
      tagged(variant('a', { x: text }), variant('b')),
      tagged(variant('a', { x: text }), variant('b', { x: number })),
    ],
    [
      'gain a member in a union with no tag',
      z.union([o({ a: text }), o({ b: text })]),
      z.union([o({ a: text, c: text }), o({ b: text })]),
    ],
    [
      'gain a member in an intersection',
      o({ a: text }).and(o({ b: text })),
      o({ a: text }).and(o({ b: text, c: text })),
    ],
  ])('may %s', (_, before, after) => expect(output(before, after)).toEqual([]))

  test.each([
    ['lose a member', o({ a: text, b: text }), o({ a: text }), `/b: ${removed}`],
    ['lose an optional member', o({ a: text, b: text.optional() }), o({ a: text }), `/b: ${removed}`],
    ['rename a member', z.array(o({ a: text })), z.array(o({ b: text })), `/*/a: ${removed}`],
    ['lose a member of a recursive shape', tree({ a: text.optional() }), tree({}), `/a: ${removed}`],
    ['lose a member in a record', z.record(text, o({ a: text.optional() })), z.record(text, o({})), `/*/a: ${removed}`],
    ['lose a member named __proto__', JSON.parse('{"properties":{"__proto__":{}}}'), {}, `/__proto__: ${removed}`],
    ['lose an enum value', o({ a: z.enum(['x', 'y']) }), o({ a: z.enum(['x']) }), '/a: It is no longer ever "y".'],
    ['gain an enum value', o({ a: z.enum(['x']) }), o({ a: z.enum(['x', 'y']) }), '/a: It may now be "y".'],
    ['become nullable', o({ a: text }), o({ a: text.nullable() }), '/a: It may now be null.'],
    ['change a type', z.tuple([text, text]), z.tuple([text, z.int()]), '/1: It may now be an integer.'],
    ['drop a format', { type: 'string', format: 'date' }, text, ': It may now lack the format "date".'],
    [
      'make a member of a variant optional',
      tagged(variant('a', { x: text }), variant('b')),
      tagged(variant('a', { x: text.optional() }), variant('b')),
      '/x: It may now be absent.',
    ],
    [
      'make a member optional beside a variant that requires nothing',
      z.union([o({ id: text, name: text }), o({ error: text.optional() })]),
      z.union([o({ id: text, name: text.optional() }), o({ error: text.optional() })]),
      '/name: It may now be absent.',
    ],
    [
      'do the same one level down',
      z.union([o({ x: o({ id: text, name: text }) }), o({ x: o({}) })]),
      z.union([o({ x: o({ id: text, name: text.optional() }) }), o({ x: o({}) })]),
      '/x/name: It may now be absent.',
    ],
    [
      'lose from one variant a member that another keeps',
      z.union([o({ a: text, x: text.optional() }), o({ b: text, x: text.optional() })]),
      z.union([o({ a: text }), o({ b: text, x: text.optional() })]),
      `/x: ${removed}`,
    ],
    [
      'lose a variant',
      tagged(variant('a'), variant('b')),
      tagged(variant('a')),
      ': It is no longer ever an object whose "type" is "b".',
    ],
    [
      'gain a variant',
      tagged(variant('a'), variant('b')),
      tagged(variant('a'), variant('b'), variant('c')),
      ': It may now be an object whose "type" is "c".',
    ],
    [
      'change a type in an intersection of closed objects',
      { allOf: [json(o({ a: text }), 'output'), json(o({ b: text }), 'output')] },
      { allOf: [json(o({ a: text }), 'output'), json(o({ b: z.null() }), 'output')] },
      '/b: It may now be null.',
    ],
  ])('may not %s', (_, before, after, reason) => expect(output(before, after)).toEqual([reason]))

  test('may gain a value or a variant where its enum is open, and nowhere else', () => {
    const both = (status) => z.array(o({ a: status, b: status }))
    const [two, three] = [z.enum(['x', 'y']), z.enum(['x', 'y', 'z'])]
    expect(output(both(two), both(three), { openEnums: ['/*/a'] })).toEqual(['/*/b: It may now be "z".'])
    const [a, b, open] = [variant('a'), variant('b'), { openEnums: ['/type'] }]
    expect(output(tagged(a, b), tagged(a, b, variant('c', { x: text })), open)).toEqual([])
  })

  test('keeps the values and the type of an open enum', () => {
    const [two, open] = [z.enum(['x', 'y']), { openEnums: [''] }]
    expect(output(two, z.enum(['x', 'z']), open)).toEqual([': It is no longer ever "y".'])
    expect(output(two, two.nullable(), open)).toEqual([': It may now be null.'])
  })

  test('may change anything inside an opaque part, but not its place', () => {
    const [before, opaque] = [o({ doc: o({ a: text }) }), { opaque: ['/doc'] }]
    expect(output(before, o({ doc: z.array(number) }), opaque)).toEqual([])
    expect(output(before, o({ document: o({ a: text }) }), opaque)).toEqual([`/doc: ${removed}`])
    expect(output(before, number, { opaque: [''] })).toEqual([])
  })

  test('may not take back a promise by calling a published part opaque or open', () => {
    const before = o({ a: z.enum(['x']) })
    expect(output(before, before, {}, { opaque: ['/a'] })).toHaveLength(1)
    expect(output(before, before, {}, { openEnums: ['/a'] })).toHaveLength(1)
    expect(output(before, before.extend({ b: z.enum(['x']) }), {}, { openEnums: ['/b'] })).toEqual([])
  })
})

describe('an input', () => {
  const deep = (members) => ({ allOf: [json(o({ a: o(members) }), 'input'), json(o({ b: text }), 'input')] })

  test.each([
    ['let an enum take null', o({ a: z.enum(['x', 'y']) }), o({ a: z.enum(['x', 'y']).nullable() })],
    ['gain an optional member', o({ a: text }), o({ a: text, b: number.optional() })],
    ['gain an optional member in a recursive shape', tree({}), tree({ b: number.default(1) })],
    [
      'gain an optional member in an intersection',
      o({ a: text }).and(o({ b: text })),
      o({ a: text, b: text, c: text.optional() }),
    ],
    ['gain an enum value', z.enum(['x']), z.enum(['x', 'y'])],
    ['gain a variant', tagged(variant('a'), variant('b')), tagged(variant('a'), variant('b'), variant('c'))],
    ['give a required member a default', o({ a: text }), o({ a: text.default('x') })],
    ['loosen a bound', z.int().min(0).max(4), z.int().min(0).max(9)],
  ])('may %s', (_, before, after) => expect(input(before, after)).toEqual([]))

  test.each([
    ['gain a required member', o({}), o({ a: text }), '/a: It may no longer be absent.'],
    ['lose an optional member', o({ a: text.optional() }), o({}), '/a: It may no longer be present.'],
    ['lose an enum value', z.enum(['x', 'y']), z.enum(['x']), ': It may no longer be "y".'],
    ['tighten a bound', o({ a: text }), o({ a: text.max(5) }), '/a: It may no longer have more than 5 character(s).'],
    ['stop taking other members', z.looseObject({}), o({}), '/*: It may no longer be present.'],
    [
      'change a default',
      o({ a: number.default(2) }),
      o({ a: number.default(3) }),
      '/a: Its default was 2, and is now 3.',
    ],
    [
      'lose a default',
      o({ a: number.default(2) }),
      o({ a: number.optional() }),
      '/a: Its default was 2, and is now none.',
    ],
    [
      'lose a member deep in an intersection',
      deep({ x: text.optional(), y: text }),
      deep({ y: text }),
      `/a/x: ${removed}`,
    ],
  ])('may not %s', (_, before, after, reason) => expect(input(before, after)).toEqual([reason]))
})

test('a keyword that is not understood is never proved to be met', () => {
  expect(misfitsOf({ type: 'object' }, { unevaluatedProperties: false })).toHaveLength(1)
  expect(misfitsOf({ type: 'string' }, { $ref: 'other.json' })).toHaveLength(1)
  expect(misfitsOf({ type: 'string' }, { allOf: [{ $ref: '#' }] })).toHaveLength(1)
})

test('a comparison that would take too long fails', () => {
  const allOf = Array.from({ length: 40 }, (_, at) => ({ anyOf: [{ required: [`a${at}`] }, { required: [`b${at}`] }] }))
  expect(input({ allOf }, { allOf, type: 'object' })).toEqual([expect.stringContaining('too complex')])
})

test('one changed variant among 300 is found', () => {
  const union = (last) =>
    tagged(...Array.from({ length: 300 }, (_, at) => variant(`k${at}`, { x: at < 299 ? text : last })))
  expect(output(union(text), union(text.nullable()))).toEqual(['/x: It may now be null.'])
  expect(input(union(text), union(text.nullable()))).toEqual([])
})
