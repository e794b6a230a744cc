import type { Path } from '../../json/pointer.ts'
import { equal, isObject, type Json, type JsonObject, member } from '../../json/value.ts'

/** A side is `undefined` where the field is absent, which is not the same as `null`. */
export interface FieldChange {
  path: Path
  before: Json | undefined
  after: Json | undefined
}

/** The fields that differ. It goes into objects that are on both sides; anything else changes as a whole. */
export function fieldChanges(before: JsonObject, after: JsonObject, within: Path = []): FieldChange[] {
  return [...new Set([...Object.keys(after), ...Object.keys(before)])].flatMap((key) => {
    const change = { path: [...within, key], before: member(before, key), after: member(after, key) }
    if (isObject(change.before) && isObject(change.after)) return fieldChanges(change.before, change.after, change.path)
    return equal(change.before, change.after) ? [] : [change]
  })
}

/** Splits a text into the words that it shares with another at its start, those that differ, and those at its end. */
export function differingPart(text: string, other: string): [start: string, differing: string, end: string] {
  const most = Math.min(text.length, other.length)
  let start = 0
  while (start < most && text[start] === other[start]) start++
  while (start > 0 && inWord(text, start - 1) && (inWord(text, start) || inWord(other, start))) start--
  let end = 0
  while (end < most - start && text.at(-1 - end) === other.at(-1 - end)) end++
  const splitsWord = (whole: string): boolean => inWord(whole, whole.length - end - 1)
  while (end > 0 && inWord(text, text.length - end) && (splitsWord(text) || splitsWord(other))) end--
  return [text.slice(0, start), text.slice(start, text.length - end), text.slice(text.length - end)]
}

/** All that is beyond ASCII counts, so that no surrogate pair or accent is ever cut. */
function inWord(text: string, at: number): boolean {
  return /[\w\u0080-\uffff]/.test(text[at] ?? '')
}
