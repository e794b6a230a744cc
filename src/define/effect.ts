import type { Answer } from '../protocol/answer.ts'
import { DefinitionError } from '../protocol/failure.ts'
import type { WireCommand } from '../protocol/operation.ts'
import { assertSchema, type Schema } from '../protocol/schema.ts'
import type { Collection, RecordOf } from './collection.ts'
import { assertActionName } from './handler.ts'

export interface Delivery<Data> {
  /** The same on every attempt: give it to the provider as its idempotency key. */
  id: string
  data: Data
  /** From 1. */
  attempt: number
  /** Aborts when the lease ends, after which another worker may deliver the event. */
  signal: AbortSignal
  get<C extends Collection>(collection: C, id: string): Promise<RecordOf<C> | undefined>
  /** Records the outcome, as one operation that is applied once however often the event is delivered. */
  record(commands: WireCommand[]): Promise<Answer>
}

export interface Effect<Data = unknown> {
  name: string
  description: string
  /** The data of its events. */
  schema: Schema<Data, unknown>
  /** Tries before an event is `failed`. The default is 8. */
  attempts?: number
  /** The wait after the first failure, which doubles with each. The default is 1,000. */
  backoffMs?: number
  /** How long one delivery may take. The default is 30,000. */
  leaseMs?: number
  run(delivery: Delivery<never>): unknown
}

/** Work in the outside world, such as mail or a payment. It gets each of its events at least once, after the commit. */
export function defineEffect<Input, Output>(
  effect: Omit<Effect, 'schema' | 'run'> & { schema: Schema<Input, Output>; run(delivery: Delivery<Output>): unknown },
): Effect<Input> {
  assertActionName(effect.name, 'an effect')
  assertSchema(effect.schema, `The effect "${effect.name}"`)
  if (typeof effect.run !== 'function') throw new DefinitionError(`The effect "${effect.name}" needs a run function.`)
  return effect
}
