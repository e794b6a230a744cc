import { alternatives, type JsonSchema, placedAt, propertiesOf } from '../json/schema.ts'
import { shape } from '../json/shapes.ts'
import { DefinitionError } from '../protocol/failure.ts'
import { idSchema } from '../protocol/operation.ts'
import { jsonSchemaOf } from '../protocol/schema.ts'
import { builtInKinds, type Collection } from './collection.ts'
import type { Command } from './command.ts'
import { patchSchema, withMembers } from './fields.ts'

export function builtInCommands(on: Collection): Command[] {
  const descriptions = {
    create: `Create one ${on.subject}.`,
    update: `Change some fields of one ${on.subject}, as you last read it.`,
    upsert: `Replace one ${on.subject} as you last read it, or create it if you expect none.`,
    delete: `Delete one ${on.subject}, as you last read it.`,
  }
  return builtInKinds.flatMap((builtIn) => {
    const kind = on.kinds[builtIn]
    const destructive = builtIn !== 'create'
    return kind
      ? { kind, description: descriptions[builtIn], on, builtIn, refusals: {}, destructive, positional: [] }
      : []
  })
}

/** The member that says which state of a record a command was made from. */
export function guardMember(collection: Collection): 'expectedRevision' | 'expectedHash' {
  return collection.guard === 'revision' ? 'expectedRevision' : 'expectedHash'
}

/** The member that carries a command's precondition, if its caller gives one. */
export function preconditionMember({ on, builtIn, precondition }: Command): string | undefined {
  if (precondition) return typeof precondition === 'object' ? precondition.member : undefined
  return on && builtIn !== 'create' ? guardMember(on) : undefined
}

/** The members that Waybill reads itself. The precondition is optional here, since its absence has its own code. */
export function frameOf(command: Command): JsonSchema {
  const { on, builtIn, precondition } = command
  const members: Record<string, JsonSchema> = {}
  if (on) members[builtIn === 'create' ? 'id?' : 'id'] = idSchema
  const guard = preconditionMember(command)
  if (guard) members[`${guard}?`] = guardSchema(command)
  if (builtIn === 'create' || builtIn === 'upsert') {
    if (on?.owner)
      members['expectedHostRevision?'] = shape.integer(`The revision of its ${on.owner.field.name}, as you read it.`)
    members.record = shape.anyObject
  }
  if (builtIn === 'update') members.patch = shape.anyObject
  if (precondition === 'nested') {
    members.commands = shape.array(shape.anyObject, 'Commands, each with its kind and its precondition.', {
      minItems: 1,
    })
  }
  return shape.object(members)
}

function guardSchema({ on, builtIn, precondition }: Command): JsonSchema {
  if (typeof precondition === 'object') {
    return 'state' in precondition
      ? { description: 'The state as you read it, or null if there was none.' }
      : shape.string('The SHA-256 of the state as you read it, in its canonical form.')
  }
  const description = `The ${on?.guard} of the record as you read it${builtIn === 'upsert' ? ', or null if it must not exist' : ''}.`
  const schema = on?.guard === 'hash' ? shape.string(description) : shape.integer(description, { minimum: 0 })
  return builtIn === 'upsert' ? shape.nullable(schema) : schema
}

/** The whole schema of a command without `kind`, as a writer needs it. */
export function membersOf(command: Command): JsonSchema {
  const { on, input, kind } = command
  const frame = frameOf(command)
  const guard = preconditionMember(command)
  const properties = frame.properties as Record<string, JsonSchema>
  if (guard) frame.required?.push(guard)
  if (on && command.builtIn) {
    const fields = jsonSchemaOf(on.schema, 'input')
    if (properties.record) properties.record = placedAt(withMembers(fields, {}, on.managed), '/properties/record')
    if (properties.patch) properties.patch = placedAt(patchSchema(fields, on.managed), '/properties/patch')
  }
  if (!input) return frame

  const own = jsonSchemaOf(input, 'input', `The command "${kind}"`)
  if (!alternatives(own, own).every((option) => option.type === 'object')) {
    throw new DefinitionError(`The input of "${kind}" must be an object, or a union of objects.`)
  }
  const taken = [...propertiesOf(own).keys()].find((key) => key === 'kind' || Object.hasOwn(properties, key))
  if (taken) throw new DefinitionError(`The input of "${kind}" has "${taken}", which Waybill reads itself. Rename it.`)
  return withMembers(own, frame)
}
