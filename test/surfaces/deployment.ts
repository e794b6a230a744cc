import { expect } from 'vitest'
import { openApp } from 'waybill'
import app from '../mcp/app.ts'
import { serving } from '../mcp/serving.ts'
import type { Connection, Writer } from './surfaces.ts'

export async function deploy(program: string, store: string) {
  const host = await openApp(app, { store })
  const operator = (workspace: string) => ({ person: 'ann', workspace, trusted: true })
  const writer = async (person: string, workspace: string): Promise<Writer> => {
    const made = await host.call('token.create', { person, agent: 'bot' }, operator(workspace))
    return { person, workspace, token: made.ok ? (made.data as Writer).token : expect.unreachable(made.error.message) }
  }
  const server = await serving(program, store)
  const connections: Connection[] = []
  return {
    program,
    store,
    host,
    url: server.url,
    output: server.output,
    operator,
    writer,
    /** Closes a connection with the deployment. */
    async keep(opening: Connection | Promise<Connection>) {
      const connection = await opening
      connections.push(connection)
      return connection
    },
    async stop() {
      await Promise.all(connections.map((connection) => connection.close?.()))
      await Promise.all([server.stop(), host.close()])
    },
  }
}
