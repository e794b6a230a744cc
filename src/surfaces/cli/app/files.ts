import { open } from 'node:fs/promises'
import { resolve } from 'node:path'
import { addAbortSignal, type Readable } from 'node:stream'
import { getSystemErrorMap } from 'node:util'
import { type Parsed, parseJson } from '../../../json/parse.ts'
import { WaybillError } from '../../../protocol/failure.ts'
import type { Limits } from '../../../protocol/limits.ts'
import { quoted } from '../../../protocol/refusal.ts'
import type { Surroundings } from '../command.ts'

/** The bytes of a file, or of stdin for `-`. A file that cannot be read is refused here, before any work is done. */
export async function openSource(name: string, { process, signal }: Surroundings): Promise<AsyncIterable<Uint8Array>> {
  const unreadable = (cause: NodeJS.ErrnoException): WaybillError => {
    if (signal.aborted)
      return new WaybillError('usage', 'It was stopped before the end of its input. Nothing was written.')
    const why = getSystemErrorMap().get(cause.errno ?? 0)?.[1] ?? cause.message
    return new WaybillError('usage', `${name === '-' ? 'Stdin' : quoted(name)} cannot be read: ${why}.`)
  }
  async function* chunksOf(stream: Readable): AsyncGenerator<Uint8Array> {
    try {
      yield* addAbortSignal(signal, stream)
    } catch (cause) {
      throw unreadable(cause as Error)
    }
  }
  if (name === '-') return chunksOf(process.stdin)
  const file = await open(resolve(process.cwd(), name)).catch((cause) => Promise.reject(unreadable(cause)))
  if (!(await file.stat()).isDirectory()) return chunksOf(file.createReadStream())
  await file.close()
  throw unreadable(new Error('it is a folder'))
}

/** One JSON document. Reading stops as soon as it is past the limit. */
export async function readJson(name: string, surroundings: Surroundings, limits: Limits): Promise<Parsed> {
  const chunks: Uint8Array[] = []
  let size = 0
  for await (const chunk of await openSource(name, surroundings)) {
    size += chunk.length
    if (size > limits.envelopeBytes) {
      const message = `The input is larger than ${limits.envelopeBytes} bytes. Split it.`
      return { flaw: { code: 'too-large', pointer: '', message } }
    }
    chunks.push(chunk)
  }
  return parseJson(Buffer.concat(chunks), limits.depth)
}
