import { addAbortSignal, type Readable, type Writable } from 'node:stream'
import {
  INVALID_REQUEST,
  isJSONRPCNotification,
  isJSONRPCRequest,
  type JSONRPCMessage,
  type RequestId,
  type Transport,
} from '@modelcontextprotocol/server'
import { isObject } from '../../json/value.ts'
import type { Limits } from '../../protocol/limits.ts'
import { idOf, messageBytes, readMessage, rejection, tooLarge } from './message.ts'

export interface Streams {
  input: Readable
  output: Writable
}

const mostInFlight = 1024
const edgeBytes = 256
const newline = 10

/**
 * JSON-RPC, one message a line. Unlike the SDK's own transport it sees each message's text, outlives a line that is too
 * long, and answers what is in flight when the input ends. It reads no faster than it is answered and read from.
 */
export class LineTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void
  onclose?: () => void
  readonly #streams: Streams
  readonly #limits: Limits
  readonly #inFlight = new Set<RequestId | undefined>()
  /** The start of a line whose end has not come. Of one that is too long, only its two edges are kept. */
  #pieces: Buffer[] = []
  #length = 0
  #outgoing = ''
  #unwritten = 0
  #wake?: () => void

  constructor(streams: Streams, limits: Limits) {
    this.#streams = streams
    this.#limits = limits
  }

  async start(): Promise<void> {}

  /** Delivers messages until either stream ends or `signal` aborts. It resolves once each request has its answer. */
  async pump(signal?: AbortSignal): Promise<void> {
    const { input, output } = this.#streams
    output.on('error', () => input.destroy())
    try {
      for await (const chunk of signal ? addAbortSignal(signal, input) : input) {
        this.#take(typeof chunk === 'string' ? Buffer.from(chunk) : chunk)
        await this.#until(() => this.#inFlight.size < mostInFlight && this.#unwritten < messageBytes(this.#limits))
      }
      this.#endLine()
    } catch (error) {
      if (!input.destroyed) throw error
    }
    await this.#until(() => this.#inFlight.size === 0)
  }

  async send(message: JSONRPCMessage): Promise<void> {
    // The answers of one group commit leave in one write, and before the next commit can hold them up.
    if (this.#outgoing === '') queueMicrotask(() => this.#flush())
    const line = `${JSON.stringify(message)}\n`
    this.#outgoing += line
    this.#unwritten += line.length
    if (!('method' in message)) this.#inFlight.delete(message.id)
    this.#wake?.()
  }

  async close(): Promise<void> {
    await this.#until(() => this.#unwritten === 0)
    this.onclose?.()
  }

  #flush(): void {
    const text = this.#outgoing
    this.#outgoing = ''
    this.#streams.output.write(text, () => {
      this.#unwritten -= text.length
      this.#wake?.()
    })
  }

  async #until(holds: () => boolean): Promise<void> {
    while (!holds()) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve
      })
    }
  }

  #take(chunk: Buffer): void {
    let start = 0
    for (let end = chunk.indexOf(newline); end !== -1; end = chunk.indexOf(newline, start)) {
      this.#hold(chunk.subarray(start, end))
      this.#endLine()
      start = end + 1
    }
    if (start < chunk.length) this.#hold(chunk.subarray(start))
  }

  #hold(piece: Buffer): void {
    this.#pieces.push(piece)
    this.#length += piece.length
    if (this.#length <= messageBytes(this.#limits)) return
    const held = Buffer.concat(this.#pieces)
    this.#pieces = [Buffer.concat([held.subarray(0, edgeBytes), held.subarray(-edgeBytes)])]
  }

  #endLine(): void {
    const line = this.#pieces.length === 1 ? (this.#pieces[0] as Buffer) : Buffer.concat(this.#pieces)
    const overlong = this.#length > messageBytes(this.#limits)
    this.#pieces = []
    this.#length = 0
    if (overlong) return void this.send(tooLarge(idAtEdge(line.toString()), this.#limits))
    if (line.every((byte) => byte <= 32)) return
    const incoming = readMessage(line, this.#limits)
    if (incoming.rejection) void this.send(incoming.rejection)
    else this.#deliver(incoming.message)
  }

  #deliver(message: unknown): void {
    if (isJSONRPCRequest(message)) {
      // A subscription is answered only when the server closes.
      if (message.method !== 'subscriptions/listen') this.#inFlight.add(message.id)
    } else if (isJSONRPCNotification(message)) {
      if (message.method === 'notifications/cancelled') this.#inFlight.delete(message.params?.requestId as RequestId)
    } else {
      // This server asks nothing, and to answer an answer could go on for ever.
      if (isObject(message) && ('result' in message || 'error' in message)) return
      const flaw = { code: 'usage', message: 'Send one JSON-RPC request or notification on each line.' }
      return void this.send(rejection(idOf(message), INVALID_REQUEST, flaw))
    }
    this.onmessage?.(message)
  }
}

/** Clients write a request's id before or after its parameters, so one that is too long can still be answered. */
function idAtEdge(edges: string): RequestId | undefined {
  const [, last] = /"id":\s*(\d+|"[\w:.-]*")[^{}[\]]*}\s*$/.exec(edges) ?? []
  const [, first] = /^\s*{[^{[]*"id":\s*(\d+|"[\w:.-]*")/.exec(edges) ?? []
  const id = first ?? last
  return id?.startsWith('"') ? id.slice(1, -1) : id === undefined ? undefined : Number(id)
}
