import type { Store } from '../engine/store.ts'

export async function openStore(location: string | Store): Promise<Store> {
  if (typeof location !== 'string') return location
  return (await import('../stores/sqlite/store.ts')).openSqliteStore(location)
}
