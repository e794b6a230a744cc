import fc from 'fast-check'
import { expect, test } from 'vitest'
import { activityOf } from '../../src/surfaces/review/activity.ts'
import { differingPart, fieldChanges } from '../../src/surfaces/review/field-changes.ts'
import { jsonText } from '../../src/surfaces/review/views/changes.ts'

test('a diff goes into objects, and tells null, absent and types apart', () => {
  const before = JSON.parse('{"same":[1],"n":3,"at":{"x":1,"y":2},"gone":null}')
  const after = JSON.parse('{"same":[1],"n":"3","at":{"y":2,"x":5},"__proto__":{}}')
  expect(fieldChanges(before, after)).toEqual([
    { path: ['n'], before: 3, after: '3' },
    { path: ['at', 'x'], before: 1, after: 5 },
    { path: ['__proto__'], before: undefined, after: {} },
    { path: ['gone'], before: null, after: undefined },
  ])
})

test('whole words are marked', () => {
  expect(differingPart('pay 100 now', 'pay 1000 now')).toEqual(['pay ', '100', ' now'])
})

test('the marked part holds all that differs, and cuts no character', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', ' ', ',', '😀', '😁'), maxLength: 8 })
  fc.assert(
    fc.property(text, text, (a, b) => {
      const [ofA, ofB] = [differingPart(a, b), differingPart(b, a)]
      expect(ofA.join('')).toBe(a)
      expect([ofA[0], ofA[2]]).toEqual([ofB[0], ofB[2]])
      expect(ofA.every((part) => part.isWellFormed())).toBe(true)
    }),
    { numRuns: 2000 },
  )
})

test('JSON is laid out without changing it', () => {
  fc.assert(
    fc.property(
      fc.json(),
      (json) => JSON.stringify(JSON.parse(jsonText(JSON.parse(json)))) === JSON.stringify(JSON.parse(json)),
    ),
  )
})

test('the chart counts every commit once, over any span', () => {
  const spans = fc.constantFrom(1, 470, 2820, 86_400, 4e9)
  const times = spans.chain((max) => fc.array(fc.double({ min: 0, max, noNaN: true }), { minLength: 1 }))
  fc.assert(
    fc.property(times, (seconds) => {
      const { bars } = activityOf(seconds.map((each) => ({ time: new Date(7000 + each * 1000).toISOString() })))
      expect(bars.reduce((sum, { people }) => sum + people, 0)).toBe(seconds.length)
      expect(bars.at(-1)?.people).toBeGreaterThan(0)
    }),
  )
})
