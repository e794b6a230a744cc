import type { Hint, Outcome } from '../../../protocol/outcome.ts'
import { commandLine } from '../../../protocol/shell.ts'
import type { Globals } from './globals.ts'

/** An outcome whose hints and remediations reach the same store, as the same caller, when they are run as written. */
export function withSameFlags<O extends Outcome>(outcome: O, program: string, globals: Globals): O {
  const carry = (hint: Hint): Hint => ({ ...hint, command: carrying(hint.command, program, globals) })
  if (outcome.ok) return { ...outcome, hints: outcome.hints?.map(carry) }
  return { ...outcome, error: { ...outcome.error, remediation: outcome.error.remediation.map(carry) } }
}

export function carrying(command: string, program: string, { store, workspace, ...identity }: Globals): string {
  const piped = `| ${program} apply -`
  const start = command.endsWith(piped) ? command.length - piped.length + 2 : 0
  if (!command.startsWith(`${program} `, start)) return command
  const rest = command.slice(start + program.length + 1)
  if (/^(schema|formats|examples)( |$)|^([\w.-]+ )*--help$/.test(rest)) return command
  // An envelope names its own writer, and to the other two commands these flags mean something else.
  const sameCaller = /^(apply|log|token)( |$)/.test(rest) ? {} : identity
  const flags = Object.entries({ store: store && withoutPassword(store), workspace, ...sameCaller }).filter(
    ([name]) => !new RegExp(` --${name}[ =]`).test(rest),
  )
  const words = flags.flatMap(([name, value]) => (value ? flagWords(name, value) : []))
  return `${command.slice(0, start)}${commandLine(program, ...words)} ${rest}`
}

/** A flag and its value, which stays a value even if it starts with a dash. */
export function flagWords(name: string, value: string): string[] {
  return value.startsWith('-') ? [`--${name}=${value}`] : [`--${name}`, value]
}

/** A store's location as it may be shown. Nothing is shown of one that may hold a password and cannot be read. */
export function withoutPassword(location: string): string | undefined {
  if (!/:\/\/|password|^postgres(ql)?:/i.test(location)) return location
  if (!/^\s*(postgres(ql)?|https?):\/\//i.test(location) || !URL.canParse(location)) {
    return /[:=]/.test(location) ? undefined : location
  }
  const url = new URL(location)
  url.password = ''
  if (url.protocol.startsWith('http')) url.username = ''
  for (const key of [...url.searchParams.keys()]) if (/password|token|secret/i.test(key)) url.searchParams.delete(key)
  return url.href
}
