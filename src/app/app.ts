import type { Collection } from '../define/collection.ts'
import type { Command } from '../define/command.ts'
import { type Model, type ModelDefinition, modelOf } from '../define/model.ts'
import type { Query } from '../define/query.ts'
import type { Contract } from '../output/compat/lock.ts'

export interface AppDefinition<
  Collections extends readonly Collection[] = readonly Collection[],
  Commands extends readonly Command[] = readonly Command[],
  Queries extends readonly Query[] = readonly Query[],
> extends ModelDefinition<Collections, Commands, Queries> {}

export interface AppTypes {
  collection: Collection
  command: Command
  query: Query
}

export interface App<Types extends AppTypes = AppTypes> {
  readonly '~types'?: Types
  readonly '~model': Model
  readonly '~definition': AppDefinition
  name: string
  version: string
  /** Every format, input and code that it publishes, for `waybill check`. */
  contract(): Promise<Contract>
}

/** Puts definitions together and checks them. It opens nothing, and loads no store, server or CLI. */
export function defineApp<
  const Collections extends readonly Collection[],
  const Commands extends readonly Command[] = [],
  const Queries extends readonly Query[] = [],
>(
  definition: AppDefinition<Collections, Commands, Queries>,
): App<{ collection: Collections[number]; command: Commands[number]; query: Queries[number] }> {
  const model = modelOf(definition)
  return {
    '~model': model,
    '~definition': definition,
    name: definition.name,
    version: definition.version,
    async contract() {
      const { name, formats, actions, codes } = (await import('../engine/catalogue.ts')).actionTableOf(model)
      const authored = [...actions.values()].filter(
        ({ name }) => model.commands.has(name) || definition.queries?.some((query) => query.name === name),
      )
      const inputs = Object.fromEntries(
        authored.map((action) => [action.name, action.command?.members() ?? action.input()]),
      )
      return { name, formats: [...formats.values()], inputs, codes: [...codes.keys()] }
    },
  }
}
