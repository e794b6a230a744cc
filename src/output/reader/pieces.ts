import type { JsonObject } from '../../json/value.ts'
import { type Source, textOf } from './source.ts'

/** A JSON object, or else text that is not one. */
export interface Piece {
  /** Where it starts, counted from 1. */
  line: number
  text: string
  value?: JsonObject
}

export class TooLarge extends Error {}

export const defaultMaxLength = 64 * 1024 * 1024

/** The lines of a source, a batch for each chunk. Throws `TooLarge` rather than hold a line past the limit. */
async function* linesOf(source: Source, maxLength: number): AsyncGenerator<string[]> {
  let rest = ''
  for await (const text of textOf(source)) {
    const lines = text.split('\n')
    lines[0] = rest + lines[0]
    if (lines.some((line) => line.length > maxLength)) throw new TooLarge()
    rest = lines.pop() as string
    yield lines
  }
  if (rest) yield [rest]
}

/**
 * Splits output into JSON objects, compact or pretty, and the lines between them. An object starts a line.
 * A pretty array stays in one piece, so that its elements are not taken for records.
 * It holds one object at a time, and throws `TooLarge` past `maxLength` characters.
 */
export async function* piecesOf(source: Source, maxLength: number): AsyncGenerator<Piece[]> {
  const splitter = new Splitter(maxLength)
  for await (const lines of linesOf(source, maxLength)) yield lines.flatMap((line) => splitter.take(line))
  yield splitter.flush()
}

class Splitter {
  readonly #maxLength: number
  #line = 0
  /** The object that is under way. */
  #open?: { line: number; text: string; depth: number; last: string }

  constructor(maxLength: number) {
    this.#maxLength = maxLength
  }

  take(line: string): Piece[] {
    this.#line++
    const text = line.trim()
    if (!text) return []
    // A line that only looked like the start of an object must not swallow the real one after it.
    const abandoned = this.#open && line.startsWith('{') && !':,['.includes(this.#open.last) ? this.flush() : []
    if (!this.#open) {
      const piece = pieceOf(this.#line, text)
      if (piece.value !== undefined || !/^(\{\s*("|$)|\[$)/.test(text)) return [...abandoned, piece]
      this.#open = { line: this.#line, text, depth: depthOf(text), last: '' }
    } else {
      this.#open.text += `\n${text}`
      this.#open.depth += depthOf(text)
      if (this.#open.text.length > this.#maxLength) throw new TooLarge()
    }
    this.#open.last = text.slice(-1)
    return this.#open.depth > 0 ? abandoned : [...abandoned, ...this.flush()]
  }

  flush(): Piece[] {
    const open = this.#open
    this.#open = undefined
    return open ? [pieceOf(open.line, open.text)] : []
  }
}

function pieceOf(line: number, text: string): Piece {
  if (!text.startsWith('{') || !text.endsWith('}')) return { line, text }
  try {
    return { line, text, value: JSON.parse(text) }
  } catch {
    return { line, text }
  }
}

/** How many brackets a line leaves open. JSON strings hold no line break, so each line can be read alone. */
function depthOf(line: string): number {
  let [depth, inString] = [0, false]
  for (let at = 0; at < line.length; at++) {
    const char = line[at]
    if (char === '"') inString = !inString
    else if (inString) at += char === '\\' ? 1 : 0
    else if (char === '{' || char === '[') depth++
    else if (char === '}' || char === ']') depth--
  }
  return depth
}
