import { serveStdio as serveBothEras } from '@modelcontextprotocol/server/stdio'
import type { Service } from '../../output/service.ts'
import type { Caller } from '../../protocol/caller.ts'
import { LineTransport, type Streams } from './line-transport.ts'
import { serverFor } from './server.ts'
import { Toolbox } from './tools.ts'

/** Serves MCP on two streams until the input ends or `signal` aborts, and then answers the calls in flight. */
export async function serveStdio(
  service: Service,
  caller: Caller,
  streams: Streams,
  signal?: AbortSignal,
): Promise<void> {
  const toolbox = new Toolbox(service)
  const transport = new LineTransport(streams, service.limits)
  const connection = serveBothEras(() => serverFor(toolbox, caller), { transport })
  await transport.pump(signal)
  await connection.close()
}
