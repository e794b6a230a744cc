import { INVALID_REQUEST, type JSONRPCErrorResponse, PARSE_ERROR, type RequestId } from '@modelcontextprotocol/server'
import { type JsonFlaw, parseJson } from '../../json/parse.ts'
import { isObject, type Json, type JsonObject } from '../../json/value.ts'
import type { Limits } from '../../protocol/limits.ts'

/** The arguments of a call as its text had them. In this wrapper they pass through the SDK's parsing untouched. */
export interface Received {
  arguments: JsonObject
  flaw?: JsonFlaw
}

export type Incoming = { message: Json; rejection?: undefined } | { rejection: JSONRPCErrorResponse }

const argumentsAt = '/params/arguments'

/** The most that one message may take: an envelope, and room for the protocol around it. */
export function messageBytes({ envelopeBytes }: Limits): number {
  return envelopeBytes + 64 * 1024
}

/** Reads one JSON-RPC message. Arguments that cannot be kept as sent go on to their tool, which refuses them. */
export function readMessage(bytes: Uint8Array, limits: Limits): Incoming {
  const parsed = parseJson(bytes, limits.depth + 2)
  if (!parsed.flaw)
    return { message: Array.isArray(parsed.value) ? parsed.value.map((each) => wrapped(each)) : wrapped(parsed.value) }

  const { flaw } = parsed
  let message: Json
  try {
    message = JSON.parse(new TextDecoder().decode(bytes))
  } catch {
    return { rejection: rejection(undefined, PARSE_ERROR, flaw) }
  }
  const ofArguments = flaw.pointer === '' || flaw.pointer.startsWith(`${argumentsAt}/`)
  if (!ofArguments || !isCall(message)) return { rejection: rejection(idOf(message), INVALID_REQUEST, flaw) }
  return { message: wrapped(message, { ...flaw, pointer: flaw.pointer.slice(argumentsAt.length) }) }
}

function isCall(message: Json): message is JsonObject & { params: JsonObject } {
  return isObject(message) && message.method === 'tools/call' && isObject(message.params)
}

function wrapped(message: Json, flaw?: JsonFlaw): Json {
  if (!isCall(message)) return message
  const sent = message.params.arguments ?? {}
  if (isObject(sent)) message.params.arguments = { arguments: sent, flaw } satisfies Received as unknown as Json
  return message
}

export function idOf(message: unknown): RequestId | undefined {
  const id = isObject(message) ? message.id : undefined
  return typeof id === 'string' || typeof id === 'number' ? id : undefined
}

export function rejection(
  id: RequestId | undefined,
  number: number,
  { code, message }: { code: string; message: string },
): JSONRPCErrorResponse {
  return { jsonrpc: '2.0', id, error: { code: number, message, data: { code } } }
}

export function tooLarge(id: RequestId | undefined, limits: Limits): JSONRPCErrorResponse {
  const message = `The message is larger than ${limits.envelopeBytes} bytes. Split it.`
  return rejection(id, INVALID_REQUEST, { code: 'too-large', message })
}
