import { nearest } from '../../json/nearest.ts'
import type { PatchStep } from '../../json/patch.ts'
import { toPointer } from '../../json/pointer.ts'
import { type JsonSchema, propertiesOf } from '../../json/schema.ts'
import { shape } from '../../json/shapes.ts'
import type { JsonObject } from '../../json/value.ts'
import { envelopeMembers } from '../../protocol/operation.ts'
import { quoted, type Refusal, refusal } from '../../protocol/refusal.ts'
import type { Interpretation } from './arguments.ts'

/** The arguments that make an operation of a tool's commands. */
export const framing: JsonSchema = shape.object({
  operationId: envelopeMembers.operationId,
  'mode?': { ...envelopeMembers.mode, default: 'apply' },
  'intent?': envelopeMembers.intent,
})
export const ownNames: readonly string[] = ['operationId', 'mode', 'intent', 'formatVersion']

/** A write needs its id. A slip in its framing is refused here, since an open schema would take it for a member. */
export function checkFraming(given: JsonObject, { properties = {} }: JsonSchema, { refusals }: Interpretation): void {
  const unknown = Object.keys(given).filter((key) => !Object.hasOwn(properties, key))
  const slips = unknown.flatMap((key) => slipAt(key, given, Object.keys(properties)) ?? [])
  refusals.push(...slips.slice(0, 20))
  if (given.operationId !== undefined || slips.length > 0) return
  const message = 'A write needs an "operationId". Make a UUID, and send the same one if you try again.'
  refusals.push(refusal('envelope-required', '/operationId', message))
}

/** A mode that was put inside a command, at `at`, must not pass for one of its members. */
export function checkUnframed(
  command: JsonObject,
  members: JsonSchema,
  at: string,
  { refusals }: Interpretation,
): void {
  for (const key of Object.keys(command)) {
    if ((key !== 'mode' && !modeMeantBy(key)) || propertiesOf(members).has(key)) continue
    const message = `${quoted(key)} is not a member of this command. Set "mode" beside "operationId".`
    refusals.push(refusal('member-unknown', at + toPointer([key]), message))
  }
}

const previewWords = /^(is)?(dry(run)?(mode)?|preview(only)?|simulate|validateonly|checkonly|whatif|noop)$/

function modeMeantBy(key: string): 'dryRun' | 'propose' | undefined {
  const word = key.toLowerCase().replace(/[-_. ]/g, '')
  return previewWords.test(word) ? 'dryRun' : word === 'propose' ? word : undefined
}

function slipAt(key: string, given: JsonObject, known: readonly string[]): Refusal | undefined {
  const pointer = toPointer([key])
  const unknown = (advice: string, patch?: PatchStep[]): Refusal =>
    refusal('member-unknown', pointer, `${quoted(key)} is not an argument. ${advice}`, patch && { fix: { patch } })

  const mode = modeMeantBy(key)
  if (mode) {
    const patch: PatchStep[] = [
      { op: 'remove', path: pointer },
      { op: 'add', path: '/mode', value: mode },
    ]
    const meant = (given[key] === true || given[key] === 'true') && given.mode !== 'dryRun'
    return unknown(`For that, set "mode" to "${mode}".`, meant ? patch : undefined)
  }
  const name = nearest(key, [...ownNames, ...known])
  if (name === undefined || !ownNames.includes(name)) return undefined
  const move: PatchStep[] = [{ op: 'move', from: pointer, path: `/${name}` }]
  return unknown(`Did you mean "${name}"?`, given[name] === undefined ? move : undefined)
}
