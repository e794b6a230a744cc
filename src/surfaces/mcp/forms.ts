import { toPointer } from '../../json/pointer.ts'
import type { JsonSchema } from '../../json/schema.ts'
import { shape } from '../../json/shapes.ts'
import { isObject, type JsonObject } from '../../json/value.ts'
import type { Catalogue } from '../../output/service.ts'
import { type ActionDescription, type CommandDescription, mayCall } from '../../protocol/action.ts'
import type { Caller } from '../../protocol/caller.ts'
import { envelopeFormat, envelopeMembers, operationEnvelopeSchema } from '../../protocol/operation.ts'
import { refusal } from '../../protocol/refusal.ts'
import type { Interpretation } from './arguments.ts'
import { clearSchema, readCommand, readCommands } from './commands.ts'
import { checkFraming, framing, ownNames } from './framing.ts'
import { portable } from './portable.ts'

/** How an action looks as a tool, and how a call's arguments become its input. */
export interface Form {
  /** The schema of the arguments, without `formatVersion`. */
  schema(caller: Caller): JsonSchema
  inputOf(sent: JsonObject, caller: Caller, interpretation: Interpretation): JsonObject
  /** For the tool of one command: where its members stand in the arguments. */
  commandAt?: string
  /** The author has an argument named `formatVersion`, so the tool cannot be pinned. */
  unpinnable?: boolean
}

export function formOf(catalogue: Catalogue, action: ActionDescription): Form {
  if (action.command) return commandForm(catalogue, action.command)
  return action.name === 'apply' ? applyForm(catalogue) : plainForm(action)
}

function plainForm(action: ActionDescription): Form {
  const schema = portable(action.input())
  const unpinnable = schema.properties?.formatVersion !== undefined
  const where = action.collection && schema.properties?.where
  if (where?.properties) where.properties = withBriefConditions(where.properties)
  if (!action.readOnly) {
    // The credential says who is writing, so a model is not asked.
    const { person: _, agent: __, ...properties } = schema.properties ?? {}
    schema.properties = properties
  }
  return {
    unpinnable,
    schema: () => schema,
    inputOf(sent, _, interpretation) {
      const input = interpretation.read(sent, action.input())
      if (!action.readOnly) checkFraming(input, schema, interpretation)
      return input
    },
  }
}

/** The conditions are the same for each field and are described once, so they need not fill a model's context. */
function withBriefConditions(fields: Record<string, JsonSchema>): Record<string, JsonSchema> {
  const brief = (option: JsonSchema): JsonSchema => (option.type === 'object' ? shape.anyObject : option)
  return Object.fromEntries(
    Object.entries(fields).map(([name, field]) => [name, field.anyOf ? { anyOf: field.anyOf.map(brief) } : field]),
  )
}

/** The members stand beside Waybill's own arguments or, if one of them has such a name, all under `command`. */
function commandForm(catalogue: Catalogue, description: CommandDescription): Form {
  const members = portable(description.members())
  const { patch } = members.properties ?? {}
  if (description.builtIn === 'update' && patch) {
    members.properties = { ...members.properties, patch: withoutNull(patch), clear: clearSchema }
    members.required = members.required?.filter((name) => name !== 'patch')
  }
  const nested = ownNames.some((name) => members.properties?.[name])
  const schema = beside(nested ? shape.object({ command: members }) : members, framing)
  const outer = nested ? beside(shape.object({ command: shape.anyObject }), framing) : framing
  const commandAt = nested ? '/command' : ''
  return {
    commandAt,
    schema: () => schema,
    inputOf(sent, _, interpretation) {
      const given = interpretation.read(sent, outer)
      checkFraming(given, schema, interpretation)
      const { operationId, mode, intent, ...rest } = given
      const command = nested ? nestedCommand(rest, interpretation) : rest
      const commands = [readCommand(catalogue, description, command, commandAt, interpretation)]
      return { operationId, mode, intent, commands } as JsonObject
    },
  }
}

function nestedCommand({ command, ...rest }: JsonObject, { refusals }: Interpretation): JsonObject {
  const message = 'The members of this command go in an object under "command".'
  for (const key of Object.keys(rest).slice(0, 20)) refusals.push(refusal('member-unknown', toPointer([key]), message))
  if (isObject(command)) return command
  refusals.push(refusal('schema-invalid', '/command', message))
  return {}
}

function applyForm(catalogue: Catalogue): Form {
  const taken = { ...operationEnvelopeSchema, required: ['operationId', 'commands'] }
  return {
    schema(caller) {
      const kinds = [...catalogue.actions.values()].filter((action) => action.command && mayCall(action, caller))
      const kind = shape.choice(kinds.map(({ name }) => name))
      const command = { ...shape.object({ kind }), additionalProperties: true }
      const about = "Each is a kind, with the members of that kind's own tool. They apply in order, all or nothing."
      const batch = { commands: shape.array(command, about, { minItems: 1 }), 'target?': envelopeMembers.target }
      return beside(portable(shape.object(batch)), framing)
    },
    inputOf(sent, { person, agent }, interpretation) {
      const given = interpretation.read(sent, taken)
      checkFraming(given, taken, interpretation)
      if (given.commands) given.commands = readCommands(catalogue, given.commands, '/commands', interpretation)
      // Whoever sends a whole envelope must say its mode, as on every other surface.
      const mode = given.format === undefined ? 'apply' : undefined
      return { body: { format: envelopeFormat, mode, by: { person, agent }, ...given } } as JsonObject
    },
  }
}

function beside(schema: JsonSchema, more: JsonSchema): JsonSchema {
  return {
    ...schema,
    properties: { ...schema.properties, ...more.properties },
    required: [...(schema.required ?? []), ...(more.required ?? [])],
  }
}

/** The portable schema of a patch, as a tool takes it. */
function withoutNull({ anyOf, properties, ...schema }: JsonSchema): JsonSchema {
  const options = anyOf?.filter((option) => option.type !== 'null').map(withoutNull)
  if (options) return options.length === 1 ? { ...options[0], ...schema } : { anyOf: options, ...schema }
  if (!properties) return schema
  const members = Object.entries(properties).map(([key, property]) => [key, withoutNull(property)])
  return { ...schema, properties: Object.fromEntries(members) }
}
