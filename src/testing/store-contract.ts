import type { Store } from '../engine/store.ts'
import { logClauses } from './store-contract-log.ts'
import { recordClauses } from './store-contract-records.ts'
import { turnClauses } from './store-contract-turns.ts'

export interface StoreContractOptions<Location> {
  /** The `test` of node:test, Vitest, Jest or the like. */
  test(name: string, body: () => Promise<void>): unknown
  /** Makes a new, empty place for a store. */
  location(): Location | Promise<Location>
  /** Opens the store at a place. Some tests open one place several times, as several processes would. */
  open(location: Location): Store | Promise<Store>
}

/** Declares a test for each promise of the store port. Every store that it opens, it closes. */
export function storeContract<Location>({ test, location, open }: StoreContractOptions<Location>): void {
  for (const [name, clause] of Object.entries({ ...turnClauses, ...recordClauses, ...logClauses })) {
    test(name, async () => {
      const place = await location()
      const opened: Store[] = []
      const another = async (): Promise<Store> => {
        const store = await open(place)
        opened.push(store)
        return store
      }
      try {
        await clause(await another(), another)
      } finally {
        await Promise.all(opened.map((store) => store.close()))
      }
    })
  }
}
