import { getRandomValues } from 'node:crypto'
import { monotonicFactory } from 'ulid'
import type { Model } from '../define/model.ts'
import type { EmittedEvent } from '../define/policy.ts'
import type { JsonObject } from '../json/value.ts'
import type { WireRecord } from '../protocol/answer.ts'
import type { Caller } from '../protocol/caller.ts'
import type { Mode } from '../protocol/operation.ts'
import type { Hint, Warning } from '../protocol/outcome.ts'
import type { Verdict } from './blame.ts'
import { Overlay } from './overlay.ts'
import type { Source } from './source.ts'
import type { Ran, Write } from './writes.ts'

/** Where the writes to existing tables go. The database decides what a row becomes, so they cannot wait in an overlay. */
export interface WriteThrough {
  overlay: Overlay
  put(write: Write, fields: JsonObject): Promise<Ran<WireRecord>>
  remove(write: Write): Promise<Ran<{ id: string; deleted: true }>>
  /** Ends the batch: gives what deferred constraints have against it, and brings rows and outcomes up to date. */
  settle(outcomes: Ran[]): Promise<Verdict['blamed']>
}

export interface BatchTerms {
  model: Model
  caller: Caller
  mode: Mode
  now: string
  /** In an envelope, every command gives its precondition. */
  enveloped: boolean
  /** With no log, only a precondition can tell a second try from a first. */
  logged: boolean
  /** The ids that an earlier run generated, to be handed out again in their order. */
  reuseIds?: readonly string[]
  tables?: WriteThrough
}

/** What a batch has done so far. */
export class BatchState {
  readonly terms: BatchTerms
  readonly overlay: Overlay
  readonly events: EmittedEvent[] = []
  readonly warnings: Warning[] = []
  readonly hints: Hint[] = []
  /** The kinds that ran, nested ones too. */
  readonly kinds = new Set<string>()
  /** The generated ids, in order. */
  readonly ids = new Set<string>()
  requestId: string | undefined
  /** The index of the command that is running. */
  step = 0
  /** How many commands have run, nested ones too. */
  runs = 0

  constructor(terms: BatchTerms, source: Source) {
    this.terms = terms
    this.overlay = terms.tables?.overlay ?? new Overlay(source)
  }

  newId(prefix: string): string {
    const id = this.terms.reuseIds?.[this.ids.size] ?? newId(prefix)
    this.ids.add(id)
    return id
  }

  /** Whether an id was made just now, so that no store can have it. */
  isFresh(id: string): boolean {
    return !this.terms.reuseIds && this.ids.has(id)
  }
}

// The library's own source of randomness makes a system call for each character.
const pool = new Uint8Array(4096)
let used = pool.length
const ulid = monotonicFactory(() => {
  if (used === pool.length) {
    getRandomValues(pool)
    used = 0
  }
  return (pool[used++] as number) / 256
})

export function newId(prefix: string): string {
  return `${prefix}:${ulid()}`
}
