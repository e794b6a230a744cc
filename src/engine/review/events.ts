import type { EmittedEvent } from '../../define/policy.ts'
import type { Json } from '../../json/value.ts'
import { newId } from '../../processor/batch-state.ts'
import type { Keeping } from '../ledger.ts'
import { OwnCollection } from '../records/own-collection.ts'

export const eventStatuses = ['pending', 'done', 'failed', 'cancelled'] as const

export interface StoredEvent {
  id: string
  name: string
  /** Null once it is done, or has been erased. */
  data: Json
  status: (typeof eventStatuses)[number]
  /** The commit that emitted it, and for whom. */
  tx: number
  person: string
  attempts: number
  /** Milliseconds since 1970: when it is next tried or, during a delivery, when the lease ends. */
  dueAt: number
  /** Why the last attempt failed. */
  error?: string
}

export const events = new OwnCollection<StoredEvent>('events', [['status', 'dueAt'], ['status']])

export function keepEvents(emitted: readonly EmittedEvent[], person: string, time: number): Keeping {
  return (keep, tx) => {
    for (const { name, data } of emitted) {
      const id = newId('event')
      keep(events, id, { id, name, data, status: 'pending', tx, person, attempts: 0, dueAt: time * 1000 })
    }
  }
}
