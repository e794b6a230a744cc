import type { JsonSchema } from '../json/schema.ts'
import type { JsonObject } from '../json/value.ts'
import { type Caller, isAgent, isGranted, type Right, type SurfaceName } from './caller.ts'
import type { Agent, Mode, Target } from './operation.ts'
import type { Outcome } from './outcome.ts'

/** What a surface needs to offer an action. The CLI's words are its name, split at the dots. */
export interface ActionDescription {
  /** `apply`, `log`, `task.update`, `task.list`, `proposal.accept`. */
  name: string
  description: string
  /** The right that it needs. `admin` is for a person who opened the store, and no host serves it. */
  needs: Right | 'admin'
  /** An agent may not call it. */
  peopleOnly?: boolean
  readOnly: boolean
  /** It can remove or overwrite. */
  destructive?: boolean
  /** The schema of its input, built on first use. */
  input(): JsonSchema
  /** Every address that it can emit, for documents. */
  formats: readonly string[]
  /** The addresses for one input, the primary first. Absent, they are `formats`. A pure function. */
  formatsFor?(input: JsonObject): readonly string[]
  /** It gives `stream` in place of `data`. */
  streams?: boolean
  /** The members of the input that the CLI takes by position, in order. */
  positional?: readonly string[]
  /** Absent, HTTP does not serve it. A `:name` in the path is that member of the input. */
  route?: { method: 'GET' | 'POST'; path: string }
  /** Absent, MCP does not serve it. */
  tool?: string
  /** The author has taken it off these surfaces. */
  hiddenFrom?: readonly SurfaceName[]
  /** The collection that it reads or writes. */
  collection?: CollectionDescription
  /** For a kind of command. Its input is then a `CommandInput`. */
  command?: CommandDescription
}

export interface CollectionDescription {
  name: string
  subject: string
  /** The member of a record that a write gives back as its precondition. */
  guard: 'revision' | 'hash'
  /** The schema of a record as it is read. */
  record(): JsonSchema
}

export interface CommandDescription {
  /** Which of a collection's own kinds it is, if any. Their fields go under `record` or `patch`. */
  builtIn?: 'create' | 'update' | 'upsert' | 'delete'
  /** The schema of the command without `kind`. The precondition is required in it. */
  members(): JsonSchema
  /** The member that carries its precondition, if the caller gives one. */
  precondition?: string
  /** The author's codes that it can refuse with, as they go out. */
  codes: readonly string[]
}

/** The input of `apply`: an envelope, a batch or one command, as it was sent. */
export type ApplyInput = {
  body: unknown
  /** For a bare batch only: an envelope says its own mode. */
  dryRun?: boolean
}

/** The input of a command's action. The engine builds the envelope, so that every surface gives the same digest. */
export type CommandInput = {
  /** One or more commands of this kind, without `kind`. */
  commands: JsonObject[]
  /** Absent, the commands go bare, which an agent may not do. */
  operationId?: string
  mode?: Mode
  intent?: string
  target?: Target
  /** Absent, they are the caller's. */
  person?: string
  agent?: Agent
}

export interface CallOptions {
  /** Ends a stream or a wait. It never takes back a write. */
  signal?: AbortSignal
  /** The bytes that `import` reads. */
  source?: AsyncIterable<Uint8Array>
  /** Told how many records a long action has got through. */
  onProgress?(done: number): void
}

/** Runs an action, here or on a host. It never rejects: a fault comes back masked, as a failure. */
export type Call = (action: string, input: unknown, caller: Caller, options?: CallOptions) => Promise<Outcome>

/** Whether a caller may use an action at all. The engine enforces it; a surface uses it to choose what to list. */
export function mayCall(action: ActionDescription, caller: Caller): boolean {
  if (caller.surface && action.hiddenFrom?.includes(caller.surface)) return false
  if (isAgent(caller) && (action.peopleOnly || action.needs === 'admin')) return false
  if (action.needs === 'admin') return caller.trusted === true
  // The grants of `apply` are those of the kinds in its batch, which are checked one by one.
  if (action.name === 'apply') return caller.grants?.some((grant) => grant !== 'read' && grant !== 'review') ?? true
  return isGranted(caller, action.needs, action.name)
}
