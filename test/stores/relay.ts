import { once } from 'node:events'
import { type AddressInfo, connect, createServer } from 'node:net'
import { onTestFinished } from 'vitest'

type Verdict = 'pass' | 'cut' | 'pass-then-cut' | 'swallow'

/** Stands between a store and its server, keeps what the store sends, and lets `judge` decide each message's fate. */
export async function relay(location: string) {
  const url = new URL(location)
  const [host, port] = [url.hostname, Number(url.port || 5432)]
  const state = { location: '', sent: [] as string[], judge: (_text: string): Verdict => 'pass' }
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ host, port, noDelay: true })
    far.on('error', () => {}).pipe(near)
    near.on('error', () => {}).on('close', () => far.end())
    near.on('data', (chunk) => {
      state.sent.push(chunk.toString())
      const verdict = state.judge(chunk.toString())
      if (verdict === 'pass-then-cut')
        far
          .unpipe(near)
          .once('data', () => near.destroy())
          .resume()
      if (verdict.startsWith('pass')) far.write(chunk)
      if (verdict === 'cut') near.destroy()
    })
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close())
  url.host = `127.0.0.1:${(server.address() as AddressInfo).port}`
  state.location = url.href
  return state
}
