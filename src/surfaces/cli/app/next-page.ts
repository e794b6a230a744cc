import { isObject, type Json, type JsonObject } from '../../../json/value.ts'
import type { ActionDescription } from '../../../protocol/action.ts'
import type { Outcome } from '../../../protocol/outcome.ts'
import { commandLine } from '../../../protocol/shell.ts'
import { flagName } from '../flags.ts'
import { flagWords } from './advice.ts'

/** A page with a hint of the command that gives the next, if there is one. */
export function withNextPage(outcome: Outcome, program: string, action: ActionDescription, input: JsonObject): Outcome {
  if (!outcome.ok || !isObject(outcome.data) || typeof outcome.data.next !== 'string') return outcome
  if (!action.input().properties?.cursor) return outcome
  const { name, positional = [] } = action
  const flags = Object.entries({ ...input, cursor: outcome.data.next })
    .filter(([key]) => !positional.includes(key))
    .flatMap(([key, value]) => [value].flat().flatMap((each) => wordsOf(flagName(key), each)))
  const values = positional.flatMap((key) => input[key] ?? []).map(String)
  const words = values.some((value) => value.startsWith('-')) ? [...flags, '--', ...values] : [...values, ...flags]
  const next = { command: commandLine(program, ...name.split('.'), ...words), description: 'Show the next page.' }
  return { ...outcome, hints: [...(outcome.hints ?? []), next] }
}

function wordsOf(flag: string, value: Json): string[] {
  if (typeof value === 'boolean') return [value ? `--${flag}` : `--no-${flag}`]
  return flagWords(flag, typeof value === 'string' ? value : JSON.stringify(value))
}
