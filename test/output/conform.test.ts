import { Ajv2020 } from 'ajv/dist/2020.js'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { defineCli, defineCliCommand, defineFormat } from 'waybill/output'
import * as z from 'zod'
import { conformerFor } from '../../src/output/conform.ts'
import { runInProcess } from './in-process.ts'

const conform = (schema: z.ZodType, more = {}) => conformerFor(defineFormat({ address: 'a.b', schema, ...more }))
const user = z.object({ name: z.string(), nick: z.string().optional() })

test('data that fits is not copied', () => {
  const data = [{ nick: undefined, name: 'a' }]
  expect(conform(z.array(user))(data)).toBe(data)
})

test('members that the schema does not declare are dropped at every depth, and the original is left alone', () => {
  const tree = z.object({
    owner: user,
    get children() {
      return z.array(tree)
    },
  })
  const owner = JSON.parse('{"name":"a","password":"x","__proto__":"y"}')
  const fitted = conform(tree)({ owner, children: [{ owner, children: [], extra: 1 }] })
  expect(JSON.stringify(fitted)).toBe('{"owner":{"name":"a"},"children":[{"owner":{"name":"a"},"children":[]}]}')
  expect(owner.password).toBe('x')
})

test("an instance's toJSON cannot add members", () => {
  class User {
    name = 'a'
    toJSON() {
      return { name: 'a', password: 'x' }
    }
  }
  expect(JSON.stringify(conform(user)(new User()))).toBe('{"name":"a"}')
})

test('a union keeps the members of the alternative that drops least', () => {
  const schema = z.union([z.object({ a: z.int() }), z.object({ a: z.int(), b: z.int() })])
  expect(conform(schema)({ a: 1, b: 2, c: 3 })).toEqual({ a: 1, b: 2 })
})

test.each([
  ['NaN', z.number(), Number.NaN],
  ['a Date', z.iso.datetime(), new Date()],
  ['a hole', z.array(z.unknown()), [undefined]],
  ['nothing', z.unknown(), undefined],
  ['a missing member', user, { name: undefined }],
  ['a value outside an enum', z.enum(['a']), 'b'],
  ['a bound', z.number().positive(), 0],
])('%s that breaks the schema is a fault', (_, schema, data) => {
  expect(() => conform(schema)(data)).toThrow('does not fit version 0 of a.b')
})

test('an opaque part goes out untouched, and an open enum may hold a new value', () => {
  const schema = z.array(z.object({ role: z.enum(['a']), document: z.object({ version: z.int() }) }))
  const fit = conform(schema, { opaque: ['/*/document'], openEnums: ['/*/role'] })
  const data = [{ role: 'b', document: { version: 2, more: true } }]
  expect(fit(data)).toBe(data)
  expect(() => fit([{ role: 1, document: {} }])).toThrow('does not fit')
})

test('an open tag does not let one variant carry the members of another', () => {
  const schema = z.union([z.object({ type: z.literal('a') }), z.object({ type: z.literal('b'), secret: z.string() })])
  expect(conform(schema, { openEnums: ['/type'] })({ type: 'a', secret: 'x' })).toEqual({ type: 'a' })
})

test.each([
  [z.string().regex(/^[\w-.]+$/), 'a-b', 'a b'],
  [z.string().regex(/^\p{L}+$/u), '東京', '12'],
  [z.string().regex(/^[a-z]+$/i), 'ABC', '12'],
  [z.string().min(2), 'ab', 'a'],
])('a string is held to the rules that its schema library holds it to (%#)', (schema, good, bad) => {
  expect(conform(schema)(good)).toBe(good)
  expect(() => conform(schema)(bad)).toThrow('does not fit')
})

test('whatever goes out is valid for the published schema, and whatever is valid goes out unchanged', () => {
  const schema = z.object({
    a: z.union([z.int().min(0), z.string().min(1), z.object({ b: z.boolean().nullable() })]).optional(),
    b: z.union([z.tuple([z.string(), z.number()]), z.record(z.string(), z.array(z.literal('a')).max(1))]).optional(),
  })
  const [fit, isValid] = [conform(schema), new Ajv2020({ strict: false }).compile(z.toJSONSchema(schema))]
  const leaf = fc.constantFrom(null, true, -1, 1, 0.5, '', 'a')
  const objectOf = (value: fc.Arbitrary<unknown>) =>
    fc.dictionary(fc.constantFrom('a', 'b', 'c'), value, { maxKeys: 2 })
  const nested = (value: fc.Arbitrary<unknown>) => fc.oneof(leaf, fc.array(value, { maxLength: 3 }), objectOf(value))
  fc.assert(
    fc.property(objectOf(nested(nested(leaf))), (data) => {
      if (isValid(data)) return fit(data) === data
      try {
        return isValid(fit(data))
      } catch (fault) {
        return String(fault).includes('does not fit')
      }
    }),
    { numRuns: 3000 },
  )
})

test('nothing leaks from a result, a stream or a step down', async () => {
  const format = defineFormat({ address: 'user.summary', version: 2, schema: user }).alsoServes({
    version: 1,
    schema: z.object({ name: z.string() }),
    from: (newer) => newer,
  })
  const row = { name: 'a', nick: 'b', password: 'x' }
  const common = { description: '', formats: [format] }
  const commands = [
    defineCliCommand({ ...common, name: 'one', run: ({ result }) => result(format, row) }),
    defineCliCommand({ ...common, name: 'all', streams: [format], run: ({ stream }) => stream(format, [row]) }),
  ]
  const cli = defineCli({ name: 'users', version: '1.0.0', commands })
  for (const name of ['one', 'all']) {
    const data = async (...pin: string[]) =>
      JSON.parse((await runInProcess(cli, [name, '-F', 'json', ...pin])).stdout).data
    expect([await data(), await data('--format-version=1')]).toEqual([{ name: 'a', nick: 'b' }, { name: 'a' }])
    expect((await runInProcess(cli, [name])).stdout).not.toContain('password')
  }
})
