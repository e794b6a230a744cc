// Stores with one fault each, to show that the checker can fail.
import type { RecordRow, Store, Turn, Writes } from 'waybill/store'

type Write = Store['write']

function replacing<T extends object>(target: T, members: Partial<T>): T {
  return new Proxy(target, {
    get(_, name) {
      const member = Reflect.get(name in members ? members : target, name)
      return typeof member === 'function' ? member.bind(target) : member
    },
  })
}

function everyThird() {
  let turns = 0
  return () => ++turns % 3 === 0
}

function withTurns(store: Store, change: (turn: Turn) => Partial<Turn>): Write {
  return (workspace, wanted, work) => store.write(workspace, wanted, (turn) => work(replacing(turn, change(turn))))
}

function withWrites(store: Store, change: (writes: Writes) => Writes): Write {
  return withTurns(store, (turn) => ({ save: (writes) => turn.save(change(writes)) }))
}

const flaws = {
  /** It reports some turns as durable, and has kept nothing of them. */
  'forgets commits'(store: Store): Write {
    const isDue = everyThird()
    return withTurns(store, (turn) => (isDue() ? { save: async () => {} } : { save: (writes) => turn.save(writes) }))
  },

  /** It files operations where no lookup finds them. */
  'forgets operations': (store: Store): Write =>
    withWrites(store, (writes) => ({
      ...writes,
      log: writes.log?.map((row) => ({ ...row, person: `clerk-${row.tx}` })),
    })),

  /** A turn finds records as this host first saw them. */
  'reads stale records'(store: Store): Write {
    const first = new Map<string, RecordRow>()
    const stale = (row?: RecordRow) => row && (first.get(row.id) ?? first.set(row.id, row).get(row.id))
    return withTurns(store, ({ found }) => ({ found: { ...found, records: found.records.map(stale) } }))
  },

  /** It keeps a commit without one of the records that it changed. */
  'tears commits'(store: Store): Write {
    const isDue = everyThird()
    return withWrites(store, (writes) => (isDue() ? { ...writes, records: writes.records?.slice(1) } : writes))
  },

  /** Its head names a version that no commit made. */
  'misplaces the head': (store: Store): Write =>
    withWrites(store, (writes) => ({ ...writes, head: writes.head && { ...writes.head, version: 'f'.repeat(64) } })),
}

export type Flaw = keyof typeof flaws

export function withFlaw(store: Store, flaw: Flaw): Store {
  return replacing(store, { write: flaws[flaw](store) })
}
