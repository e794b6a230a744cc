import { join } from 'node:path'
import { temporaryFolder } from './process.ts'

async function askForLocation(name: string) {
  const response = await fetch(`${process.env.WAYBILL_TEST_DESK}/${name}`)
  if (!response.ok) throw new Error(await response.text())
  return response.text()
}

/** The stores behind a server that can run here. A location is a URL whose `?schema=` is new. */
export const postgresStores = (process.env.WAYBILL_TEST_STORES ?? '')
  .split(',')
  .filter(Boolean)
  .map((name) => ({ name, location: () => askForLocation(name) }))

/** Every store that can run here, for `describe.each`. Each call of `location` gives a fresh, empty one. */
export const stores: { name: string; location(): Promise<string> }[] = [
  { name: 'sqlite', location: async () => join(temporaryFolder(), 'store.db') },
  ...postgresStores,
]
