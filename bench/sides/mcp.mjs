import assert from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import { createInterface } from 'node:readline'
import { Programs, pathOf } from '../harness/programs.mjs'
import { keepBusy } from '../harness/timing.mjs'
import { open as openWaybill } from '../stores/waybill.mjs'
import { Edits } from '../work/edits.mjs'
import { notes, pickFor } from '../work/notes.mjs'

const inFlight = 32

/** A bare JSON-RPC client, so that the server is what is timed. */
async function connect(programs, args) {
  const { child, ended } = programs.start(args, { stdio: ['pipe', 'pipe', 'inherit'] })
  const waiting = new Map()
  let nextId = 0
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)

  async function request(method, params) {
    const id = nextId++
    send({ id, method, params })
    const { result, error } = await new Promise((resolve) => waiting.set(id, resolve))
    waiting.delete(id)
    if (error || result.isError) assert.fail(`${method} failed: ${JSON.stringify(error ?? result)}`)
    return result
  }

  createInterface(child.stdout).on('line', (line) => {
    const message = JSON.parse(line)
    waiting.get(message.id)?.(message)
  })
  ended.then((code) => {
    for (const resolve of waiting.values()) resolve({ error: `The server exited with ${code}.` })
  })
  const clientInfo = { name: 'bench', version: '1.0.0' }
  await request('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo })
  send({ method: 'notifications/initialized' })
  return {
    callTool: (name, input) => request('tools/call', { name, arguments: input }),
    close: () => child.stdin.end() && ended,
  }
}

async function openEcho(programs, size) {
  const client = await connect(programs, [pathOf('bench/programs/mcp-echo.mjs')])
  async function echo() {
    const text = randomUUID()
    assert.equal((await client.callTool('echo', { text })).content[0].text, text)
  }
  return { measures: { call: () => keepBusy(size.ms, inFlight, echo) }, close: client.close, programs }
}

/** Tool calls over stdio: guarded, durable updates, or the SDK's echo. */
export async function open({ echo, size, ...place }) {
  const programs = new Programs(place)
  if (echo) return openEcho(programs, size)

  const store = await openWaybill(place)
  await store.seed(notes(size.small))
  const edits = new Edits(store, size.small)
  const client = await connect(programs, [pathOf('bench/programs/notes.mjs'), 'mcp', '--store', store.location])
  async function update(writer) {
    const { id, expectedRevision, patch } = edits.next(pickFor(writer, inFlight, size.small))
    await client.callTool('note_update', { operationId: randomUUID(), id, expectedRevision, patch })
    edits.applied++
  }
  return {
    measures: { call: () => keepBusy(size.ms, inFlight, update) },
    check: () => client.close().then(() => edits.check()),
    close: () => store.close(),
    programs,
  }
}
