import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'

const folder = '.shop/payments'

/** A mock provider: a payment is a file. As with a real one, a key that it has seen pays nothing more. */
export async function pay(order: { idempotencyKey: string; customer: number; amount: string }): Promise<string> {
  const receipt = order.idempotencyKey.replace('event:', 'pay_')
  await mkdir(folder, { recursive: true })
  await writeFile(join(folder, `${receipt}.json`), `${JSON.stringify(order)}\n`)
  return receipt
}
