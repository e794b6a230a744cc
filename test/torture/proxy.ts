import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'

/** The server never gets the COMMIT; it gets it as the host is cut off; or its answer is what is lost. */
export type Moment = 'before' | 'during' | 'after'
export type CommitProxy = Awaited<ReturnType<typeof startProxy>>

const commit = Buffer.from('COMMIT\0')

function cut(moment: Moment, host: Socket, server: Socket, chunk: Buffer) {
  server.unpipe(host).resume()
  if (moment !== 'before') server.write(chunk)
  if (moment === 'after') server.once('data', () => host.destroy())
  else host.destroy()
}

/** Stands on loopback between the hosts and the run's own cluster, and cuts a connection at its COMMIT when told to. */
export async function startProxy(clusterUrl: string) {
  const url = new URL(clusterUrl)
  const port = Number(url.port)
  const sockets = new Set<Socket>()
  let armed: { moment: Moment; done(): void } | undefined

  const listener = createServer({ noDelay: true }, (host) => {
    const server = connect({ host: '127.0.0.1', port, noDelay: true })
    for (const [socket, other] of [
      [host, server],
      [server, host],
    ]) {
      sockets.add(socket)
      socket.on('error', () => {}).on('close', () => sockets.delete(socket) && other.end().resume())
    }
    server.pipe(host)
    host.on('data', (chunk: Buffer) => {
      if (!armed || !chunk.includes(commit)) return void server.write(chunk)
      cut(armed.moment, host, server, chunk)
      armed.done()
      armed = undefined
    })
  }).listen(0, '127.0.0.1')
  await once(listener, 'listening')
  url.port = String((listener.address() as AddressInfo).port)

  return {
    url: url.href,
    /** Resolves once a connection has been cut. */
    cutAtCommit: (moment: Moment) =>
      new Promise<void>((done) => {
        armed = { moment, done }
      }),
    close() {
      listener.close()
      for (const socket of sockets) socket.destroy()
    },
  }
}
