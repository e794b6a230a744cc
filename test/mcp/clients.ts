import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { Client as OldClient } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport as OldStdioTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { StreamableHTTPClientTransport as OldHttpTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { expect } from 'vitest'

export type Address = { args: string[]; env?: Record<string, string> } | { url: string; token: string }

const identity = { name: 'test', version: '1' }
const spawning = (address: Address & { args: string[] }) => ({
  ...address,
  command: process.execPath,
  stderr: 'pipe' as const,
})
const requesting = ({ url, token }: { url: string; token: string }) =>
  [new URL(`${url}/mcp`), { requestInit: { headers: { authorization: `Bearer ${token}` } } }] as const

/** The official client, pinned to the protocol of 2026 or left at that of 2025. */
export async function connectClient(address: Address, mode: 'legacy' | { pin: string } = { pin: '2026-07-28' }) {
  const client = new Client(identity, { versionNegotiation: { mode } })
  const transport =
    'url' in address
      ? new StreamableHTTPClientTransport(...requesting(address))
      : new StdioClientTransport(spawning(address))
  await client.connect(transport)
  return client
}

export async function connectOldClient(address: Address) {
  const client = new OldClient(identity)
  await client.connect(
    'url' in address ? new OldHttpTransport(...requesting(address)) : new OldStdioTransport(spawning(address)),
  )
  return client
}

/** The envelope of a tool's result, whose text, structure and `isError` must agree. */
export function envelopeIn({ content, structuredContent, isError }: Record<string, unknown>) {
  const envelope = JSON.parse((content as [{ text: string }])[0].text)
  expect([structuredContent, isError]).toEqual([envelope, !envelope.ok])
  return envelope
}
