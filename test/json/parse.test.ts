import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { canonical } from '../../src/json/canonical.ts'
import { decodeString } from '../../src/json/decode.ts'
import { mergePatch } from '../../src/json/merge-patch.ts'
import { flawInValue, parseJson } from '../../src/json/parse.ts'
import { applyPatch } from '../../src/json/patch.ts'
import { parsePointer, toPointer } from '../../src/json/pointer.ts'

describe('JSON that cannot be kept as sent', () => {
  test.each([
    ['{"a":1,"a":2}', '/a'],
    ['{"a":[0,{"b":1,"\\u0062":2}]}', '/a/1/b'],
    ['{"n":9007199254740993}', '/n'],
    ['[1,-123456789012345678901234567890]', '/1'],
    ['{"n":1e999}', '/n'],
    ['{"s":"\\ud800"}', '/s'],
    ['{"\\udc00":1}', ''],
    ['{"a":', ''],
    ['', ''],
  ])('%s is json-invalid at "%s"', (text, pointer) => {
    expect(parseJson(text).flaw).toMatchObject({ code: 'json-invalid', pointer })
  })

  test.each([
    '{"a":{"a":1},"b":{"a":1}}',
    '[9007199254740991,1e300,0.1234567890123456789012345]',
    '{"a\\\\":"\\":","a":"{"}',
  ])('%s is kept', (text) => expect(parseJson(text)).toEqual({ value: JSON.parse(text) }))

  test('a byte-order mark changes nothing, and UTF-16 is named', () => {
    expect(parseJson(Buffer.from('\uFEFF{"a":1}\r\n'))).toEqual({ value: { a: 1 } })
    expect(parseJson(Buffer.from('\uFEFF{"a":1}', 'utf16le')).flaw?.message).toContain('UTF-16')
  })

  test('64 levels are taken, and 65 or a million are too-large', () => {
    const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth)
    expect(parseJson(nested(64)).flaw).toBeUndefined()
    for (const depth of [65, 1_000_000]) expect(parseJson(nested(depth)).flaw?.code).toBe('too-large')
    const cycle: unknown[] = []
    cycle.push(cycle)
    expect(flawInValue(cycle)?.code).toBe('too-large')
  })

  test.each([[new Date()], [Number.NaN], [1n], [[undefined]], [new Map()]])('%s in memory is json-invalid', (value) => {
    expect(flawInValue({ value })?.code).toBe('json-invalid')
  })

  test('a text passes exactly when its value does, and any text ends in a value or a flaw', () => {
    fc.assert(
      fc.property(
        fc.jsonValue({ stringUnit: 'binary' }),
        fc.nat(),
        fc.string({ unit: fc.constantFrom(...'{}[]":,\\1 ') }),
        (value, at, noise) => {
          const text = JSON.stringify(value)
          expect(parseJson(text).flaw?.code).toBe(flawInValue(value)?.code)
          const parsed = parseJson(text.slice(0, at % (text.length + 1)) + noise + text.slice(at % (text.length + 1)))
          expect(parsed.flaw?.code ?? flawInValue('value' in parsed && parsed.value)).toBe(
            parsed.flaw && 'json-invalid',
          )
        },
      ),
      { numRuns: 500 },
    )
  })
})

test('__proto__, constructor and toJSON are ordinary names', () => {
  const odd = JSON.parse('{"toJSON":1,"constructor":{"a":1},"__proto__":{"b":2},"z":3}')
  expect(JSON.stringify(mergePatch({}, odd))).toBe(JSON.stringify(odd))
  expect(JSON.stringify(applyPatch({}, [{ op: 'add', path: '/__proto__', value: { b: 2 } }]))).toBe(
    '{"__proto__":{"b":2}}',
  )
  expect(() => applyPatch({}, [{ op: 'add', path: '/__proto__/b', value: 2 }])).toThrow('nothing at')
  expect(canonical(odd)).toBe('{"__proto__":{"b":2},"constructor":{"a":1},"toJSON":1,"z":3}')
  expect({}).not.toHaveProperty('b')
})

test('a pointer gives back the path that it was made from', () => {
  const step = fc.string({ unit: fc.constantFrom('~', '/', '0', '1', 'a') })
  fc.assert(fc.property(fc.array(step), (path) => void expect(parsePointer(toPointer(path))).toEqual(path)))
})

test.each([
  ['false', { type: 'boolean' }, false],
  ['', { type: 'number' }, ''],
  ['yes', { type: 'boolean' }, 'yes'],
  ['-5', { type: 'number' }, -5],
  ['3', { type: ['string', 'number'] }, '3'],
  ['null', { type: ['object', 'null'] }, 'null'],
  ['{"a":1}', { type: 'object' }, { a: 1 }],
])('the string %j under %j stands for %j', (text, schema, value) => {
  expect(decodeString(text, [schema], schema)).toEqual(value)
})
