import { toPointer } from './pointer.ts'
import type { Json } from './value.ts'

/** Why a text or value cannot be kept exactly as it was sent. */
export interface JsonFlaw {
  code: 'json-invalid' | 'too-large'
  pointer: string
  message: string
}

export type Parsed = { value: Json; flaw?: undefined } | { flaw: JsonFlaw }

export const defaultDepth = 64

const utf8 = new TextDecoder('utf-8', { fatal: true })

/** Parses JSON that can be kept as sent: no duplicate key, unsafe integer, overflow or lone surrogate. */
export function parseJson(source: string | Uint8Array, depth: number = defaultDepth): Parsed {
  let text: string
  try {
    text = typeof source === 'string' ? source : utf8.decode(source)
  } catch {
    return { flaw: invalid([], 'The input is not UTF-8 text. If it is UTF-16 or Latin-1, save it as UTF-8.') }
  }
  const flaw = flawInText(text, depth)
  if (flaw?.code === 'too-large') return { flaw }
  let value: Json
  try {
    value = JSON.parse(text)
  } catch (error) {
    return { flaw: invalid([], `The input is not JSON: ${(error as Error).message.toWellFormed()}.`) }
  }
  const found = flaw ?? flawInValue(value, depth)
  return found ? { flaw: found } : { value }
}

/** The same checks on a value that is already in memory. A member that is `undefined` counts as absent. */
export function flawInValue(value: unknown, depth: number = defaultDepth): JsonFlaw | undefined {
  const path: (string | number)[] = []
  const visit = (item: unknown): JsonFlaw | undefined => {
    if (typeof item === 'string') return item.isWellFormed() ? undefined : invalid(path, loneSurrogate)
    if (typeof item === 'number') return isKeepable(item) ? undefined : invalid(path, numberTooLarge)
    if (typeof item === 'boolean' || item === null) return undefined
    if (!isContainer(item)) return invalid(path, 'Only null, booleans, numbers, strings, arrays and objects are JSON.')
    if (path.length >= depth) return tooDeep(depth)
    const keys = Array.isArray(item) ? undefined : Object.keys(item)
    for (let at = 0; at < (keys ?? (item as unknown[])).length; at++) {
      const key = keys?.[at] ?? at
      const child = (item as Record<string | number, unknown>)[key]
      if (typeof key === 'string' && child === undefined) continue
      if (typeof key === 'string' && !key.isWellFormed()) return invalid(path, loneSurrogate)
      path.push(key)
      const flaw = visit(child)
      if (flaw) return flaw
      path.pop()
    }
    return undefined
  }
  return visit(value)
}

const loneSurrogate = 'A string holds half of a surrogate pair, which is not a character.'
const numberTooLarge = 'This number cannot be kept exactly. Send an integer beyond 2^53 as a string.'

/** From 1e21 on a number is written with an exponent, so it makes no claim to be an exact integer. */
function isKeepable(number: number): boolean {
  const size = Math.abs(number)
  return size <= Number.MAX_SAFE_INTEGER || (size >= 1e21 && size < Number.POSITIVE_INFINITY)
}

function isContainer(value: unknown): value is object {
  if (typeof value !== 'object' || value === null) return false
  const prototype = Object.getPrototypeOf(value)
  return Array.isArray(value) || prototype === null || Object.getPrototypeOf(prototype) === null
}

const [quote, comma, colon, backslash] = [34, 44, 58, 92]
const [openArray, closeArray, openObject, closeObject] = [91, 93, 123, 125]
const longInteger = /(?<![\d.])\d{22,}(?![\d.eE])/y

/** Finds what `JSON.parse` would silently lose. It ends on any text, but means something only on valid JSON. */
function flawInText(text: string, depth: number): JsonFlaw | undefined {
  const path: (string | number)[] = []
  const seen: Set<string>[] = []
  let flaw: JsonFlaw | undefined
  let [start, end] = [0, 0]
  for (let at = 0; at < text.length; at++) {
    const char = text.charCodeAt(at)
    if (char === quote) {
      start = at
      at = end = endOfString(text, at)
    } else if (char === colon) {
      const key = keyOf(text.slice(start, end + 1))
      start = end
      if (path.length > 0) path[path.length - 1] = key
      const keys = seen.at(-1)
      if (keys?.has(key)) flaw ??= invalid(path, `The key ${JSON.stringify(key)} is given twice.`)
      keys?.add(key)
    } else if (char === comma) {
      const step = path.at(-1)
      if (typeof step === 'number') path[path.length - 1] = step + 1
    } else if (char === openObject || char === openArray) {
      if (char === openObject) seen.push(new Set())
      if (path.push(char === openArray ? 0 : '') > depth) return tooDeep(depth)
    } else if (char === closeObject || char === closeArray) {
      if (char === closeObject) seen.pop()
      path.pop()
    } else if (isDigit(char) && isDigit(text.charCodeAt(at + 21))) {
      longInteger.lastIndex = at
      if (longInteger.test(text)) flaw ??= invalid(path, numberTooLarge)
    }
  }
  return flaw
}

function isDigit(char: number): boolean {
  return char >= 48 && char <= 57
}

function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end !== -1; end = text.indexOf('"', end + 1)) {
    let slashes = 0
    while (text.charCodeAt(end - 1 - slashes) === backslash) slashes++
    if (slashes % 2 === 0) return end
  }
  return text.length
}

function keyOf(literal: string): string {
  if (!literal.includes('\\')) return literal.slice(1, -1)
  try {
    return JSON.parse(literal)
  } catch {
    return literal
  }
}

function invalid(path: (string | number)[], message: string): JsonFlaw {
  return { code: 'json-invalid', pointer: toPointer(path).toWellFormed(), message }
}

function tooDeep(depth: number): JsonFlaw {
  return { code: 'too-large', pointer: '', message: `The input is nested more than ${depth} levels deep.` }
}
