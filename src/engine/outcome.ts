import type { Model } from '../define/model.ts'
import { isObject, type JsonObject } from '../json/value.ts'
import { type Answer, refusalsOf } from '../protocol/answer.ts'
import type { Hint, Outcome } from '../protocol/outcome.ts'
import type { Refusal } from '../protocol/refusal.ts'
import { failureFrom } from '../protocol/refusal-failure.ts'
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
  const { error } = failureFrom(
    model.name,
    refusals,
    remediesFor(model, answer, refusals[0] as Refusal, refused?.kind, sent),
  )
  if (refused && !refused.ok && answer.results.length > 1) error.message = refused.error
  if (typeof command?.id === 'string') error.entity_id = command.id
  if (answer.operation) error.metadata = { operation_id: answer.operation.id }
  error.answer = answer
  return { ok: false, error, warnings }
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
