import { expect } from 'vitest'
import type { Host, Outcome } from 'waybill'
import { createClient } from 'waybill/client'
import { actionTableOf } from '../../src/engine/catalogue.ts'
import app from '../mcp/app.ts'
import { type Address, connectClient, envelopeIn } from '../mcp/clients.ts'
import { run } from '../support/process.ts'

/** One application on one store, open in this process and served by another. */
export interface Deployment {
  program: string
  store: string
  host: Host
  url: string
}

/** The agent `bot` of a person, with its token. */
export interface Writer {
  person: string
  workspace: string
  token: string
}

/** What every surface has of a result. Its data is whatever JSON came. */
export type Reply = { ok: boolean; format: string; data: Parsed; warnings: { rule_name: string }[] }
type Parsed = ReturnType<typeof JSON.parse>

/** An action's input, with one `command` in place of `commands`. */
export type Input = Record<string, Parsed>

export interface Connection {
  send(action: string, input: Input): Promise<Reply>
  close?(): Promise<void>
}

const { actions } = actionTableOf(app['~model'])

function replyOf(outcome: Outcome): Reply {
  const [format, data] = outcome.ok ? [outcome.format, outcome.data] : ['error', outcome.error]
  return JSON.parse(JSON.stringify({ ok: outcome.ok, format, data, warnings: outcome.warnings ?? [] }))
}

export function library({ host }: Deployment, { person, workspace }: Omit<Writer, 'token'>): Connection {
  const caller = { person, workspace, agent: { name: 'bot' } }
  return {
    send: async (action, { command, ...input }) =>
      replyOf(await host.call(action, command ? { ...input, commands: [command] } : input, caller)),
  }
}

const kebab = (name: string) => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)
const text = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value))
const assignments = (flag: string, members: object = {}) =>
  Object.entries(members).flatMap(([key, value]) =>
    value === null ? ['--clear', key] : [flag, `${key}=${text(value)}`],
  )

function wordsOf(name: string, { command = {}, mode, where, ...input }: Input) {
  const { record, patch, ...members } = command
  const { positional = [], command: kind } = actions.get(name) ?? {}
  const byPosition = kind && kind.builtIn !== 'create' ? ['id'] : positional
  const given = Object.entries({ ...members, ...input })
  return [
    ...given.flatMap(([key, value]) =>
      byPosition.includes(key) ? value : value === true ? `--${key}` : `--${kebab(key)}=${text(value)}`,
    ),
    ...(mode && mode !== 'apply' ? [`--${kebab(mode)}`] : []),
    ...assignments('--set', record ?? patch),
    ...assignments('--where', where),
  ]
}

function commandLine(program: string, place: string[], identity: string[], env = {}): Connection {
  return {
    async send(action, input) {
      // An envelope names its own writer, and to `log` those flags are filters.
      const words = action === 'apply' ? ['-'] : [...wordsOf(action, input), ...(action === 'log' ? [] : identity)]
      const { code, stdout } = await run(program, [...action.split('.'), ...words, ...place, '--json'], {
        env,
        stdin: JSON.stringify(input.body),
      })
      const envelope = JSON.parse(stdout)
      expect(code).toBe(envelope.ok ? 0 : envelope.data.exit_code)
      return envelope
    },
  }
}

function http({ url }: Deployment, { token }: Writer): Connection {
  return {
    async send(action, { operationId, body, id, ...input }) {
      const { method, path } = actions.get(action)?.route ?? expect.unreachable()
      const query = new URLSearchParams(
        Object.entries(input).map(([key, value]): [string, string] => [key, text(value)]),
      )
      const response = await fetch(
        `${url}${path.replace(':id', encodeURIComponent(id))}${method === 'GET' ? `?${query}` : ''}`,
        {
          method,
          headers: {
            authorization: `Bearer ${token}`,
            'content-type': 'application/json',
            ...(operationId && { 'idempotency-key': operationId }),
          },
          body: method === 'GET' ? undefined : JSON.stringify(body ?? input),
        },
      )
      const envelope = JSON.parse(await response.text())
      expect(response.ok).toBe(envelope.ok)
      return envelope
    },
  }
}

function client({ url }: Deployment, { token }: Writer): Connection {
  const typed = createClient<typeof app>({ url, token })
  return {
    async send(action, { command, ...input }) {
      if (!command) return replyOf(await typed.call(action, input))
      const written = await typed.send(action as never, command as never, input)
      return replyOf(written.ok ? { ...written, format: 'operation.answer', data: written.answer } : written)
    },
  }
}

async function mcp(address: Address): Promise<Connection> {
  const official = await connectClient(address)
  return {
    async send(action, { command, body, ...input }) {
      const { patch, ...members } = { ...command, ...body, ...input }
      const entries = Object.entries(patch ?? {})
      const cleared = patch && {
        patch: Object.fromEntries(entries.filter(([, value]) => value !== null)),
        clear: entries.flatMap(([key, value]) => (value === null ? key : [])),
      }
      return envelopeIn(
        await official.callTool({ name: actions.get(action)?.tool ?? '', arguments: { ...members, ...cleared } }),
      )
    },
    close: () => official.close(),
  }
}

const place = ({ store }: Deployment, { workspace }: Writer) => ['--store', store, '--workspace', workspace]
const identity = ({ person }: Writer) => ['--person', person, '--agent', 'bot']

/** Each way in, as its users would call it. Nothing outside this file knows one from another. */
export const surfaces: {
  surface: string
  open(deployment: Deployment, writer: Writer): Connection | Promise<Connection>
}[] = [
  { surface: 'the library', open: library },
  { surface: 'the CLI', open: (at, writer) => commandLine(at.program, place(at, writer), identity(writer)) },
  {
    surface: 'the remote CLI',
    open: (at, { token }) => commandLine(at.program, ['--store', at.url], [], { TASKS_TOKEN: token }),
  },
  { surface: 'HTTP', open: http },
  { surface: 'the client', open: client },
  {
    surface: 'MCP over stdio',
    open: (at, writer) => mcp({ args: [at.program, 'mcp', ...place(at, writer), ...identity(writer)] }),
  },
  { surface: 'MCP over HTTP', open: ({ url }, { token }) => mcp({ url, token }) },
]
