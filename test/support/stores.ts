import { join } from 'node:path'
import { temporaryFolder } from './process.ts'

/** Every store that can run here, for `describe.each`. Each call of `location` gives a fresh, empty one. */
export const stores: { name: string; location(): Promise<string> }[] = [
  { name: 'sqlite', location: async () => join(temporaryFolder(), 'store.db') },
]
