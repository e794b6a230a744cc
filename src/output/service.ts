import type { JsonObject } from '../json/value.ts'
import type { ActionDescription, Call } from '../protocol/action.ts'
import type { Limits } from '../protocol/limits.ts'
import { formatAt, type Publisher } from './envelope.ts'
import { checkPins, type Pin, type Versions } from './pins.ts'

/** Everything that an application offers. It is known without opening a store. */
export interface Catalogue extends Publisher {
  description?: string
  actions: ReadonlyMap<string, ActionDescription>
  /** The author's own refusal codes as they go out, each with its meaning. */
  codes: ReadonlyMap<string, string>
  examples: readonly { command: string; description: string }[]
  limits: Limits
}

/** What a surface is handed. It decodes, calls and encodes, and holds no rule of its own. */
export interface Service extends Catalogue {
  call: Call
}

/** Checks pins against what an action emits for one input. Throws as `checkPins` does. */
export function preflight(
  catalogue: Catalogue,
  action: ActionDescription,
  input: JsonObject,
  pins: readonly Pin[],
): Versions {
  if (pins.length === 0) return unpinned
  const emitted = (action.formatsFor?.(input) ?? action.formats).map((address) => formatAt(catalogue, address))
  return checkPins(pins, emitted, emitted[0])
}

export const unpinned: Versions = new Map()
