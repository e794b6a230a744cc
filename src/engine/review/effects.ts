import type { Collection } from '../../define/collection.ts'
import type { Delivery, Effect } from '../../define/effect.ts'
import { admit } from '../../processor/admit.ts'
import { refuseWhole } from '../../processor/answer.ts'
import { type Answer, refusalsOf } from '../../protocol/answer.ts'
import { envelopeFormat, type WireCommand } from '../../protocol/operation.ts'
import type { Engine } from '../engine.ts'
import { submit } from '../operation.ts'
import type { Reading } from '../reading.ts'
import { events, type StoredEvent } from './events.ts'

const defaults = { attempts: 8, backoffMs: 1000, leaseMs: 30_000 }
const longestWaitMs = 3_600_000
const atOnce = 8
const pollMs = 500

export interface Worked {
  delivered: number
  /** Attempts that failed, whether or not the event will be tried again. */
  failed: number
}

/** Delivers the events that are due, in every workspace. With `follow` it goes on until `signal` aborts. */
export async function workEffects(
  engine: Engine,
  { follow, signal }: { follow?: boolean; signal?: AbortSignal },
): Promise<Worked> {
  const worked = { delivered: 0, failed: 0 }
  if (engine.model.effects.size === 0) return worked
  for (let busy = true; !signal?.aborted && !engine.closed; ) {
    if (!busy && !(follow && (await engine.pause('', pollMs, signal)))) break
    busy = false
    try {
      for (const workspace of await engine.store.workspaces()) {
        const leased = await lease(engine, workspace)
        for (const done of await Promise.all(leased.map((event) => deliver(engine, workspace, event))))
          worked[done ? 'delivered' : 'failed']++
        busy ||= leased.length > 0
      }
    } catch (fault) {
      if (!follow) throw fault
      if (!engine.closed) engine.options.report(fault)
    }
  }
  return worked
}

async function due(engine: Engine, { source }: Reading): Promise<StoredEvent[]> {
  const found: StoredEvent[] = []
  const where = { status: 'pending', dueAt: { lte: engine.now() } } as const
  for await (const event of events.each(source, { where, order: 'dueAt', pageSize: atOnce })) {
    if (engine.model.effects.has(event.name) && found.push(event) === atOnce) break
  }
  return found
}

/** A lease is a later due time, so the event of a worker that dies simply comes due again. */
async function lease(engine: Engine, workspace: string): Promise<StoredEvent[]> {
  if ((await engine.read(workspace, (reading) => due(engine, reading))).length === 0) return []
  return engine.write(workspace, {
    repeatable: true,
    async run(ledger) {
      const next = (await due(engine, ledger)).map((event): StoredEvent => {
        const { attempts, leaseMs } = settingsOf(engine, event)
        if (event.attempts >= attempts)
          return { ...event, status: 'failed', error: 'The last delivery did not finish.' }
        return { ...event, attempts: event.attempts + 1, dueAt: engine.now() + leaseMs }
      })
      await ledger.keep((keep) => {
        for (const event of next) keep(events, event.id, event)
      })
      return next.filter((event) => event.status === 'pending')
    },
  })
}

function settingsOf(engine: Engine, event: StoredEvent): Effect & typeof defaults {
  const effect = engine.model.effects.get(event.name) as Effect
  const { attempts = defaults.attempts, backoffMs = defaults.backoffMs, leaseMs = defaults.leaseMs } = effect
  return { ...effect, attempts, backoffMs, leaseMs }
}

async function deliver(engine: Engine, workspace: string, event: StoredEvent): Promise<boolean> {
  const { run, attempts, backoffMs, leaseMs } = settingsOf(engine, event)
  const lease = new AbortController()
  const timer = setTimeout(() => lease.abort(new Error(`The delivery took more than ${leaseMs} ms.`)), leaseMs)
  const delivery = {
    id: event.id,
    data: event.data,
    attempt: event.attempts,
    signal: lease.signal,
    get: (collection: Collection, id: string) =>
      engine.read(workspace, async ({ source }) => (await source.get(collection, id))?.record ?? undefined),
    record: (commands: WireCommand[]) => recordOutcome(engine, workspace, event, commands),
  }
  let settled: Partial<StoredEvent> = { status: 'done', data: null, error: undefined }
  try {
    const expired = new Promise((_, reject) =>
      lease.signal.addEventListener('abort', () => reject(lease.signal.reason)),
    )
    await Promise.race([expired, run(delivery as Delivery<never>)])
  } catch (fault) {
    engine.options.report(fault)
    const wait = Math.min(backoffMs * 2 ** (event.attempts - 1), longestWaitMs) * (1 + Math.random() / 4)
    const error = String(fault instanceof Error ? fault.message : fault)
      .slice(0, 500)
      .toWellFormed()
    settled = {
      status: event.attempts >= attempts ? 'failed' : 'pending',
      dueAt: Math.round(engine.now() + wait),
      error,
    }
  } finally {
    clearTimeout(timer)
  }
  await engine.write(workspace, {
    repeatable: true,
    async run(ledger) {
      const now = await events.get(ledger.source, event.id)
      const ours = now?.status === 'pending' && now.attempts === event.attempts
      if (now && (ours || settled.status === 'done'))
        await ledger.keep((keep) => keep(events, event.id, { ...now, ...settled }))
    },
  })
  return settled.status === 'done'
}

/** A later delivery may word its commands differently; the id is the same, so the first outcome stands. */
async function recordOutcome(
  engine: Engine,
  workspace: string,
  event: StoredEvent,
  commands: WireCommand[],
): Promise<Answer> {
  const by = { person: event.person, agent: { name: `effect:${event.name}` } }
  const submission = await admit(
    { format: envelopeFormat, operationId: event.id, mode: 'apply', by, commands },
    false,
    engine.model.limits,
  )
  const { answer } = submission.refusals
    ? { answer: refuseWhole(submission, true, submission.refusals) }
    : await submit(engine, { ...by, workspace, trusted: true }, submission)
  const [first] = refusalsOf(answer)
  if (first && first.code !== 'operation-reused')
    throw new Error(`The outcome of ${event.id} was refused: ${first.message}`)
  return answer
}
