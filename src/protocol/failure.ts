import type { JsonObject } from '../json/value.ts'
import { type Code, entryOf } from './codes.ts'
import type { ErrorData, Failure, Hint } from './outcome.ts'
import { commandLine } from './shell.ts'

export type FailureDetail = Partial<Omit<ErrorData, 'code' | 'message' | 'exit_code'>>

/** A fault whose code and message are safe to show to any caller. */
export class WaybillError extends Error {
  override name = 'WaybillError'
  readonly code: Code | (string & {})
  readonly detail: FailureDetail

  constructor(code: Code | (string & {}), message: string, detail: FailureDetail = {}, options?: ErrorOptions) {
    super(message, options)
    this.code = code
    this.detail = detail
  }
}

/** A mistake in a definition. It is thrown at start-up, and says what to do. */
export class DefinitionError extends WaybillError {
  override name = 'DefinitionError'

  constructor(message: string, options?: ErrorOptions) {
    super('configuration', message, {}, options)
  }
}

export function failure(
  program: string,
  code: Code | (string & {}),
  message: string,
  detail: FailureDetail = {},
): Failure {
  const { rule, exit } = entryOf(code)
  return {
    ok: false,
    error: {
      code,
      message,
      rule_name: code.slice(code.indexOf(':') + 1),
      spec_ref: rule === code ? null : rule,
      entity_id: null,
      unmet_clauses: [],
      exit_code: exit,
      metadata: {} satisfies JsonObject,
      ...detail,
      remediation: detail.remediation?.length ? detail.remediation : [firstAid(program, exit)],
    },
  }
}

function firstAid(program: string, exit: number): Hint {
  if (exit >= 20) return { command: commandLine(program, 'formats'), description: 'List the versions that are served.' }
  if (exit >= 3) return { command: commandLine(program, 'doctor'), description: 'Check the set-up.' }
  return { command: commandLine(program, '--help'), description: 'List the commands and their flags.' }
}

/** Masks a thrown value, once, at the edge. What is masked goes to `report`, which is for the operator's eyes. */
export function failureOf(program: string, thrown: unknown, report: (fault: unknown) => void): Failure {
  if (thrown instanceof WaybillError) return failure(program, thrown.code, thrown.message, thrown.detail)
  report(thrown)
  return failure(program, 'internal', `${program} met a fault of its own. Its log has the cause.`)
}
