import type { JsonObject } from '../../../json/value.ts'
import type { Catalogue } from '../../../output/service.ts'
import type { Call } from '../../../protocol/action.ts'
import type { CallerSummary } from '../../../protocol/http.ts'
import type { Surroundings } from '../command.ts'

export interface Connection {
  call: Call
  /** Present where the store is behind a host, whose credential decides the person and the workspace. */
  host?: { whoami(): Promise<CallerSummary> }
}

/** What the CLI of a hosted application is made from. */
export interface Application<C extends Connection = Connection> extends Catalogue {
  /** Tells an envelope from a bare batch, as the processor will. */
  isEnvelope(sent: unknown): sent is JsonObject
  /** The store that the global flags name. It is opened once, by the first command that needs it. */
  connect(surroundings: Surroundings): Promise<C>
  close(): Promise<void>
}

/** The name of one of an application's environment variables: `TASKS_STORE`. */
export function variableOf(program: string, setting: 'STORE' | 'TOKEN'): string {
  return `${program.toUpperCase().replaceAll('-', '_')}_${setting}`
}
