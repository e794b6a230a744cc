// One host process. It tells its parent where it listens, and goes when its parent does.
import { openApp } from 'waybill'
import { openPostgresStore, openSqliteStore } from 'waybill/store'
import { bank } from './bank.ts'
import { type Flaw, withFlaw } from './broken-stores.ts'

const [location, flaw] = process.argv.slice(2)
process.on('disconnect', () => process.exit())

// The short time-out lets a pause outlast a host's hold on the lock.
const store = location.startsWith('postgres:')
  ? openPostgresStore(location, { idleTimeoutMs: 1000 })
  : openSqliteStore(location)
const host = await openApp(bank, { store: flaw ? withFlaw(store, flaw as Flaw) : store })
const { url } = await host.listen({ port: 0 })
process.send?.(url)
