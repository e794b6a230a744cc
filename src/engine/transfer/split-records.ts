import type { Code } from '../../protocol/codes.ts'
import { WaybillError } from '../../protocol/failure.ts'

export interface Place {
  line: number
  /** Which record of the file it is, from 1, where the line holds an earlier one too. */
  nth?: number
}

export interface RecordText extends Place {
  text: string
}

export function badLine(
  code: Code | (string & {}),
  { line, nth }: Place,
  message: string,
  detail: WaybillError['detail'] = {},
): WaybillError {
  return new WaybillError(code, `Line ${line}${nth ? `, record ${nth}` : ''}: ${message} Nothing was imported.`, {
    ...detail,
    metadata: { ...detail.metadata, line },
  })
}

/** Cuts JSON Lines, or one JSON array, into the texts of its objects. It holds one chunk and one record at a time. */
export async function* splitRecords(
  source: AsyncIterable<Uint8Array>,
  mostBytes: number,
): AsyncGenerator<RecordText[]> {
  const decoder = new TextDecoder('utf-8', { fatal: true })
  const splitter = new Splitter(mostBytes)
  const decode = (chunk?: Uint8Array): string => {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined })
    } catch {
      throw new WaybillError(
        'json-invalid',
        'The file is not UTF-8 text. If it is UTF-16 or Latin-1, save it as UTF-8. Nothing was imported.',
      )
    }
  }
  for await (const chunk of source) yield splitter.take(decode(chunk))
  yield splitter.take(decode())
  splitter.end()
}

/** What may come next outside a record, and where each character leads. */
const grammar = {
  start: { '{': 'lines', '[': 'first' },
  lines: { '{': 'lines' },
  first: { '{': 'element', ']': 'closed' },
  element: { ',': 'next', ']': 'closed' },
  next: { '{': 'element' },
  closed: {},
} as const

const inString = /["\\\n]/g
const inRecord = /["{}[\]\n]/g
const between = /[^ \t\r]/g

class Splitter {
  private readonly mostBytes: number
  private place: keyof typeof grammar = 'start'
  private line = 1
  private depth = 0
  private count = 0
  private quoted = false
  /** Where in the next chunk to go on: 1 after a backslash at the end of the last. */
  private skip = 0
  private open: RecordText = { text: '', line: 1 }

  constructor(mostBytes: number) {
    this.mostBytes = mostBytes
  }

  take(text: string): RecordText[] {
    const records: RecordText[] = []
    let [at, start] = [this.skip, 0]
    for (;;) {
      const pattern = this.quoted ? inString : this.depth > 0 ? inRecord : between
      pattern.lastIndex = at
      if (!pattern.test(text)) break
      at = pattern.lastIndex
      const char = text[at - 1] as string
      if (char === '\n' && this.quoted) throw badLine('json-invalid', { line: this.line }, 'A string is not closed.')
      if (char === '\n') this.line++
      else if (this.depth === 0) {
        this.step(char)
        start = at - 1
      } else if (char === '\\') at++
      else if (char === '"') this.quoted = !this.quoted
      else if (char === '{' || char === '[') this.depth++
      else if (--this.depth === 0) records.push(this.grow(text.slice(start, at)))
    }
    this.skip = Math.max(0, at - text.length)
    if (this.depth > 0) this.grow(text.slice(start))
    return records
  }

  private step(char: string): void {
    const next = (grammar[this.place] as Record<string, keyof typeof grammar>)[char]
    if (!next) {
      const advice =
        char === '\0'
          ? 'If the file is UTF-16, save it as UTF-8.'
          : 'Give one JSON object a line, or one JSON array of objects.'
      throw badLine(
        'json-invalid',
        { line: this.line },
        `${JSON.stringify(char.toWellFormed())} was not expected. ${advice}`,
      )
    }
    this.place = next
    if (char !== '{') return
    this.depth = 1
    const nth = ++this.count > 1 && this.open.line === this.line ? this.count : undefined
    this.open = { text: '', line: this.line, nth }
  }

  private grow(more: string): RecordText {
    this.open.text += more
    if (this.open.text.length <= this.mostBytes) return this.open
    throw badLine('too-large', this.open, `The record is not closed, or is larger than ${this.mostBytes} bytes.`)
  }

  end(): void {
    if (this.depth > 0) throw badLine('json-invalid', this.open, 'The record is not closed.')
    if (!['start', 'lines', 'closed'].includes(this.place))
      throw badLine('json-invalid', { line: this.line }, 'The array is not closed.')
  }
}
