import { isArrayIndex, parsePointer, valueAt } from './pointer.ts'
import { copy, equal, isObject, type Json, type JsonObject, setMember } from './value.ts'

export type PatchStep =
  | { op: 'add' | 'replace' | 'test'; path: string; value: Json }
  | { op: 'move' | 'copy'; from: string; path: string }
  | { op: 'remove'; path: string }

/**
 * Applies an RFC 6902 patch to a copy of the document, and throws if a step cannot be applied.
 * The published libraries either refuse `__proto__` or write through it; here it is a member like any other.
 */
export function applyPatch(document: Json, patch: readonly PatchStep[]): Json {
  const holder: JsonObject = { root: copy(document) }
  for (const step of patch) applyStep(holder, step)
  return holder.root ?? null
}

function applyStep(holder: JsonObject, step: PatchStep): void {
  const path = pathOf(step.path)
  if (step.op === 'remove') remove(holder, path)
  else if (step.op === 'move') add(holder, path, remove(holder, pathOf(step.from)))
  else if (step.op === 'copy') add(holder, path, copy(existing(holder, pathOf(step.from))))
  else if (!('value' in step)) throw new Error('A patch step needs a known "op", and this one a "value".')
  else if (step.op === 'add') add(holder, path, copy(step.value))
  else if (step.op === 'replace') replace(holder, path, copy(step.value))
  else if (step.op !== 'test') throw new Error('A patch step needs a known "op".')
  else if (!equal(existing(holder, path), step.value)) throw new Error(`The test of "${step.path}" failed.`)
}

function pathOf(pointer: unknown): string[] {
  const path = typeof pointer === 'string' ? parsePointer(pointer) : undefined
  if (!path) throw new Error(`${JSON.stringify(pointer)} is not a JSON pointer.`)
  return ['root', ...path]
}

function existing(holder: JsonObject, path: string[]): Json {
  const value = valueAt(holder, path)
  if (value === undefined) throw new Error(`There is nothing at "/${path.slice(1).join('/')}".`)
  return value
}

function add(holder: JsonObject, path: string[], value: Json): void {
  const parent = existing(holder, path.slice(0, -1))
  const key = path.at(-1) as string
  if (isObject(parent)) setMember(parent, key, value)
  else if (Array.isArray(parent) && key === '-') parent.push(value)
  else if (Array.isArray(parent) && isArrayIndex(key) && +key <= parent.length) parent.splice(+key, 0, value)
  else throw new Error(`Nothing can be added at "/${path.slice(1).join('/')}".`)
}

function replace(holder: JsonObject, path: string[], value: Json): void {
  existing(holder, path)
  setMember(existing(holder, path.slice(0, -1)) as JsonObject, path.at(-1) as string, value)
}

function remove(holder: JsonObject, path: string[]): Json {
  const value = existing(holder, path)
  const parent = existing(holder, path.slice(0, -1))
  const key = path.at(-1) as string
  if (Array.isArray(parent)) parent.splice(+key, 1)
  else delete (parent as JsonObject)[key]
  return value
}
