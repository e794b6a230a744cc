import type { Json } from '../json/value.ts'
import type { Change } from '../protocol/answer.ts'
import type { Caller } from '../protocol/caller.ts'
import type { Agent } from '../protocol/operation.ts'
import type { Collection, RecordOf } from './collection.ts'
import type { ReadView } from './view.ts'

export interface EmittedEvent {
  /** The name of its effect. */
  name: string
  data: Json
}

/** What an operation would do. */
export interface Consequences {
  /** The kinds of its commands, nested ones too, each once. An undo has the one kind `undo`. */
  kinds: readonly string[]
  changes: readonly Change[]
  /** The changes to one collection, typed. */
  changesTo<C extends Collection>(
    collection: C,
  ): { id: string; before: RecordOf<C> | null; after: RecordOf<C> | null }[]
  events: readonly EmittedEvent[]
  /** The whole model as it is before the changes. */
  view: ReadView
}

export type Decision = 'allow' | 'review' | 'refuse' | { decision: 'review' | 'refuse'; reason: string }

export interface Policy {
  /** `caller.agent` is set for every agent, however it came to be known as one. Absent, everything is allowed. */
  decide?(context: Consequences & { caller: Caller }): Decision | Promise<Decision>
  /** Who may accept or reject a proposal. Absent, its person and whoever may act for them. Never an agent. */
  mayAccept?(
    context: Consequences & { caller: Caller; proposal: { id: string; person: string; agent?: Agent } },
  ): boolean | Promise<boolean>
}
