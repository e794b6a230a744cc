import { equal, type Json, member } from '../../json/value.ts'
import { inputBreaks, outputBreaks, type SchemaBreak } from './breaks.ts'
import type { Lock, LockedFormat, LockedVersion } from './lock.ts'
import { callBreaks, emitBreaks, type Usage } from './usage.ts'

/** A difference between the lock and the definitions. */
export interface Change {
  /** `input` is how a command is called, and `output` is which formats it emits. */
  subject: 'format' | 'input' | 'output' | 'code'
  /** A format's address, a command's name, or a refusal code. */
  address: string
  version?: number
  /** Into the data or the input. It is empty for the whole. */
  pointer: string
  message: string
  breaking: boolean
  /** What to do about a breaking change. */
  remedy?: string
}

type Place = Pick<Change, 'subject' | 'address' | 'version'>

const safe = (place: Place, message: string): Change => ({ ...place, pointer: '', message, breaking: false })
const whole = (message: string): SchemaBreak => ({ pointer: '', message })
const broken = (place: Place, found: SchemaBreak, remedy: string): Change => ({
  ...place,
  ...found,
  breaking: true,
  remedy,
})
const same = (a: unknown, b: unknown): boolean => equal(a as Json, b as Json)

/** Every difference between two locks, in the order of the file. */
export function changesBetween(before: Lock, after: Lock): Change[] {
  const codesOf = (lock: Lock): Record<string, true> => Object.fromEntries(lock.codes.map((code) => [code, true]))
  return [
    ...pairs(before.formats, after.formats).flatMap(([address, old, next]) => formatChanges(address, old, next)),
    ...pairs(before.inputs, after.inputs).flatMap(([address]) => commandChanges(address, before, after)),
    ...pairs(codesOf(before), codesOf(after)).flatMap(([address, old, next]) => codeChanges(address, old, next)),
  ]
}

function pairs<T>(before: Record<string, T>, after: Record<string, T>): [string, T | undefined, T | undefined][] {
  const names = new Set([...Object.keys(before), ...Object.keys(after)])
  return [...names].map((name) => [name, member(before, name), member(after, name)])
}

function formatChanges(address: string, old: LockedFormat | undefined, next: LockedFormat | undefined): Change[] {
  const newest = Math.max(0, ...Object.keys(old?.versions ?? {}).map(Number))
  const changes = pairs(old?.versions ?? {}, next?.versions ?? {}).flatMap(([version, before, after]) =>
    versionChanges({ subject: 'format', address, version: Number(version) }, newest, before, after),
  )
  if (!old || !next) return changes
  const place: Place = { subject: 'format', address }
  const settings = (['kind', 'alwaysJson'] as const).flatMap((setting) => {
    if (old[setting] === next[setting]) return []
    const [was, is] = [old, next].map((format) => JSON.stringify(format[setting] ?? false))
    const message = `Its ${setting} was ${was}, and is now ${is}.`
    if (newest === 0 || !old[setting]) return safe(place, message)
    return broken(place, whole(message), `Keep ${setting}: ${was}. It is the same for every version.`)
  })
  return [...settings, ...changes]
}

function versionChanges(place: Place, newest: number, before?: LockedVersion, after?: LockedVersion): Change[] {
  if (same(before, after)) return []
  if (!before) return [safe(place, 'It is new.')]
  if (place.version === 0) return [safe(place, `It ${after ? 'changed' : 'was dropped'}. Version 0 promises nothing.`)]
  if (!after) {
    if (before.deprecated !== undefined) return [safe(place, 'It was removed, after being deprecated.')]
    const remedy = `Serve it with alsoServes({ version: ${place.version}, ... }). To retire it, first release it marked deprecated and update the lock.`
    return [broken(place, whole('It is no longer served, and the lock does not show it as deprecated.'), remedy)]
  }
  const found = outputBreaks(before, after)
  if (before.lines && !after.lines) found.push(whole('It has lost its line encoding.'))
  const remedy =
    place.version === newest
      ? `Undo the change, or make it in version ${newest + 1} and keep this one with alsoServes({ version: ${newest}, ... }).`
      : 'Undo the change: an older version stays as it was published.'
  if (found.length > 0) return found.map((each) => broken(place, each, remedy))
  const deprecated = before.deprecated === undefined && after.deprecated !== undefined
  return [safe(place, deprecated ? 'It is now deprecated.' : 'It changed in a way that consumers can ignore.')]
}

function commandChanges(address: string, before: Lock, after: Lock): Change[] {
  const place: Place = { subject: 'input', address }
  const remedy = 'Keep taking what it took, or add a command with another name.'
  const [old, next] = [before, after].map((lock) => member(lock.inputs, address))
  if (!old) return [safe(place, 'It is new.')]
  if (!next) return [broken(place, whole('The command was removed or renamed.'), remedy)]

  const [was, is] = [before, after].map((lock) => member(lock.commands ?? {}, address))
  const found = [
    ...(same(old, next) ? [] : inputBreaks(old, next)),
    ...(was && is ? callBreaks(was, is) : []).map(whole),
  ]
  const changes = found.map((each) => broken(place, each, remedy))
  if (
    found.length === 0 &&
    !same([old, was?.positionals ?? [], was?.flags ?? []], [next, is?.positionals ?? [], is?.flags ?? []])
  ) {
    changes.push(safe(place, 'It changed, and still takes all that it took.'))
  }
  return was && is ? [...changes, ...outputChanges(address, was, is, before)] : changes
}

function outputChanges(address: string, was: Usage, is: Usage, before: Lock): Change[] {
  const place: Place = { subject: 'output', address }
  if (same(was.emits, is.emits)) return []
  const isPromised = (format: string): boolean =>
    Object.keys(member(before.formats, format)?.versions ?? {}).join() !== '0'
  const found = emitBreaks(was, is, isPromised)
  if (found.length === 0) return [safe(place, 'It changed, and still emits all that it promised.')]
  return found.map((each) => broken(place, whole(each), 'Keep emitting it, or add a command with another name.'))
}

function codeChanges(address: string, old?: true, next?: true): Change[] {
  const place: Place = { subject: 'code', address }
  if (!old) return [safe(place, 'It is new.')]
  return next ? [] : [broken(place, whole('The code was removed or renamed.'), 'Keep it: callers branch on it.')]
}
