import { createMcpHandler, isJsonContentType } from '@modelcontextprotocol/server'
import type { Service } from '../../output/service.ts'
import type { Caller } from '../../protocol/caller.ts'
import { messageBytes, readMessage, tooLarge } from './message.ts'
import { serverFor } from './server.ts'
import { Toolbox } from './tools.ts'

/**
 * MCP over Streamable HTTP. It keeps no session, so any host can answer any request.
 * It checks no Host, Origin or credential: whoever mounts it does, and passes the caller.
 */
export function mcpHandler(service: Service): (request: Request, caller: Caller) => Promise<Response> {
  const toolbox = new Toolbox(service)
  const handler = createMcpHandler(({ authInfo }) => serverFor(toolbox, authInfo?.extra?.caller as Caller))
  return async (request, caller) => {
    // The SDK hands this to the factory, and reads nothing of it.
    const authInfo = { token: '', clientId: '', scopes: [], extra: { caller } }
    if (request.method !== 'POST' || !isJsonContentType(request.headers.get('content-type')))
      return handler.fetch(request, { authInfo })

    const bytes = await bodyWithin(request, messageBytes(service.limits))
    if (!bytes) return Response.json(tooLarge(undefined, service.limits), { status: 413 })
    const incoming = readMessage(bytes, service.limits)
    if (incoming.rejection) return Response.json(incoming.rejection, { status: 400 })
    return handler.fetch(request, { authInfo, parsedBody: incoming.message })
  }
}

async function bodyWithin({ body, headers }: Request, limit: number): Promise<Uint8Array | undefined> {
  if (Number(headers.get('content-length')) > limit) return undefined
  const chunks: Uint8Array[] = []
  let length = 0
  for await (const chunk of body ?? []) {
    length += chunk.length
    if (length > limit) return undefined
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}
