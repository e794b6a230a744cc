import type { JsonObject } from '../json/value.ts'
import type { Caller } from '../protocol/caller.ts'
import { codes } from '../protocol/codes.ts'
import { DefinitionError } from '../protocol/failure.ts'
import type { Hint, Warning } from '../protocol/outcome.ts'
import type { Fix } from '../protocol/refusal.ts'

/** What `refuse` gives. A handler returns it. */
export class Refused {
  declare private readonly nominal: never
  readonly name: string
  readonly data: JsonObject | undefined
  readonly detail: RefusalDetail

  constructor(name: string, data?: JsonObject, detail: RefusalDetail = {}) {
    this.name = name
    this.data = data
    this.detail = detail
  }
}

export interface RefusalDetail {
  /** In place of the declared message. */
  message?: string
  /** The member of the input that is at fault. */
  pointer?: string
  fix?: Fix
}

/** For each name, its message. With `rule`, it names a specification's rule, and goes out with no prefix. */
export type Refusals<Name extends string = string> = Readonly<Record<Name, string | { message: string; rule: string }>>

/** What every handler gets. */
export interface HandlerContext<Input, Name extends string> {
  input: Input
  caller: Caller
  /** The time of the operation, in whole seconds. Use it in place of the clock, so that a proposal can be accepted. */
  now: string
  refuse(name: Name, data?: JsonObject, detail?: RefusalDetail): Refused
  warn(warning: Warning): void
  hint(hint: Hint): void
}

export function assertCodeName(name: string, owner: string): void {
  if (!/^[a-z][a-z0-9]*(-[a-z0-9]+)*$/.test(name)) {
    throw new DefinitionError(`${owner} has the code "${name}". Write it in lower-kebab-case.`)
  }
  if (Object.hasOwn(codes, name))
    throw new DefinitionError(`${owner} has the code "${name}", which is Waybill's. Rename it.`)
}

export function assertActionName(name: string, what: string): void {
  if (!/^[a-z][a-zA-Z0-9_-]*(\.[a-z][a-zA-Z0-9_-]*)?$/.test(name ?? '')) {
    throw new DefinitionError(`"${name}" cannot name ${what}. Write <subject>.<verb>, such as "task.finish".`)
  }
}

/** An author's code and rule as they go out. */
export function outgoing(app: string, name: string, rule: string | undefined): { code: string; rule: string } {
  return rule === undefined ? { code: `${app}:${name}`, rule: `${app}:${name}` } : { code: name, rule }
}

export function declared(refusal: Refusals[string]): { message: string; rule?: string } {
  return typeof refusal === 'string' ? { message: refusal } : refusal
}
