import type { Command } from '../define/command.ts'
import { frameOf, membersOf, preconditionMember } from '../define/command-members.ts'
import { isHidden } from '../define/model.ts'
import { nearest } from '../json/nearest.ts'
import { type Json, type JsonObject, member, setMember } from '../json/value.ts'
import { isGranted } from '../protocol/caller.ts'
import { quoted, type Refusal, refusal } from '../protocol/refusal.ts'
import { plainSchema, type Schema } from '../protocol/schema.ts'
import { runAuthorCommand } from './author-command.ts'
import type { BatchState, BatchTerms } from './batch-state.ts'
import { runBuiltIn } from './built-in-kinds.ts'
import { type Conformed, conform } from './conform.ts'
import { preconditionMissing, refuseUnguardable } from './preconditions.ts'
import type { Ran } from './writes.ts'

/** Checks one command and runs it on the batch's overlay. `at` is its place in an outer command. */
export async function runCommand(sent: JsonObject, batch: BatchState, at = ''): Promise<Ran> {
  const { terms } = batch
  const { kind, ...command } = sent
  if (++batch.runs > terms.model.limits.commands) return { refusals: [tooMany(terms.model.limits.commands)] }
  const definition = typeof kind === 'string' ? terms.model.commands.get(kind) : undefined
  if (!definition || !isShown(definition.kind, terms)) return { refusals: [kindUnknown(sent, terms)] }
  if (!isGranted(terms.caller, terms.mode === 'apply' ? 'write' : 'propose', definition.kind)) {
    return {
      refusals: [refusal('not-permitted', '/kind', `The credential does not allow ${terms.mode} of "${kind}".`)],
    }
  }
  batch.kinds.add(definition.kind)

  const input = await checkMembers(definition, command)
  if (input.refusals) return input
  const unguarded = checkGuarded(definition, command, terms)
  if (unguarded) return { refusals: [unguarded] }

  if (definition.builtIn && definition.on) return runBuiltIn(definition.builtIn, definition.on, command, batch, at)
  const nested = definition.precondition === 'nested' ? (command.commands as JsonObject[]) : []
  return runAuthorCommand(definition, command, input.value, batch, () => runNested(nested, batch, at))
}

export function tooMany(limit: number): Refusal {
  return refusal('too-large', '/commands', `A batch takes at most ${limit} commands. Split it.`, { data: { limit } })
}

function isShown(kind: string, { model, caller }: BatchTerms): boolean {
  return !caller.surface || !isHidden(model, caller.surface, kind)
}

function kindUnknown(sent: JsonObject, terms: BatchTerms): Refusal {
  const { kind } = sent
  const kinds = [...terms.model.commands.keys()].filter((each) => isShown(each, terms))
  const choices = `Known: ${kinds.slice(0, 40).join(', ')}${kinds.length > 40 ? ', …' : ''}.`
  if (typeof kind !== 'string') {
    const slip = kind === undefined ? nearest('kind', Object.keys(sent)) : undefined
    const fix = slip &&
      kinds.includes(sent[slip] as string) && { patch: [{ op: 'move' as const, from: `/${slip}`, path: '/kind' }] }
    return refusal('kind-unknown', '/kind', `A command needs a "kind". ${choices}`, fix ? { fix } : undefined)
  }
  const near = nearest(kind, kinds)
  if (!near) return refusal('kind-unknown', '/kind', `There is no kind ${quoted(kind)}. ${choices}`)
  return refusal('kind-unknown', '/kind', `There is no kind ${quoted(kind)}. Did you mean "${near}"?`, {
    fix: { patch: [{ op: 'replace', path: '/kind', value: near }] },
  })
}

const frames = new WeakMap<Command, { schema: Schema; names: string[] }>()

/** Waybill's members go to its own schema, and the rest to the author's, which gives the handler's input. */
async function checkMembers(definition: Command, command: JsonObject): Promise<Conformed> {
  let frame = frames.get(definition)
  if (!frame) {
    if (definition.input) membersOf(definition) // throws if the author's members clash with Waybill's
    const schema = frameOf(definition)
    frame = { schema: plainSchema(() => schema), names: Object.keys(schema.properties ?? {}) }
    frames.set(definition, frame)
  }
  if (!definition.input) {
    const checked = await conform(command, frame)
    return checked.refusals ? checked : { value: {} }
  }
  const [ours, theirs]: [JsonObject, JsonObject] = [{}, {}]
  for (const [key, value] of Object.entries(command)) setMember(frame.names.includes(key) ? ours : theirs, key, value)
  const framed = await conform(ours, frame)
  const input = await conform(theirs, {
    schema: definition.input,
    siblings: frame.names.filter((name) => !(name in ours)),
  })
  return framed.refusals ? { refusals: [...(input.refusals ?? []), ...framed.refusals] } : input
}

function checkGuarded(definition: Command, command: JsonObject, terms: BatchTerms): Refusal | undefined {
  if (definition.precondition === 'inherent' && !terms.logged) return refuseUnguardable(definition)
  const name = preconditionMember(definition)
  if (!terms.enveloped || name === undefined || member(command, name) !== undefined) return undefined
  return preconditionMissing(name, definition.on && { list: definition.on.name, id: command.id as string })
}

async function runNested(commands: readonly JsonObject[], batch: BatchState, at: string): Promise<Ran<Json[]>> {
  const results: Json[] = []
  for (const [index, command] of commands.entries()) {
    const place = `/commands/${index}`
    const ran = await runCommand(command, batch, at + place)
    if (ran.refusals) return { refusals: ran.refusals.map((each) => under(place, each)) }
    results.push(ran.result)
  }
  return { result: results }
}

/** A refusal of an inner command, as it reads from the outer one. */
function under(place: string, { pointer, fix, ...rest }: Refusal): Refusal {
  const steps =
    fix && 'command' in fix
      ? [{ op: 'replace' as const, path: '', value: fix.command }]
      : fix && 'patch' in fix && fix.patch
  const moved = steps
    ? {
        patch: steps.map((step) => ({
          ...step,
          path: place + step.path,
          ...('from' in step && { from: place + step.from }),
        })),
      }
    : fix
  return { ...rest, pointer: place + pointer, ...(moved && { fix: moved }) }
}
