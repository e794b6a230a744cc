import type { PatchStep } from '../../json/patch.ts'
import { parsePointer, valueAt } from '../../json/pointer.ts'
import type { Json, JsonObject } from '../../json/value.ts'
import { type Answer, refusalsOf } from '../../protocol/answer.ts'
import type { Failure } from '../../protocol/outcome.ts'
import type { Refusal } from '../../protocol/refusal.ts'
import { clausesOf } from '../../protocol/refusal-failure.ts'
import type { Interpretation } from './arguments.ts'

/** One call, as far as a refusal needs it. */
export interface Sent {
  arguments: JsonObject
  interpretation: Interpretation
  /** For the tool of one command: where its members stand in the arguments. */
  commandAt?: string
}

/**
 * A failure whose pointers and patches hold against what the model sent, which is not quite what the engine saw.
 * They start at the arguments; in `apply`, those of a command start at that command, as in any envelope.
 */
export function againstArguments(failure: Failure, sent: Sent): Failure {
  const { error } = failure
  if (error.answer) {
    const answer = answerAgainst(error.answer, sent)
    return { ...failure, error: { ...error, answer, unmet_clauses: clausesOf(refusalsOf(answer)) } }
  }
  const listed = error.metadata.refusals as unknown as Refusal[] | undefined
  if (!Array.isArray(listed)) return failure
  const refusals = listed.map((each) => moved(each, sent, (pointer) => pointer, ''))
  const metadata = { ...error.metadata, refusals: refusals as unknown as Json }
  return { ...failure, error: { ...error, metadata, unmet_clauses: clausesOf(refusals) } }
}

function answerAgainst(answer: Answer, sent: Sent): Answer {
  const { commandAt } = sent
  const fromEnvelope = (pointer: string): string =>
    commandAt === undefined ? pointer : pointer.replace(/^\/commands\/0(?=\/|$)/, commandAt)
  return {
    ...answer,
    refusals: answer.refusals.map((each) => moved(each, sent, fromEnvelope, '')),
    results: answer.results.map((result) => {
      if (result.ok) return result
      const at = commandAt ?? `/commands/${result.index}`
      const origin = commandAt === undefined ? at : ''
      return {
        ...result,
        refusals: result.refusals.map((each) => moved(each, sent, (pointer) => at + pointer, origin)),
      }
    }),
  }
}

/** `place` turns one of the refusal's pointers into one from the arguments. The result's start at `origin`. */
function moved(refusal: Refusal, sent: Sent, place: (pointer: string) => string, origin: string): Refusal {
  const { fix, ...rest } = refusal
  const placed = place(refusal.pointer)
  const pointer = (sent.interpretation.cleared.get(placed) ?? placed).slice(origin.length)
  if (!fix || !('patch' in fix)) return { ...refusal, pointer }

  const steps = fix.patch.map((step) => stepAgainst(repointed(step, place), sent))
  if (!steps.every((step) => step !== undefined)) return { ...rest, pointer }
  const patch = [...decodings(steps, sent, origin), ...steps]
  return { ...rest, pointer, fix: { patch: patch.map((step) => repointed(step, (each) => each.slice(origin.length))) } }
}

function repointed(step: PatchStep, change: (pointer: string) => string): PatchStep {
  return { ...step, path: change(step.path), ...('from' in step && { from: change(step.from) }) }
}

function stepAgainst(step: PatchStep, { arguments: sent, interpretation }: Sent): PatchStep | undefined {
  const named = interpretation.cleared.get('from' in step ? step.from : step.path)
  if (named && step.op === 'move') {
    const field = parsePointer(step.path.slice(named.replace(/\/clear\/\d+$/, '/patch').length)) ?? []
    return { op: 'replace', path: named, value: field.join('.') }
  }
  if (named) return undefined
  // The engine saw a default, such as the mode, where the model sent nothing.
  const path = parsePointer(step.path) ?? []
  return step.op === 'replace' && path.length === 1 && valueAt(sent, path) === undefined ? { ...step, op: 'add' } : step
}

/** A patch cannot reach inside a string, so it first puts there what the string was read as. */
function decodings(steps: readonly PatchStep[], { interpretation }: Sent, origin: string): PatchStep[] {
  const reached = steps.flatMap((step) => ('from' in step ? [step.from, step.path] : [step.path]))
  const outer = new Set(
    reached.flatMap((pointer) => [...pointer.matchAll(/\//g)].map(({ index }) => pointer.slice(0, index))),
  )
  return [...outer].flatMap((path) => {
    const value = path.length < origin.length ? undefined : interpretation.decoded.get(path)
    return value === undefined ? [] : { op: 'replace', path, value }
  })
}
