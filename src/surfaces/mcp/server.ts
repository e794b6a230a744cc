import { ProtocolError, ProtocolErrorCode, Server } from '@modelcontextprotocol/server'
import { nearest } from '../../json/nearest.ts'
import type { Caller } from '../../protocol/caller.ts'
import { quoted } from '../../protocol/refusal.ts'
import { instructionsFor } from './instructions.ts'
import type { Received } from './message.ts'
import type { Toolbox } from './tools.ts'

/** The protocol's side of one connection or request. Whoever calls through it is an agent. */
export function serverFor(toolbox: Toolbox, credential: Caller): Server {
  const { service } = toolbox
  const caller: Caller = { ...credential, client: credential.client ?? 'mcp', surface: 'mcp' }
  const names = toolbox.namesFor(caller)
  const server = new Server(
    { name: service.name, version: service.version },
    { capabilities: { tools: {} }, instructions: instructionsFor(service, names) },
  )
  server.setRequestHandler('tools/list', () => ({
    tools: names.flatMap((name) => toolbox.get(name)?.describe(caller) ?? []),
  }))
  server.setRequestHandler('tools/call', ({ params }) => {
    const tool = toolbox.get(params.name)
    const received = params.arguments as unknown as Received
    if (tool) return tool.call(received.arguments, caller, received.flaw)
    const near = nearest(params.name, names)
    const message = `There is no tool ${quoted(params.name)}.${near ? ` Did you mean "${near}"?` : ''}`
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, message)
  })
  return server
}
