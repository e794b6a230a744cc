import { emptyHead, type Snapshot } from '../engine/store.ts'

const nothingFor = async (keys: readonly unknown[]): Promise<undefined[]> => keys.map(() => undefined)
const none = async (): Promise<never[]> => []

/** Any workspace of a store that has no tables yet. */
export const emptySnapshot: Snapshot = {
  head: async () => emptyHead,
  records: nothingFor,
  scan: none,
  count: async () => 0,
  operations: nothingFor,
  log: none,
  findVersion: async () => undefined,
  changes: nothingFor,
  changesFrom: none,
  collections: none,
}
