import { expect, test } from 'vitest'
import { defineFormat } from 'waybill/output'
import * as z from 'zod'
import { changesBetween } from '../../src/output/compat/changes.ts'
import { lockOf, lockText, parseLock } from '../../src/output/compat/lock.ts'
import { jsonSchemaOf } from '../../src/protocol/schema.ts'

const schema = z.object({ title: z.string(), state: z.enum(['open']) })
const other = z.object({ heading: z.string() })
const format = (version, more = {}) => defineFormat({ address: 'note.summary', version, schema, ...more })
const second = (older = {}) =>
  format(2, { schema: other }).alsoServes({ version: 1, schema, from: () => ({}), ...older })
const contract = (formats, more = {}) => ({ name: 'notes', formats: [formats].flat(), inputs: {}, codes: [], ...more })

function breaks(before, after) {
  const lock = parseLock(Buffer.from(lockText(lockOf(before))), 'lock')
  const changes = changesBetween(lock, lockOf(after, lock))
  expect(changes).not.toEqual([])
  return changes.filter((each) => each.breaking).map((each) => `${each.address} ${each.message}`)
}

test.each([
  ['a new format', [], format(1)],
  ['any change at version 0', format(0), format(0, { schema: other, kind: 'other' })],
  ['dropping version 0', format(0), format(1, { schema: other })],
  ['a new version beside the old', format(1), second()],
  ['a new version beside an old one with an open enum', format(1, { openEnums: ['/state'] }), second()],
  ['a deprecation', second(), second({ deprecated: 'Soon.' })],
  ['removing a version that is locked as deprecated', second({ deprecated: '' }), format(2, { schema: other })],
  ['a new line encoding', format(1), format(1, { lines: () => [] })],
])('%s is safe', (_, before, after) => expect(breaks(contract(before), contract(after))).toEqual([]))

test.each([
  ['a new version in place of the old', format(1), format(2), 'no longer served'],
  ['removing a format', format(1), [], 'no longer served'],
  ['going back to version 0', format(1), format(0), 'no longer served'],
  ['changing an older version', second(), second({ schema: schema.omit({ state: true }) }), 'removed'],
  ['another kind', format(1), format(1, { kind: 'note' }), 'kind was "note_summary"'],
  ['a lost line encoding', format(1, { lines: () => [] }), second(), 'line encoding'],
  ['text in place of JSON', format(1, { alwaysJson: true }), format(1), 'alwaysJson was true'],
])('%s is breaking', (_, before, after, words) => {
  expect(breaks(contract(before), contract(after))).toEqual([expect.stringContaining(words)])
})

test('a renamed command or code is breaking, whatever its name', () => {
  const named = (name) => contract([], { inputs: Object.fromEntries([[name, {}]]), codes: [name] })
  expect(breaks(named('__proto__'), named('constructor'))).toEqual([
    '__proto__ The command was removed or renamed.',
    '__proto__ The code was removed or renamed.',
  ])
})

test('the lock does not depend on order or prose, and keeps members and defaults that look like prose', () => {
  const [title, description] = [z.string(), z.object({ title: z.string() }).default({ title: 'a' })]
  const text = (schema, codes) => lockText(lockOf(contract(format(1, { schema }), { codes })))
  const lock = text(z.object({ title, description }), ['a', 'b'])
  expect(text(z.object({ description, title: title.describe('Words.') }), ['b', 'a'])).toBe(lock)
  const { properties } = JSON.parse(lock).formats['note.summary'].versions[1].schema
  expect(properties).toMatchObject({ title: { type: 'string' }, description: { default: { title: 'a' } } })
})

test('each of 300 changed commands is reported', () => {
  const many = (level) => {
    const input = (at) => jsonSchemaOf(z.object({ [`member${at}`]: schema.optional(), level }), 'input')
    return contract([], { inputs: Object.fromEntries(Array.from({ length: 300 }, (_, at) => [`c${at}`, input(at)])) })
  }
  expect(breaks(many(z.enum(['a', 'b'])), many(z.enum(['a'])))).toHaveLength(300)
})
