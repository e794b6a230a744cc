import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { callOn } from '../engine/call.ts'
import type { ActionTable } from '../engine/catalogue.ts'
import { Engine, type EngineOptions } from '../engine/engine.ts'
import type { Store } from '../engine/store.ts'
import { sparingly } from '../engine/store-fault.ts'
import type { Service } from '../output/service.ts'
import type { App } from './app.ts'
import { openStore, type StoreLocation } from './open-store.ts'

/** An application on a store that this process opened itself. */
export interface Local {
  service: Service
  engine: Engine
}

export async function openLocal(
  app: App,
  table: ActionTable,
  location: StoreLocation,
  options: Pick<EngineOptions, 'now' | 'report'>,
): Promise<Local> {
  const report = sparingly(options.report, options.now)
  const engine = new Engine(app['~model'], await openStore(location), { ...options, report, openStore, scratchStore })
  return { engine, service: { ...table, call: callOn(engine, table) } }
}

async function scratchStore(): Promise<Store> {
  const folder = await mkdtemp(join(tmpdir(), 'waybill-'))
  const store = await openStore(join(folder, 'store.db'))
  const close = store.close.bind(store)
  return Object.assign(store, { close: () => close().finally(() => rm(folder, { recursive: true, force: true })) })
}
