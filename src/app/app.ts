import type { Collection } from '../define/collection.ts'
import type { Command } from '../define/command.ts'
import { type Model, type ModelDefinition, modelOf } from '../define/model.ts'
import type { Query } from '../define/query.ts'
import type { Rule } from '../define/rule.ts'
import type { Contract } from '../output/compat/lock.ts'
import type { HttpOptions } from '../surfaces/http/options.ts'
import { type AuthOptions, assertAuth } from './auth.ts'

export interface AppDefinition<
  Collections extends readonly Collection[] = readonly Collection[],
  Commands extends readonly Command[] = readonly Command[],
  Queries extends readonly Query[] = readonly Query[],
> extends ModelDefinition<Collections, Commands, Queries> {
  /** The credentials that its hosts take. By default, only Waybill's own tokens. */
  auth?: AuthOptions
  /** Defaults for `serve` and `host.fetch`. */
  http?: HttpOptions
}

export interface AppTypes {
  name: string
  collection: Collection
  command: Command
  query: Query
  ruleCode: string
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
  const Name extends string = string,
  const Rules extends readonly Rule[] = [],
>(
  definition: AppDefinition<Collections, Commands, Queries> & { name: Name; rules?: Rules },
): App<{
  name: Name
  collection: Collections[number]
  command: Commands[number]
  query: Queries[number]
  ruleCode: Rules[number]['code']
}> {
  const model = modelOf(definition)
  assertAuth(definition.auth)
  return {
    '~model': model,
    '~definition': definition,
    name: definition.name,
    version: definition.version,
    contract: async () => (await import('./contract.ts')).contractOf(model, definition.queries),
  }
}
