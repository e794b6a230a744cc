import { setTimeout as pause } from 'node:timers/promises'
import type { Cluster } from '../support/postgres.ts'
import type { Scene } from './client.ts'
import type { CommitProxy } from './proxy.ts'
import { type Random, randomOf } from './random.ts'

export interface Postgres {
  cluster: Cluster
  proxy: CommitProxy
}

interface Fault {
  name: string
  /** How many of it each deck holds. */
  copies: number
  /** Resolves once it has happened and its victim is running again. */
  strike(): Promise<void>
}

function hostFaults({ hosts, wire, signal }: Scene, random: Random): Fault[] {
  const victim = () => hosts[random.below(hosts.length)]
  async function kill() {
    const host = victim()
    await host.kill()
    signal.throwIfAborted()
    await host.start()
  }
  return [
    { name: 'host killed', copies: 6, strike: kill },
    { name: 'host paused', copies: 4, strike: () => victim().pause(random.between(20, 400)) },
    { name: 'host paused past its time-outs', copies: 1, strike: () => victim().pause(random.between(1200, 1600)) },
    { name: 'client cut off after its request', copies: 1, strike: () => wire.hangUp('request') },
    { name: 'client cut off before its answer', copies: 1, strike: () => wire.hangUp('answer') },
  ]
}

function postgresFaults({ cluster, proxy }: Postgres): Fault[] {
  return [
    { name: 'connection cut before COMMIT', copies: 3, strike: () => proxy.cutAtCommit('before') },
    { name: 'connection cut during COMMIT', copies: 3, strike: () => proxy.cutAtCommit('during') },
    { name: 'connection cut after COMMIT', copies: 3, strike: () => proxy.cutAtCommit('after') },
    { name: 'PostgreSQL restarted', copies: 1, strike: () => cluster.restart('fast') },
    { name: 'PostgreSQL crashed', copies: 1, strike: () => cluster.restart('immediate') },
  ]
}

function shuffled<T>(items: T[], random: Random) {
  const rest = [...items]
  return items.map(() => rest.splice(random.below(rest.length), 1)[0])
}

/** Each deck starts with one fault of every kind, so that a short run meets them all. */
function* deal(faults: Fault[], random: Random) {
  for (;;) {
    yield* shuffled(faults, random)
    yield* shuffled(
      faults.flatMap((fault) => Array<Fault>(fault.copies - 1).fill(fault)),
      random,
    )
  }
}

/**
 * Strikes one fault at a time, spread over the operations. Some transfer is acknowledged between any two, which shows
 * that the hosts recover by themselves. Gives how many there were of each kind.
 */
export async function inflict(
  scene: Scene,
  postgres: Postgres | undefined,
  plan: { faults: number; operations: number },
) {
  const { history, signal } = scene
  const random = randomOf(scene.seed, 'faults')
  const deck = deal([...hostFaults(scene, random), ...(postgres ? postgresFaults(postgres) : [])], random)
  const struck: Record<string, number> = {}
  for (let number = 1; number <= plan.faults; number++) {
    const due = Math.max((number * plan.operations) / (plan.faults + 1), history.applied + 1)
    while (history.applied < due) await pause(5, undefined, { signal })
    await pause(random.below(20), undefined, { signal })
    const { name, strike } = deck.next().value as Fault
    await strike()
    struck[name] = (struck[name] ?? 0) + 1
  }
  return struck
}
