import type { DataOf, Format } from '../output/format.ts'
import { DefinitionError } from '../protocol/failure.ts'
import { assertSchema, type InputOf, type OutputOf, type Schema } from '../protocol/schema.ts'
import { assertActionName, assertCodeName, type HandlerContext, type Refusals, type Refused } from './handler.ts'
import type { ReadView } from './view.ts'

type Input<S> = S extends Schema ? OutputOf<S> : Record<never, never>

export interface QueryContext<Input = unknown, Name extends string = string> extends HandlerContext<Input, Name> {
  view: ReadView
}

export interface QueryTypes {
  name: string
  input: unknown
  data: unknown
}

export interface Query<Types extends QueryTypes = QueryTypes> {
  readonly '~types'?: Types
  name: Types['name']
  description: string
  input?: Schema
  format: Format
  refusals: Refusals
  positional: readonly string[]
  run(context: QueryContext): unknown
}

/** A read of the author's own. It sees one snapshot, within the caller's scope. */
export function defineQuery<
  const Name extends string,
  F extends Format,
  S extends Schema | undefined = undefined,
  Code extends string = never,
>(definition: {
  name: Name
  description: string
  input?: S
  /** What it gives: a format of its own, or a collection's `format` or `pageFormat`. */
  format: F
  refusals?: Refusals<Code>
  /** Members of `input` that the CLI takes by position. */
  positional?: readonly (keyof Input<NoInfer<S>> & string)[]
  run(
    context: QueryContext<Input<NoInfer<S>>, NoInfer<Code>>,
  ): DataOf<NoInfer<F>> | Refused | Promise<DataOf<NoInfer<F>> | Refused>
}): Query<{ name: Name; input: S extends Schema ? InputOf<S> : Record<never, never>; data: DataOf<F> }> {
  const { name, input, refusals = {}, positional = [] } = definition
  const owner = `The query "${name}"`
  assertActionName(name, 'a query')
  if (!definition.format?.address) throw new DefinitionError(`${owner} needs a format. Make one with defineFormat().`)
  if (typeof definition.run !== 'function') throw new DefinitionError(`${owner} needs a run function.`)
  if (input) assertSchema(input, owner)
  for (const code of Object.keys(refusals)) assertCodeName(code, owner)
  return { ...definition, refusals, positional } as never
}
