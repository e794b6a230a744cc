import { randomUUID } from 'node:crypto'
import type { JsonSchema } from '../../../json/schema.ts'
import { shape } from '../../../json/shapes.ts'
import type { CommandInput } from '../../../protocol/action.ts'
import { WaybillError } from '../../../protocol/failure.ts'
import { flagName } from '../flags.ts'
import { escapeLine } from '../text/escape.ts'
import type { ActionRun } from './action-command.ts'
import { agentOf } from './globals.ts'

/** The flags that say what goes around a write's commands. */
export type WriteFlags = {
  operationId?: string
  intent?: string
  dryRun?: boolean
  propose?: boolean
  base?: string
  exact?: boolean
  unguarded?: boolean
}

export type Framing = Omit<CommandInput, 'commands'>

const { boolean, string } = shape

export const operationFlags: Record<string, JsonSchema> = {
  'operationId?': string('Send the same id again to retry: it is applied once. The default is a new UUID.'),
  'intent?': string('What the change is for, in a sentence.'),
  'dryRun?': boolean('Show what would change, and write nothing.'),
  'propose?': boolean('Ask a person to accept the change.'),
}

export const baseFlags: Record<string, JsonSchema> = {
  'base?': string('The version of the store that the change was made from.'),
  'exact?': boolean('Refuse if the store has moved on from --base.'),
}

export const unguardedFlag: Record<string, JsonSchema> = {
  'unguarded?': boolean('Send it with no envelope, so with no precondition and no safe retry. Not for agents.'),
}

/** The flags that have been given of those that only an envelope can carry. */
export function envelopeFlagsIn(flags: WriteFlags): string[] {
  const given = (['operationId', 'intent', 'propose', 'base', 'exact'] as const).filter(
    (name) => flags[name] !== undefined && flags[name] !== false,
  )
  return given.map((name) => `--${flagName(name)}`)
}

/** What the flags put around the commands. From here on any failure, and any signal, names the operation. */
export function framingOf(run: ActionRun): Framing {
  const { operationId = randomUUID(), intent, dryRun, propose, base, exact } = run.input as WriteFlags
  if (dryRun && propose) throw new WaybillError('usage', 'Give --dry-run or --propose, not both.')
  if (exact && base === undefined) throw new WaybillError('usage', '--exact needs --base VERSION.')
  const agent = agentOf(run.globals)
  nameOperation(run, operationId)
  return {
    operationId,
    mode: dryRun ? 'dryRun' : propose ? 'propose' : 'apply',
    intent,
    target: base === undefined ? undefined : { ref: 'main', version: base, ...(exact && { exact }) },
    person: run.globals.person,
    agent,
  }
}

/** A second signal ends the process at once, so the id is given at the first. */
export function nameOperation({ annotate, signal, process }: ActionRun, id: string): void {
  const shown = id.slice(0, 128).toWellFormed()
  annotate({ operation_id: shown })
  signal.addEventListener('abort', () => {
    const advice = 'It may have landed: send it again with that id, and it is applied once.'
    if (signal.reason?.name === 'AbortError')
      process.stderr.write(`Interrupted in operation ${escapeLine(shown)}. ${advice}\n`)
  })
}
