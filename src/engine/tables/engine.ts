import type { Collection } from '../../define/collection.ts'
import { WaybillError } from '../../protocol/failure.ts'
import type { Engine } from '../engine.ts'
import { Reading } from '../reading.ts'
import type { Store, TableUse } from '../store.ts'
import type { Job } from '../writer.ts'
import type { TableAccess } from './port.ts'
import { Rows } from './rows.ts'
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
    reading.attach(new TableTransaction(model, new Rows(model, access, caller), caller, use === 'rehearse'))
    return work(reading)
  })
}

/** For each store, the mapped tables that were last seen to have no trigger. */
const triggerless = new WeakMap<Store, Set<Collection>>()
/** The rows of each transaction that several operations share. */
const sharedRows = new WeakMap<TableAccess, Rows>()

/** A job that has the mapped tables too. */
export function jobWithTables<T>(engine: Engine, job: Job<T>): Job<T> {
  const { model, store, caller } = engine
  assertHasTables(store)
  const plain = triggerless.get(store) ?? new Set()
  triggerless.set(store, plain)
  const written = tableWrittenBy(engine, job)
  let tables: TableTransaction
  let leads: readonly Job<unknown>[] | undefined
  return {
    ...job,
    shares: written === null || (written !== undefined && plain.has(written)),
    async tables(access, group) {
      const shared = sharedRows.get(access)
      tables = new TableTransaction(model, shared ?? new Rows(model, access, caller), caller, true)
      leads = group.length > 1 && !shared ? group : undefined
      if (leads) sharedRows.set(access, tables.rows)
      if (group.length === 1) await tables.lock(job.commands ?? [])
    },
    async run(ledger) {
      if (leads) await lockForGroup(tables, leads)
      ledger.attach(tables)
      const result = await job.run(ledger)
      tables.end()
      if (written && tables.used)
        plain[(await tables.rows.table(written)).shape.hasTriggers ? 'delete' : 'add'](written)
      return result
    },
  }
}

/**
 * An operation has a transaction of its own, unless the database could not tell: it makes no statement on a table
 * (null), or one insert or update under no caller's settings, which is so as long as that table has no trigger.
 */
function tableWrittenBy({ model }: Engine, { commands, alone }: Job<unknown>): Collection | null | undefined {
  if (!commands || alone || model.definition.rowSecurity) return undefined
  const kinds = commands.map(({ kind }) => (typeof kind === 'string' ? model.commands.get(kind) : undefined))
  if (!kinds.every((kind) => kind?.builtIn)) return undefined
  if (!kinds.some((kind) => kind?.on?.table)) return null
  return kinds.length === 1 && kinds[0]?.builtIn !== 'delete' ? kinds[0]?.on : undefined
}

/**
 * A group holds the locks of unrelated rows, so it could deadlock with a transaction of the application's. It gives up
 * long before the database would choose a victim, and its operations are then run singly.
 */
function lockForGroup(tables: TableTransaction, group: readonly Job<unknown>[]): Promise<void> {
  const { access } = tables.rows
  if (access.dialect.waitBriefly) access.hold(access.dialect.waitBriefly)
  // Each operation of a group makes one statement, so it has nothing to defer.
  if (access.dialect.checkDeferred) access.hold(access.dialect.checkDeferred)
  tables.rows.inGroup = true
  return tables.lock(group.flatMap(({ commands = [] }) => commands))
}

function assertHasTables(store: Store): asserts store is Required<Store> {
  if (!store.withTables)
    throw new WaybillError('configuration', 'Existing tables need the SQLite or the PostgreSQL store.')
}
