import type { Json } from '../json/value.ts'
import { DefinitionError } from '../protocol/failure.ts'
import type { WireCommand } from '../protocol/operation.ts'
import { assertSchema, type InputOf, type OutputOf, type Schema } from '../protocol/schema.ts'
import type { BuiltInKind, Collection, RecordOf } from './collection.ts'
import type { Effect } from './effect.ts'
import { assertActionName, assertCodeName, type HandlerContext, type Refusals, type Refused } from './handler.ts'
import type { ReadView, View } from './view.ts'

type Subject<On> = On extends Collection ? { record: RecordOf<On> } : unknown
type Input<S> = S extends Schema ? OutputOf<S> : Record<never, never>
type Reader<On, S> = (context: Subject<On> & { input: Input<S>; view: ReadView }) => unknown

/**
 * What a command is made from.
 * - With `on`, by default, the revision of that record.
 * - `state` or `hash`: the caller gives the value as it read it, or its SHA-256, in `member`.
 * - `'inherent'`: the command's meaning is its precondition, as in "claim if unclaimed".
 * - `'nested'`: it holds `commands`, each with its own.
 */
export type Precondition<On = Collection, S = Schema, Member extends string = string> =
  'inherent' | 'nested' | { member: Member; state: Reader<On, S> } | { member: Member; hash: Reader<On, S> }

export type CommandContext<On = undefined, S = undefined, Name extends string = string> = Subject<On> &
  HandlerContext<Input<S>, Name> & {
    view: View
    /** A new id, `<prefix>:<ULID>`. Use it in place of anything random, so that a proposal can be accepted. */
    newId(prefix: string): string
    /** Stores an event with the commit. The effect gets it afterwards. */
    emit<Data>(effect: Effect<Data>, data: NoInfer<Data>): void
    /** Names the pending request that this command completes, for `meta.request_id`. */
    resolves(requestId: string): void
    /** Runs the commands that a `'nested'` command holds, and gives their results. */
    runNested(): Promise<Json[]>
  }

export interface CommandTypes {
  kind: string
  /** The command as it is sent, without `kind`. */
  members: unknown
  result: unknown
  refusals: string
}

export interface Command<Types extends CommandTypes = CommandTypes> {
  readonly '~types'?: Types
  kind: Types['kind']
  description: string
  on?: Collection
  builtIn?: BuiltInKind
  input?: Schema
  precondition?: Precondition
  refusals: Refusals
  destructive: boolean
  positional: readonly string[]
  run?(context: CommandContext<Collection, Schema>): unknown
}

type Guard<On> = On extends Collection
  ? RecordOf<On> extends { revision: number }
    ? { expectedRevision: number }
    : { expectedHash: string }
  : unknown

type Members<On, S, Word, Member extends string> = (On extends Collection ? { id: string } : unknown) &
  (S extends Schema ? InputOf<S> : unknown) &
  ([Member] extends [never]
    ? [Word] extends [never]
      ? Guard<On>
      : Word extends 'nested'
        ? { commands: WireCommand[] }
        : unknown
    : Record<Member, Json>)

export function defineCommand<
  const Kind extends string,
  Result,
  On extends Collection | undefined = undefined,
  S extends Schema | undefined = undefined,
  Name extends string = never,
  Word extends 'inherent' | 'nested' = never,
  Member extends string = never,
>(definition: {
  kind: Kind
  description: string
  /** The collection of the record that it acts on. The command then takes `id`, and the handler gets `record`. */
  on?: On
  /** Its own members. */
  input?: S
  precondition?: Word | Exclude<Precondition<NoInfer<On>, NoInfer<S>, Member>, string>
  refusals?: Refusals<Name>
  /** False if it only ever adds. Clients may ask a person before a destructive call. */
  destructive?: boolean
  /** Members of `input` that the CLI takes by position. */
  positional?: readonly (keyof Input<NoInfer<S>> & string)[]
  run(context: CommandContext<NoInfer<On>, NoInfer<S>, NoInfer<Name>>): Result
}): Command<{
  kind: Kind
  members: Members<On, S, Word, Member>
  result: Exclude<Awaited<Result>, Refused>
  refusals: Name
}> {
  const { kind, on, input, precondition, refusals = {}, destructive = true, positional = [] } = definition
  const owner = `The command "${kind}"`
  assertActionName(kind, 'a command')
  if (typeof definition.run !== 'function') throw new DefinitionError(`${owner} needs a run function.`)
  if (precondition === undefined ? !on : !isPrecondition(precondition)) {
    throw new DefinitionError(
      `${owner} has no precondition, so it could overwrite unread work. Give it "on", a state or hash precondition, or precondition: 'inherent' if its meaning is one.`,
    )
  }
  if (input) assertSchema(input, owner)
  for (const name of Object.keys(refusals)) assertCodeName(name, owner)
  return { ...definition, refusals, destructive, positional } as never
}

function isPrecondition(given: unknown): boolean {
  const { member, state, hash } = Object(given)
  return (
    given === 'inherent' || given === 'nested' || (typeof member === 'string' && typeof (state ?? hash) === 'function')
  )
}
