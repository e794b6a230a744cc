import { StoreFault } from '../engine/store.ts'
import { WaybillError } from '../protocol/failure.ts'

/** How long a turn waits for its lock, unless the store is told otherwise. */
export const defaultLockTimeoutMs = 15_000

export function unavailable(location: string, reason: string, cause?: unknown): WaybillError {
  return new StoreFault('store-unavailable', `The store at ${location} cannot be used: ${reason}.`, {}, { cause })
}

export function busy(location: string): WaybillError {
  return new StoreFault('store-busy', `The store at ${location} is busy, and nothing was written. Send it again.`)
}

/** A connection serves others once its work has ended, so a straggler must not reach it. */
export function usedTooLate(): Error {
  return new Error('A snapshot or a turn was used after its work had ended.')
}

export function codeOf(error: unknown): string {
  return String((error as { code?: unknown } | null)?.code ?? '')
}

/** A count or a time from a store's options. */
export function setting<Name extends string>(
  options: Partial<Record<NoInfer<Name>, number>>,
  name: Name,
  fallback: number,
): number {
  const value = options[name] ?? fallback
  if (Number.isInteger(value) && value >= 1 && value <= 1e9) return value
  throw new WaybillError('configuration', `The store's ${name} must be a whole number from 1 to 1000000000.`)
}
