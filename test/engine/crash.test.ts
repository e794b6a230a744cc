import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { open } from '../support/operations.ts'
import { bundle, run } from '../support/process.ts'
import { addition, counter } from './programs/counter.ts'

const writer = await bundle('test/engine/programs/endless-writer.ts')

async function started() {
  const opened = await open(counter)
  await opened.must({ kind: 'counter.create', id: 'c', record: { count: 0 } })
  return { ...opened, count: async () => (await opened.data('counter.show', { id: 'c' })).count }
}

/** Starts a writer, kills it `delay` ms after its first answer, and gives the numbers that it printed. */
async function killedWriter(store: string, first: number, delay: number) {
  const child = spawn(process.execPath, [writer, store, String(first)], { stdio: ['ignore', 'pipe', 'inherit'] })
  let output = ''
  child.stdout.on('data', (chunk) => {
    const answeredBefore = output.includes('acknowledged')
    output += chunk
    if (!answeredBefore && output.includes('acknowledged')) setTimeout(() => child.kill('SIGKILL'), delay)
  })
  expect((await once(child, 'close'))[1]).toBe('SIGKILL')
  const numbers = (word: string) =>
    [...output.matchAll(new RegExp(`${word} (\\d+)\n`, 'g'))].map((match) => Number(match[1]))
  return { sent: numbers('sent'), acknowledged: new Set(numbers('acknowledged')) }
}

test('killed 200 times at random moments, a writer loses nothing acknowledged and applies nothing twice', {
  timeout: 300_000,
}, async () => {
  const { host, store, count, data } = await started()
  const delays = fc.sample(fc.integer({ min: 0, max: 12 }), 200)
  let [total, unanswered] = [0, 0]
  const lane = async () => {
    while (delays.length > 0) {
      const delay = delays.pop()
      const { sent, acknowledged } = await killedWriter(store, delays.length * 1e6, delay)
      const answers = await Promise.all(sent.map((n) => host.apply(addition(n))))
      for (const [at, n] of sent.entries()) {
        expect(answers[at].ok).toBe(true)
        if (acknowledged.has(n)) expect(answers[at].operation.repeated).toBe(true)
      }
      total += sent.length
      unanswered += sent.length - acknowledged.size
    }
  }
  await Promise.all([lane(), lane()])
  expect([await count(), (await data('store.show')).tx]).toEqual([total, total + 1])
  expect(unanswered).toBeGreaterThanOrEqual(200)
})

test('killed inside a handler, an operation is not in progress: sent again at once, it is applied once', async () => {
  const { host, store, count } = await started()
  expect((await run(writer, [store, '0'], { env: { DIE_IN_HANDLER: '1' } })).code).toBe(null)
  expect(await host.apply(addition(0))).toSatisfy(({ ok, operation }) => ok && !operation.repeated)
  expect(await count()).toBe(1)
})
