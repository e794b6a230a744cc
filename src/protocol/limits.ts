import { defaultDepth } from '../json/parse.ts'

export interface Limits {
  /** Bytes in one envelope, and in one imported record. */
  envelopeBytes: number
  /** Commands in one batch, nested ones included. */
  commands: number
  /** Levels of nesting in any input. */
  depth: number
  /** Records in a page, at most. */
  page: number
  /** Milliseconds that a handler, a rule or the policy may take. */
  handlerMs: number
  /** Operations that may wait for the writer. Beyond it they get `store-busy`. */
  queue: number
}

export const defaultLimits: Limits = {
  envelopeBytes: 8 * 1024 * 1024,
  commands: 10_000,
  depth: defaultDepth,
  page: 1000,
  handlerMs: 5000,
  queue: 10_000,
}

export const defaultPageSize = 50
