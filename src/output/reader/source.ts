import { StringDecoder } from 'node:string_decoder'

/** Output that is whole already, or that is still arriving, such as `process.stdin` or a response's body. */
export type Source = string | Uint8Array | AsyncIterable<string | Uint8Array>

/** The text of a source, piece by piece. A character that is split between chunks arrives whole. */
export async function* textOf(source: Source): AsyncGenerator<string> {
  const decoder = new StringDecoder('utf8')
  for await (const chunk of typeof source === 'string' || source instanceof Uint8Array ? [source] : source) {
    yield decoder.write(chunk)
  }
  yield decoder.end()
}
