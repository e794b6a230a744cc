import type { JsonObject } from '../json/value.ts'
import type { Agent } from './operation.ts'

export type SurfaceName = 'cli' | 'http' | 'mcp'

/** Who is calling, as the credential or the login says. Nothing in an envelope widens it. */
export interface Caller {
  person: string
  workspace: string
  /** The agent that the credential or the command line names. It goes into the envelopes built for this caller. */
  agent?: Agent
  /** The client that the host checked, such as `mcp`. It makes the caller an agent, and enters no envelope. */
  client?: string
  /** The session to record where the envelope names none. It enters no envelope. */
  session?: string
  /** Other people whom this caller may act for. */
  actsFor?: readonly string[]
  /** What the credential allows: `read`, `write`, `propose`, `review`, an action's name, or `task.*`. Absent, all. */
  grants?: readonly string[]
  /** The caller opened the store itself, so it may name any person, import and make tokens. */
  trusted?: boolean
  /** The id of the Waybill token that it holds, so that revoking the token reaches its streams and proposals. */
  token?: string
  /** Where the call came in. What the author hides from a surface cannot be reached through its `apply` either. */
  surface?: SurfaceName
  /** Whatever else the credential says, for scopes and the policy. */
  claims?: JsonObject
}

export const defaultWorkspace = 'default'

export function isAgent(caller: Caller): boolean {
  return caller.agent !== undefined || caller.client !== undefined
}

export function mayActFor(caller: Caller, person: string): boolean {
  return caller.person === person || caller.trusted === true || (caller.actsFor?.includes(person) ?? false)
}

export type Right = 'read' | 'propose' | 'write' | 'review'

/** Whether the credential covers the action or kind `name`. Whoever may write may also preview and propose. */
export function isGranted(caller: Caller, right: Right, name: string): boolean {
  const covers = (grant: string): boolean =>
    isRight(grant)
      ? grant === right || (grant === 'write' && right === 'propose')
      : right !== 'review' && fits(name, grant)
  return caller.grants?.some(covers) ?? true
}

export function isRight(grant: string): grant is Right {
  return grant === 'read' || grant === 'propose' || grant === 'write' || grant === 'review'
}

/** Whether a name is `pattern`, or falls under one such as `task.*`. */
export function fits(name: string, pattern: string): boolean {
  return name === pattern || (pattern.endsWith('.*') && name.startsWith(pattern.slice(0, -1)))
}

export function isWorkspace(name: unknown): boolean {
  return typeof name === 'string' && /^[A-Za-z0-9][\w.:-]{0,127}$/.test(name)
}
