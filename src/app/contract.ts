import type { Model } from '../define/model.ts'
import type { Query } from '../define/query.ts'
import { actionTableOf } from '../engine/catalogue.ts'
import type { JsonSchema } from '../json/schema.ts'
import type { Contract } from '../output/compat/lock.ts'
import { positionalTerm, type Usage } from '../output/compat/usage.ts'
import type { ActionDescription } from '../protocol/action.ts'
import { flagsOf, termsOf } from '../surfaces/cli/flags.ts'

/** Every format and code of an application, and the input and usage of its own commands and queries. */
export function contractOf(model: Model, queries: readonly Query[] = []): Contract {
  const { name, formats, actions, codes } = actionTableOf(model)
  const authored = [...actions.values()].filter(
    ({ name }) => model.commands.has(name) || queries.some((query) => query.name === name),
  )
  return {
    name,
    formats: [...formats.values()],
    inputs: Object.fromEntries(authored.map((action) => [action.name, inputOf(action)])),
    commands: Object.fromEntries(authored.map((action) => [action.name, usageOf(action)])),
    codes: [...codes.keys()],
  }
}

function inputOf(action: ActionDescription): JsonSchema {
  return action.command?.members() ?? action.input()
}

/** The flags of a built-in kind are its collection's fields, which its input already holds. */
function usageOf(action: ActionDescription): Usage {
  const { formats, command, collection, positional = [] } = action
  const members = flagsOf(inputOf(action), 'input')
  const takesId = Boolean(command && collection) && command?.builtIn !== 'create'
  const isList = (name: string): boolean => members.some(({ member, kind }) => member === name && kind === 'list')
  const flagged = members.filter(({ member }) => !positional.includes(member) && !(takesId && member === 'id'))
  return {
    emits: formats,
    positionals: [
      ...(takesId ? [positionalTerm('id', positional.length === 0)] : []),
      ...positional.map((name) => positionalTerm(name, isList(name))),
    ],
    flags: command?.builtIn ? [] : flagged.flatMap(termsOf),
  }
}
