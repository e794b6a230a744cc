import type { Model } from '../define/model.ts'
import { isObject, type Json, type JsonObject } from '../json/value.ts'
import { type Answer, refusalsOf } from '../protocol/answer.ts'
import { failure } from '../protocol/failure.ts'
import type { Failure, Hint, Outcome } from '../protocol/outcome.ts'
import type { Fix, Refusal } from '../protocol/refusal.ts'
import { commandLine, commandLineFor } from '../protocol/shell.ts'
import type { Answered } from './operation.ts'

/** An answer as an action's outcome. A refused operation is an error, led by its first refusal. */
export function outcomeOf(
  model: Model,
  { answer, tx, warnings, hints = [], requestId }: Answered,
  sent?: unknown,
): Outcome {
  if (answer.ok) {
    const proposal = answer.mode === 'propose' && answer.proposal
    const next = proposal
      ? [
          {
            command: commandLine(model.name, 'proposal', 'show', proposal.id),
            description: 'See what became of the proposal.',
          },
        ]
      : hints
    return { ok: true, format: 'operation.answer', data: answer, tx, warnings, hints: next, requestId }
  }
  const refused = answer.refusals.length > 0 ? undefined : answer.results.find((result) => !result.ok)
  const commands = isObject(sent) && 'kind' in sent ? [sent] : isObject(sent) ? sent.commands : sent
  const command = refused && Array.isArray(commands) ? (commands[refused.index] as JsonObject) : undefined
  const refusals = refusalsOf(answer)
  const { error } = refusalFailure(
    model,
    refusals,
    remediesFor(model, answer, refusals[0] as Refusal, refused?.kind, sent),
  )
  if (refused && !refused.ok && answer.results.length > 1) error.message = refused.error
  if (typeof command?.id === 'string') error.entity_id = command.id
  if (answer.operation) error.metadata = { operation_id: answer.operation.id }
  error.answer = answer
  return { ok: false, error, warnings }
}

/** Refusals as an error, for an operation or for any other action. */
export function refusalFailure(model: Model, refusals: readonly Refusal[], remediation?: Hint[]): Failure {
  const { code, rule, message, record, data } = refusals[0] as Refusal
  return failure(model.name, code, message, {
    spec_ref: rule === code ? null : rule,
    entity_id: record?.id ?? (typeof data?.id === 'string' ? data.id : null),
    unmet_clauses: refusals.slice(0, 20).map((each) => ({
      clause: each.pointer ? `${each.pointer}: ${each.message}` : each.message,
      fix: describe(each.fix),
    })),
    metadata: { refusals: refusals.slice(0, 20) as unknown as Json },
    remediation,
  })
}

function describe(fix: Fix | undefined): string {
  if (!fix) return 'Change what the clause names, and send it again.'
  if ('read' in fix)
    return `Read ${fix.read.map(({ list, id }) => `${list}/${id}`).join(', ')} again, and work from what is there now.`
  if ('command' in fix) return `Send this in its place: ${JSON.stringify(fix.command)}`
  return `Apply this JSON Patch: ${JSON.stringify(fix.patch)}`
}

function remediesFor(
  model: Model,
  answer: Answer,
  { code, fix, record }: Refusal,
  kind: string | undefined,
  sent: unknown,
): Hint[] {
  const { name } = model
  const reads = fix && 'read' in fix ? fix.read : record && code === 'record-in-use' ? [record] : []
  const hints = reads.slice(0, 5).flatMap(({ list, id }) => {
    const subject = model.collections.get(list)?.subject
    return subject
      ? [{ command: commandLineFor([name, subject, 'show'], id), description: `Read the ${subject} as it is now.` }]
      : []
  })
  if (code.startsWith('operation-') && answer.operation) {
    hints.push({
      command: commandLine(name, 'operation', 'show', answer.operation.id),
      description: 'See what the first try did.',
    })
  }
  const definition = kind === undefined ? undefined : model.commands.get(kind)
  if (code === 'record-missing' && definition?.on) {
    hints.push({
      command: commandLine(name, definition.on.subject, 'list'),
      description: `List the ${definition.on.name}.`,
    })
  }
  if (definition)
    hints.push({
      command: commandLine(name, ...definition.kind.split('.'), '--help'),
      description: `See what ${kind} takes.`,
    })
  if (code === 'mode-not-allowed') {
    hints.push({
      command: commandLine(name, 'proposal', 'list'),
      description: 'See what is waiting for review. To propose this change, send it again in the mode propose.',
    })
    const proposal =
      fix && isObject(sent) && !answer.results.some((result) => result.kind === 'undo')
        ? JSON.stringify({ ...sent, mode: 'propose' })
        : ''
    if (proposal && proposal.length < 2000) {
      hints.push({
        command: `${commandLine('printf', '%s', proposal)} | ${commandLine(name, 'apply', '-')}`,
        description: 'Propose it, for a person to accept.',
      })
    }
  }
  return hints
}
