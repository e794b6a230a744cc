import { toPointer } from '../../json/pointer.ts'
import { type JsonSchema, propertiesOf } from '../../json/schema.ts'
import { shape } from '../../json/shapes.ts'
import { isObject, type Json, type JsonObject, member, setMember } from '../../json/value.ts'
import type { Catalogue } from '../../output/service.ts'
import type { CommandDescription } from '../../protocol/action.ts'
import { quoted, refusal } from '../../protocol/refusal.ts'
import type { Interpretation } from './arguments.ts'
import { checkUnframed } from './framing.ts'

export const clearSchema: JsonSchema = shape.array(
  shape.string(),
  'Fields to remove, such as "note" or "address.floor". A patch cannot hold null.',
)
const clearMember = shape.object({ 'clear?': clearSchema, 'patch?': { type: 'object' } })

/** One command of a known kind, as the engine takes it. `at` is its place in the arguments. */
export function readCommand(
  catalogue: Catalogue,
  description: CommandDescription,
  sent: JsonObject,
  at: string,
  interpretation: Interpretation,
): JsonObject {
  const members = description.members()
  if (at !== '') checkUnframed(sent, members, at, interpretation)
  if (description.builtIn === 'update') return readUpdate(members, sent, at, interpretation)
  const command = interpretation.read(sent, members, at)
  if (command.commands) command.commands = readCommands(catalogue, command.commands, `${at}/commands`, interpretation)
  return command
}

/** A list of commands, each read by its own kind. What is not a known command is left for the engine to refuse. */
export function readCommands(catalogue: Catalogue, sent: Json, at: string, interpretation: Interpretation): Json {
  if (!Array.isArray(sent)) return sent
  return sent.map((each, index) => {
    if (!isObject(each) || typeof each.kind !== 'string') return each
    const description = catalogue.actions.get(each.kind)?.command
    return description ? readCommand(catalogue, description, each, `${at}/${index}`, interpretation) : each
  })
}

/** Some clients send `null` for "leave alone", so only `clear` can put one into a patch. */
function readUpdate(members: JsonSchema, sent: JsonObject, at: string, interpretation: Interpretation): JsonObject {
  const { clear, ...given } = interpretation.read(sent, clearMember, at)
  const command = interpretation.read(given, members, at)
  // Reading drops some nulls, and brings out those that were inside a string.
  const nulls = [
    ...new Set([given, command].flatMap(({ patch }) => (isObject(patch) ? nullsIn(patch, `${at}/patch`) : []))),
  ]
  if (nulls.length > 0) {
    const message = 'A patch cannot hold null here. Leave a field out to keep it, or name it in "clear" to remove it.'
    const patch = nulls.map((path) => ({ op: 'remove' as const, path }))
    interpretation.refusals.push(refusal('schema-invalid', nulls[0] as string, message, { fix: { patch } }))
  }
  if (clear === undefined) return command
  if (!Array.isArray(clear) || !clear.every((name) => typeof name === 'string')) {
    const fix = typeof clear === 'string' && {
      patch: [{ op: 'replace' as const, path: `${at}/clear`, value: [clear] }],
    }
    const message = '"clear" must be a list of field names.'
    interpretation.refusals.push(refusal('schema-invalid', `${at}/clear`, message, fix ? { fix } : undefined))
    return command
  }
  if (clear.length > 0) command.patch ??= {}
  if (!isObject(command.patch)) return command

  const fields = propertiesOf(members.properties?.patch ?? {}, members)
  for (const [index, name] of clear.entries()) {
    const [path, pointer] = [fields.has(name) ? [name] : name.split('.', 64), `${at}/clear/${index}`]
    if (putNull(command.patch, path)) interpretation.cleared.set(`${at}/patch${toPointer(path)}`, pointer)
    else interpretation.refusals.push(refusal('schema-invalid', pointer, `${quoted(name)} is both set and cleared.`))
  }
  return command
}

/** Arrays are values to a merge patch, so a `null` inside one removes nothing. */
function nullsIn(patch: JsonObject, at: string): string[] {
  return Object.entries(patch).flatMap(([key, value]) => {
    if (value === null) return at + toPointer([key])
    return isObject(value) ? nullsIn(value, at + toPointer([key])) : []
  })
}

/** False if the patch already gives that place a value. */
function putNull(patch: JsonObject, [key = '', ...rest]: readonly string[]): boolean {
  if (member(patch, key) === undefined) setMember(patch, key, rest.length > 0 ? {} : null)
  const held = member(patch, key)
  return held === null || (rest.length > 0 && isObject(held) && putNull(held, rest))
}
