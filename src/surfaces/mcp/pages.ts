import { isObject, type Json, type JsonObject } from '../../json/value.ts'
import type { Outcome, Warning } from '../../protocol/outcome.ts'

/** About ten thousand tokens, which leaves room under the limits that clients put on a tool's result. */
export const pageBytes = 32 * 1024

/**
 * Reads a page that fits a model's context. One that is too long is asked for again with a lower limit, and never cut
 * here, so that its cursor is the action's own. A page always holds at least one item, whole.
 */
export async function fittingPage(read: (input: JsonObject) => Promise<Outcome>, input: JsonObject): Promise<Outcome> {
  let outcome = await read(input)
  for (let limit = Number.POSITIVE_INFINITY; outcome.ok; ) {
    const items = isObject(outcome.data) ? outcome.data.items : undefined
    const fitting = Array.isArray(items) ? countFitting(items) : undefined
    if (fitting === undefined || fitting >= limit) break
    limit = fitting
    const shorter = await read({ ...input, limit })
    if (!shorter.ok) break
    outcome = { ...shorter, warnings: [...(shorter.warnings ?? []), shortened(limit)] }
  }
  return outcome
}

/** Nothing if they all fit. */
function countFitting(items: readonly Json[]): number | undefined {
  let bytes = 0
  for (const [index, item] of items.entries()) {
    bytes += Buffer.byteLength(JSON.stringify(item)) + 1
    if (bytes > pageBytes && index > 0) return index
  }
  return undefined
}

function shortened(limit: number): Warning {
  return {
    rule_name: 'page-shortened',
    message: `This page stops after ${limit}, to stay within ${pageBytes} bytes.`,
    suggested_remediation: 'Send its `next` as `cursor` for the rest, or ask for less.',
  }
}
