import { WaybillError } from '../../protocol/failure.ts'
import type { Limits } from '../../protocol/limits.ts'
import type { Exchange } from './exchange.ts'
import type { HttpOptions } from './options.ts'

/** What is in progress: requests, the bytes of their bodies, and streams. It keeps all three bounded. */
export class Traffic {
  private readonly most: { requests: number; bytes: number; bodyMs: number }
  private readonly streams = new Set<ReadableStreamDefaultReader<Uint8Array>>()
  private readonly waits = new Set<AbortController>()
  private requests = 0
  private bytes = 0
  private draining = false

  constructor({ maxRequests = 10_000, maxBodyBytes, bodyMs = 10_000 }: HttpOptions, limits: Limits) {
    this.most = { requests: maxRequests, bytes: maxBodyBytes ?? 8 * limits.envelopeBytes, bodyMs }
  }

  /** Every `enter`, even one that throws, needs its `leave`. */
  enter(exchange: Exchange): void {
    this.requests++
    if (this.draining) {
      exchange.headers.connection = 'close'
      throw new WaybillError('store-busy', 'This host is shutting down. Send the same again shortly.')
    }
    if (this.requests + this.streams.size > this.most.requests) throw overloaded()
  }

  leave(exchange: Exchange): void {
    this.requests--
    this.bytes -= exchange.bytes
  }

  /** The whole body of a request, unless it is too large, too slow, or more than there is room for. */
  body(exchange: Exchange, limit: number): Promise<Uint8Array<ArrayBuffer>> {
    const { request } = exchange
    const declared = Number(request.headers.get('content-length') ?? Number.NaN)
    if (declared >= 0) this.count(exchange, declared, limit)
    return new Promise((resolve, reject) => {
      const reader = declared >= 0 ? undefined : request.body?.getReader()
      const timer = setTimeout(() => {
        exchange.status = 408
        reject(new WaybillError('usage', `The body took more than ${this.most.bodyMs} ms to arrive.`))
        reader?.releaseLock()
      }, this.most.bodyMs)
      // With a declared length the adapter reads straight from the socket, and makes no stream.
      const reading = reader ? this.inPieces(exchange, reader, limit) : request.arrayBuffer()
      reading.then(
        (whole) => {
          clearTimeout(timer)
          if (whole.byteLength > limit) reject(tooLarge(limit))
          else resolve(new Uint8Array(whole))
        },
        (fault) => {
          clearTimeout(timer)
          reject(fault instanceof WaybillError ? fault : new WaybillError('usage', 'The body was cut short.'))
        },
      )
    })
  }

  private async inPieces(
    exchange: Exchange,
    reader: ReadableStreamDefaultReader<Uint8Array>,
    limit: number,
  ): Promise<ArrayBuffer> {
    // One growing buffer, because a list of tiny pieces would cost many times their bytes.
    let whole = new Uint8Array(0)
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      const at = exchange.bytes
      this.count(exchange, piece.value.length, limit)
      if (exchange.bytes > whole.length) {
        const grown = new Uint8Array(Math.min(limit, exchange.bytes * 2))
        grown.set(whole)
        whole = grown
      }
      whole.set(piece.value, at)
    }
    return whole.buffer.slice(0, exchange.bytes)
  }

  private count(exchange: Exchange, bytes: number, limit: number): void {
    if (exchange.bytes + bytes > limit) throw tooLarge(limit)
    if (this.bytes + bytes > this.most.bytes && this.bytes > exchange.bytes) throw overloaded()
    exchange.bytes += bytes
    this.bytes += bytes
  }

  /** The same stream, which counts as a request until it ends, and which `drain` ends. It reads nothing ahead. */
  follow(stream: ReadableStream<Uint8Array>): ReadableStream<Uint8Array> {
    const reader = stream.getReader()
    const forget = (): boolean => this.streams.delete(reader)
    this.streams.add(reader)
    reader.closed.then(forget, forget)
    if (this.draining) this.drain()
    return new ReadableStream(
      {
        async pull(controller) {
          const { done, value } = await reader.read()
          if (done) controller.close()
          else controller.enqueue(value)
        },
        cancel: (reason) => reader.cancel(reason),
      },
      { highWaterMark: 0 },
    )
  }

  /** Runs a long poll with a signal that aborts when its request does, or at `drain`. */
  async waiting<T>(request: Request, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const wait = new AbortController()
    if (this.draining) wait.abort()
    this.waits.add(wait)
    return work(AbortSignal.any([request.signal, wait.signal])).finally(() => this.waits.delete(wait))
  }

  /** Ends the streams and takes no more requests. Those in progress go on. */
  drain(): void {
    this.draining = true
    for (const wait of this.waits) wait.abort()
    for (const reader of this.streams) reader.cancel().catch(() => undefined)
  }
}

function overloaded(): WaybillError {
  return new WaybillError('store-busy', 'Too many requests are in progress. Send the same again shortly.')
}

function tooLarge(limit: number): WaybillError {
  return new WaybillError('too-large', `The body is larger than ${limit} bytes. Split it.`, { metadata: { limit } })
}
