import type { Caller } from './caller.ts'

/** Pins, as in `Format-Version`, of which only those apply that the action emits. A client sends all that it knows. */
export const knownVersionsHeader = 'known-format-versions'

/** Marks a result that is a "no", for which the CLI exits with 1. */
export const negativeHeader = 'negative-result'

/** Says that a call comes from a model, through an MCP server that relays it: `mcp; session=ID`. */
export const viaHeader = 'waybill-via'

/** What `GET /whoami` gives. */
export type CallerSummary = Pick<Caller, 'person' | 'workspace' | 'agent' | 'actsFor' | 'grants'>

export function summaryOfCaller({ person, workspace, agent, actsFor, grants }: Caller): CallerSummary {
  return { person, workspace, agent, actsFor, grants }
}
