import { setMaxListeners } from 'node:events'
import { join } from 'node:path'
import { type Host, openApp, type Page } from 'waybill'
import type { CommitSummary } from '../../src/protocol/commit.ts'
import { startCluster } from '../support/postgres.ts'
import { accountId, bank, openingBalance } from './bank.ts'
import type { Flaw } from './broken-stores.ts'
import { check } from './checker.ts'
import { Client, person, type Scene } from './client.ts'
import { inflict, type Postgres } from './faults.ts'
import { type Account, History } from './history.ts'
import { HostProcess } from './hosts.ts'
import { startProxy } from './proxy.ts'
import { Wire } from './wire.ts'

export interface Plan {
  store: 'sqlite' | 'postgres'
  /** The clients go on until this many transfers have been acknowledged and every fault has struck. */
  operations: number
  faults: number
  seed: number
  clients: number
  accounts: number
  /** A run that takes longer fails. */
  seconds: number
  flaw?: Flaw
}

async function ask<T>(host: Host, action: string, input: unknown) {
  const outcome = await host.call(action, input)
  if (!outcome.ok) throw new Error(`${action} failed. ${outcome.error.message}`)
  return outcome.data as T
}

async function everyPage<T>(host: Host, action: string) {
  const all: T[] = []
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page: Page<T> = await ask(host, action, { limit: 1000, ...(cursor && { cursor }) })
    all.push(...page.items)
    cursor = page.next
  }
  return all
}

async function withBank<T>(store: string, work: (host: Host) => Promise<T>) {
  const host = await openApp(bank, { store })
  return work(host).finally(() => host.close())
}

/** A commit for each account, because the log lists only a commit's first changes and the checker hashes them all. */
async function openAccounts(host: Host, count: number) {
  const ids = Array.from({ length: count }, (_, index) => accountId(index))
  const record = { balance: openingBalance }
  await Promise.all(ids.map((id) => ask(host, 'account.create', { commands: [{ id, record }] })))
  const { token } = await ask<{ token: string }>(host, 'token.create', { person })
  return { token, opening: { ids, tx: count } }
}

async function readStore(host: Host) {
  const log = await everyPage<CommitSummary>(host, 'log')
  return { log: log.reverse(), accounts: await everyPage<Account>(host, 'account.list') }
}

async function runClients(scene: Scene, postgres: Postgres | undefined, plan: Plan) {
  let struck: Record<string, number> | undefined
  async function keepTransferring(_: unknown, number: number) {
    const client = new Client(scene, number)
    while (!struck || scene.history.applied < plan.operations) await client.transfer()
  }
  async function keepStriking() {
    struck = await inflict(scene, postgres, plan)
  }
  await Promise.all([keepStriking(), ...Array.from({ length: plan.clients }, keepTransferring)])
  return struck ?? {}
}

/** Three hosts serve the clients through the faults. It throws if a host ends by itself or the time runs out. */
async function serveClients(plan: Plan, command: string[], token: string, history: History, postgres?: Postgres) {
  const end = new AbortController()
  const fail = (error: unknown) => end.abort(error)
  setMaxListeners(0, end.signal)
  const late = () => new Error(`After ${plan.seconds} seconds, ${history.applied} transfers had been acknowledged.`)
  const timer = setTimeout(() => fail(late()), plan.seconds * 1000)
  const hosts = Array.from({ length: 3 }, () => new HostProcess(command, fail))
  const wire = new Wire(token)
  try {
    await Promise.all(hosts.map((host) => host.start()))
    return await runClients({ ...plan, hosts, wire, history, signal: end.signal }, postgres, plan)
  } catch (error) {
    fail(error)
    throw end.signal.reason
  } finally {
    clearTimeout(timer)
    wire.close()
    await Promise.all(hosts.map((host) => host.kill()))
  }
}

async function startPostgres(): Promise<Postgres> {
  const cluster = await startCluster()
  return { cluster, proxy: await startProxy(cluster.url) }
}

/** Runs a plan on a new store, with the host that `buildHost` made, and checks what came of it. */
export async function torture(plan: Plan, program: string, folder: string, history = new History()) {
  const postgres = plan.store === 'postgres' ? await startPostgres() : undefined
  try {
    const store = postgres?.cluster.url ?? join(folder, 'bank.db')
    const { token, opening } = await withBank(store, (host) => openAccounts(host, plan.accounts))
    const command = [program, postgres?.proxy.url ?? store, ...(plan.flaw ? [plan.flaw] : [])]
    const struck = await serveClients(plan, command, token, history, postgres)
    const evidence = { history, opening, ...(await withBank(store, readStore)) }
    return { struck, evidence, breaches: check(evidence) }
  } finally {
    postgres?.proxy.close()
    await postgres?.cluster.destroy()
  }
}
