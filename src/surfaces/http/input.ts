import { nearest } from '../../json/nearest.ts'
import { parseJson } from '../../json/parse.ts'
import { toPointer } from '../../json/pointer.ts'
import { isObject, type Json, type JsonObject } from '../../json/value.ts'
import type { ActionDescription } from '../../protocol/action.ts'
import type { Code } from '../../protocol/codes.ts'
import { WaybillError } from '../../protocol/failure.ts'
import { quoted, refusal } from '../../protocol/refusal.ts'
import { failureFrom } from '../../protocol/refusal-failure.ts'
import { inputOfQuery } from './query.ts'

/** What a request says, before it is read as an action's input. */
export interface Sent {
  path: Readonly<Record<string, string>>
  query: string
  /** Absent when the body is empty. */
  body: Json | undefined
  /** The `Idempotency-Key`. */
  key: string | undefined
}

/** How an action's route carries its input. */
export type Carriage = 'query' | 'command' | 'document' | 'members'

export function carriageOf(action: ActionDescription): Carriage {
  if (action.route?.method === 'GET') return 'query'
  if (action.command) return 'command'
  return action.input().properties?.body ? 'document' : 'members'
}

export const readers: Record<Carriage, (sent: Sent, action: ActionDescription) => JsonObject> = {
  query: ({ path, query }, action) => inputOfQuery(query, path, action.input()),
  command: commandInput,
  document({ query, body, key }, action) {
    const flags = query ? inputOfQuery(query, {}, action.input()) : {}
    if ('body' in flags) throw new WaybillError('usage', '"body" is the body of the request, not a part of its query.')
    return keyed({ ...flags, body: required(body) }, key, action)
  },
  members({ path, query, body = {}, key }, action) {
    assertNoQuery(query)
    if (!isObject(body)) throw new WaybillError('usage', 'The body must be a JSON object.')
    const twice = Object.keys(path).find((name) => Object.hasOwn(body, name))
    if (twice) throw new WaybillError('usage', `"${twice}" is in the path. Take it out of the body.`)
    return keyed({ ...body, ...path }, key, action)
  },
}

export function jsonOf(bytes: Uint8Array, depth: number): Json | undefined {
  if (bytes.length === 0) return undefined
  const parsed = parseJson(bytes, depth)
  if (parsed.flaw) throw refused(parsed.flaw.code, parsed.flaw.pointer, parsed.flaw.message)
  return parsed.value
}

/** The header is a quoted string in the IETF draft, and bare nearly everywhere else. */
export function keyOf(request: Request): string | undefined {
  const key = request.headers.get('idempotency-key') ?? undefined
  return key?.startsWith('"') && key.endsWith('"') ? key.slice(1, -1) : key
}

export const commandBodyMembers = ['command', 'mode', 'intent', 'target']

function commandInput({ query, body, key }: Sent): JsonObject {
  assertNoQuery(query)
  const frame = required(body)
  const expected = 'The body is {"command": {...}}, with "mode", "intent" and "target" if need be.'
  if (!isObject(frame)) throw refused('envelope-schema', '', expected)
  for (const name of Object.keys(frame)) {
    if (commandBodyMembers.includes(name)) continue
    const near = nearest(name, commandBodyMembers)
    const advice = /^dry.?run$/i.test(name)
      ? previewAdvice
      : near
        ? `Did you mean "${near}"?`
        : `${expected} The operation's id is the Idempotency-Key header.`
    throw refused('envelope-schema', toPointer([name]), `${quoted(name)} does not belong in the body. ${advice}`)
  }
  const { command, ...framing } = frame
  if (!isObject(command)) throw refused('envelope-schema', '/command', expected)
  if (key === undefined) {
    throw new WaybillError('usage', 'Send an Idempotency-Key header: a new UUID, and the same one when you retry.')
  }
  return { ...framing, commands: [command], operationId: key }
}

/** A key is never ignored where its sender may rely on it: it is the operation's id, or the request is refused. */
function keyed(input: JsonObject, key: string | undefined, action: ActionDescription): JsonObject {
  if (key === undefined) return input
  const members = action.input().properties
  if (!members?.body && !members?.operationId) return input
  const id = members.body ? (isObject(input.body) ? input.body.operationId : undefined) : (input.operationId ?? key)
  if (id === key) return members.body ? input : { operationId: key, ...input }
  throw new WaybillError(
    'usage',
    id === undefined
      ? 'An Idempotency-Key cannot guard a bare batch. Send an envelope whose operationId is the key.'
      : 'The Idempotency-Key differs from the operationId in the body. Make them the same, or drop the header.',
  )
}

const previewAdvice = 'To preview, send "mode": "dryRun" in the body.'

function assertNoQuery(query: string): void {
  if (!query) return
  const advice = /dry.?run|mode/i.test(query) ? previewAdvice : 'Its input is the body.'
  throw new WaybillError('usage', `This route takes no query string. ${advice}`)
}

function required(body: Json | undefined): Json {
  if (body === undefined) throw refused('json-invalid', '', 'The body is empty. Send JSON.')
  return body
}

function refused(code: Code, pointer: string, message: string): WaybillError {
  const { unmet_clauses, metadata } = failureFrom('', [refusal(code, pointer, message)]).error
  return new WaybillError(code, message, { unmet_clauses, metadata })
}
