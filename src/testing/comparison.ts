import { AssertionError } from 'node:assert'
import type { Model } from '../define/model.ts'
import { equal, type Json, type JsonObject, member } from '../json/value.ts'
import { type Change, refusalsOf } from '../protocol/answer.ts'
import type { Refusal } from '../protocol/refusal.ts'
import type { Rehearsal } from './rehearsal.ts'

/** A heading and one line for each difference. With no lines, all is as expected. */
export type Differences = [heading: string, ...lines: string[]]

type ChangesByList = Readonly<Record<string, Readonly<Record<string, object | null>> | undefined>>

/** Every test runner knows an `AssertionError`. */
export function raise([heading, ...lines]: Differences): void {
  if (lines.length === 0) return
  throw new AssertionError({ message: [heading, ...lines].join('\n  '), stackStartFn: raise })
}

export function compareSuccess(
  model: Model,
  { answer, changes, events, causes = [] }: Rehearsal,
  expected: { changes?: ChangesByList; events?: unknown; result?: unknown },
): Differences {
  if (!answer.ok) return ['The operation was refused:', ...refusalsOf(answer).map(refusalLine), ...causes]
  const last = answer.results.at(-1)
  return [
    'The operation did not do what was expected:',
    ...Object.keys(expected)
      .filter((key) => !['changes', 'events', 'result'].includes(key))
      .map((key) => `${key}: only changes, events and result can be expected`),
    ...(expected.changes ? compareChanges(model, changes, expected.changes) : []),
    ...(expected.events ? compareValue('events', events, expected.events) : []),
    ...('result' in expected ? compareValue('result', last?.ok && last.result, expected.result) : []),
  ]
}

export function compareRefusal(
  model: Model,
  { answer, changes, causes = [] }: Rehearsal,
  code: string,
  members: object,
): Differences {
  const refusals = refusalsOf(answer)
  const [first] = refusals
  if (!first) {
    const lines = changes.length > 0 ? changes.map((change) => changeLine(model, change)) : ['Nothing changed.']
    return [`Expected the refusal ${code}, but the operation was accepted:`, ...lines]
  }
  if (first.code !== code && first.code !== `${model.name}:${code}`) {
    return [`Expected the refusal ${code}, but got:`, ...refusals.map(refusalLine), ...causes]
  }
  return [
    `The refusal ${code} is not as expected:`,
    ...Object.entries(members).flatMap(([key, value]) => compareValue(key, first[key as keyof Refusal], value)),
  ]
}

function compareChanges(model: Model, changes: Change[], expected: ChangesByList): string[] {
  const made = changes.flatMap((change) => {
    const fields = member(member(expected, change.list) ?? {}, change.id)
    if (fields === undefined) return [`${changeLine(model, change)}, which was not expected`]
    if (fields && change.after) return compareFields(model, change, fields as JsonObject)
    if (!fields && !change.after) return []
    return [`${changeLine(model, change)}, but expected ${fields ? shown(fields) : 'a delete'}`]
  })
  const changed = new Set(changes.map(({ list, id }) => placeOf(list, id)))
  const missing = Object.entries(expected)
    .flatMap(([list, records = {}]) => Object.keys(records).map((id) => placeOf(list, id)))
    .filter((place) => !changed.has(place))
  return [...made, ...missing.map((place) => `${place}: expected a change, but there was none`)]
}

/** A field that is not named must stay as it was, unless the record is new. */
function compareFields(model: Model, change: Change, expected: JsonObject): string[] {
  const before: JsonObject = change.before ?? {}
  const after: JsonObject = change.after ?? {}
  const place = placeOf(change.list, change.id)
  const unnamed = change.before ? changedFields(model, change).filter((key) => !Object.hasOwn(expected, key)) : []
  return [
    ...Object.entries(expected).flatMap(([key, value]) => compareValue(`${place}, ${key}`, member(after, key), value)),
    ...unnamed.map(
      (key) =>
        `${place}, ${key}: went from ${shown(member(before, key))} to ${shown(member(after, key))}, which was not expected`,
    ),
  ]
}

function changedFields(model: Model, { list, before, after }: Change): string[] {
  const stamped = model.collections.get(list)?.stamped ?? []
  return Object.keys({ ...before, ...after }).filter(
    (key) => !stamped.includes(key) && !equal(member(before ?? {}, key), member(after ?? {}, key)),
  )
}

function compareValue(place: string, actual: unknown, expected: unknown): string[] {
  return equal(actual as Json, expected as Json) ? [] : [`${place}: expected ${shown(expected)}, got ${shown(actual)}`]
}

function changeLine(model: Model, change: Change): string {
  const { list, id, before, after } = change
  if (!after) return `${placeOf(list, id)}: deleted`
  const fields = changedFields(model, change).map((key) => `${key} ${shown(member(after, key))}`)
  return `${placeOf(list, id)}: ${before ? 'updated' : 'created'}${fields.length > 0 ? ` with ${fields.join(', ')}` : ''}`
}

function refusalLine({ code, pointer, message, data }: Refusal): string {
  return `${code}${pointer && ` at ${pointer}`}: ${message}${data ? ` ${shown(data)}` : ''}`
}

function placeOf(list: string, id: string): string {
  return `${list} ${shown(id)}`
}

function shown(value: unknown): string {
  return JSON.stringify(value) ?? 'nothing'
}
