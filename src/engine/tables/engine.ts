import { WaybillError } from '../../protocol/failure.ts'
import type { Engine } from '../engine.ts'
import { Reading } from '../reading.ts'
import type { Store, TableUse } from '../store.ts'
import type { Job } from '../writer.ts'
import { TableTransaction } from './transaction.ts'

/** A reading that has the mapped tables too. */
export function readWithTables<T>(
  { model, store, caller, now }: Engine,
  workspace: string,
  use: TableUse,
  work: (reading: Reading) => Promise<T>,
): Promise<T> {
  assertHasTables(store)
  return store.withTables(workspace, use, (snapshot, access) => {
    const reading = new Reading(model, snapshot, now())
    reading.attach(new TableTransaction(model, access, caller, use === 'rehearse'))
    return work(reading)
  })
}

/** A job that has the mapped tables too, and so a transaction of its own. */
export function jobWithTables<T>({ model, store, caller }: Engine, job: Job<T>): Job<T> {
  assertHasTables(store)
  let tables: TableTransaction
  return {
    ...job,
    async tables(access) {
      tables = new TableTransaction(model, access, caller, true)
      await tables.lock(job.commands ?? [])
    },
    async run(ledger) {
      ledger.attach(tables)
      const result = await job.run(ledger)
      tables.end()
      return result
    },
  }
}

function assertHasTables(store: Store): asserts store is Required<Store> {
  if (!store.withTables)
    throw new WaybillError('configuration', 'Existing tables need the SQLite or the PostgreSQL store.')
}
