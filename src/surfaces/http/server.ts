import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo, Socket } from 'node:net'
import { getRequestListener } from '@hono/node-server'
import { WaybillError } from '../../protocol/failure.ts'
import { quoted } from '../../protocol/refusal.ts'
import type { HttpHandler } from './handler.ts'

export interface ListenOptions {
  /** The default is 8787. 0 takes a free one. */
  port?: number
  /** The address to bind. The default is 127.0.0.1. */
  host?: string
  /** How long `close` waits for requests in progress before it cuts their connections. The default is 10,000. */
  drainMs?: number
}

export interface Listening {
  /** With the port that was taken, and the base path. */
  url: string
  /** Takes no more connections, ends the streams, and resolves once the requests in progress are answered. */
  close(): Promise<void>
}

export async function listen(
  handler: HttpHandler,
  { port = 8787, host = '127.0.0.1', drainMs = 10_000 }: ListenOptions,
): Promise<Listening> {
  if (!Number.isInteger(port) || port < 0 || port > 65_535)
    throw new WaybillError('usage', 'A port is a whole number from 0 to 65535.')
  // Node takes an empty host for every address.
  if (host.trim() === '') throw new WaybillError('usage', 'The host is empty. Give an address, such as 127.0.0.1.')
  const server = createServer(
    // The keep-alive outlasts the minute of common load balancers, so that they never reuse a closing connection.
    { headersTimeout: 10_000, connectionsCheckingInterval: 1000, keepAliveTimeout: 65_000, maxHeaderSize: 65_536 },
    getRequestListener(handler.fetch, { errorHandler: handler.malformed }),
  )
  const sockets = new Set<Socket>()
  server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))))
  await once(server.listen({ port, host, backlog: 4096 }), 'listening').catch((fault) => {
    throw cannotListen(fault, host, port)
  })
  const bound = server.address() as AddressInfo
  const address = { '0.0.0.0': '127.0.0.1', '::': '::1' }[bound.address] ?? bound.address
  let closed: Promise<void> | undefined

  async function close(): Promise<void> {
    handler.drain()
    const sweep = setInterval(() => {
      server.closeIdleConnections()
      // Browsers connect ahead of need, and Node does not count such a connection as idle.
      for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy()
    }, 20)
    const deadline = setTimeout(() => server.closeAllConnections(), drainMs)
    await new Promise((resolve) => server.close(resolve))
    clearInterval(sweep)
    clearTimeout(deadline)
  }
  return {
    url: `http://${address.includes(':') ? `[${address}]` : address}:${bound.port}${handler.basePath}`,
    close() {
      closed ??= close()
      return closed
    },
  }
}

function cannotListen({ code }: NodeJS.ErrnoException, host: string, port: number): WaybillError {
  const reasons: Record<string, string> = {
    EADDRINUSE: `Port ${port} is in use on ${host}. Stop what is using it, or give another port.`,
    EACCES: `This user may not listen on port ${port}. Give one above 1023.`,
  }
  return new WaybillError(
    'configuration',
    reasons[code ?? ''] ?? `Cannot listen on ${quoted(host)} (${code}). Give an address of this machine.`,
  )
}
