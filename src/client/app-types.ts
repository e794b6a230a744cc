import type { CollectionTypes } from '../define/collection.ts'
import type { CommandTypes } from '../define/command.ts'
import type { QueryTypes } from '../define/query.ts'
import type { Patch } from '../define/view.ts'
import type { Code } from '../protocol/codes.ts'

/** What the client needs of `typeof app`. Nothing of it exists when the program runs. */
export interface TypedApp {
  readonly '~types'?: {
    name: string
    collection: { readonly '~types'?: CollectionTypes }
    command: { readonly '~types'?: CommandTypes }
    query: { readonly '~types'?: QueryTypes }
    ruleCode: string
  }
}

type Of<T extends { readonly '~types'?: unknown }> = NonNullable<T['~types']>
type Collections<A extends TypedApp> = Of<Of<A>['collection']>

export type Without<T, Keys> = T extends unknown ? { [Key in keyof T as Exclude<Key, Keys>]: T[Key] } : never

/** The compiler lets a function return members that its type does not have. This refuses them, at every depth. */
export type NoOtherMembers<Given, Shape> = [Given] extends [Within<Given, Shape>]
  ? unknown
  : 'It gives a member that the command does not have. Check the spelling.'

type Within<Given, Shape> = unknown extends Shape
  ? unknown
  : Given extends readonly (infer Element)[]
    ? readonly Within<Element, MemberOf<Shape, number>>[]
    : Given extends object
      ? {
          [Key in keyof Given]: [MemberOf<Shape, Key>] extends [never]
            ? never
            : Within<Given[Key], MemberOf<Shape, Key>>
        }
      : Given

type MemberOf<Shape, Key> = Shape extends object ? (Key extends keyof Shape ? Shape[Key] : never) : never

/** A table may have a column named `revision`, and any other collection a field named `hash`. */
type Guard<C extends CollectionTypes, Absent = never> =
  'hash' extends Exclude<keyof C['record'], keyof C['input']>
    ? { expectedHash: string | Absent }
    : { expectedRevision: number | Absent }

type BuiltIn<Kind, Members, Result> = Kind extends string
  ? { kind: Kind; members: Members; result: Result; refusals: never }
  : never

type Fields<C extends CollectionTypes> = Without<C['input'], C['managed']>
type Whole<C extends CollectionTypes> = { record: Fields<C>; expectedHostRevision?: number }

type BuiltIns<C> = C extends CollectionTypes
  ?
      | BuiltIn<C['kinds']['create'], { id?: string } & Whole<C>, C['record']>
      | BuiltIn<C['kinds']['update'], { id: string; patch: Patch<Fields<C>> } & Guard<C>, C['record']>
      | BuiltIn<C['kinds']['upsert'], { id: string } & Whole<C> & Guard<C, null>, C['record']>
      | BuiltIn<C['kinds']['delete'], { id: string } & Guard<C>, { id: string; deleted: true }>
  : never

/** A code with a specification's rule goes out with no prefix, which the types of a definition do not tell apart. */
type Outgoing<A extends TypedApp, Name extends string> =
  `${Of<A>['name']}:${Name}` | (string extends Name ? never : Name)

/** A command that holds others can be refused with any of their codes. */
type Names<A extends TypedApp, C extends CommandTypes> = C['members'] extends { commands: unknown[] }
  ? Of<Of<A>['command']>['refusals']
  : C['refusals']

/** An application's types, by name. Each table is built once, so that a call costs the compiler one look-up. */
export interface Api {
  kind: string
  subject: string
  query: string
  commands: Record<string, { members: unknown; result: unknown; code: string }>
  records: Record<string, unknown>
  queries: Record<string, { input: unknown; data: unknown }>
  /** The codes that any operation can be refused with. */
  code: string
}

type Commands<A extends TypedApp> = Of<Of<A>['command']> | BuiltIns<Collections<A>>

type ByKind<A extends TypedApp> = {
  [C in Commands<A> as C['kind']]: { members: C['members']; result: C['result']; code: Outgoing<A, Names<A, C>> }
}

export type ApiOf<A extends TypedApp> = {
  kind: Commands<A>['kind']
  subject: Collections<A>['subject']
  query: Of<Of<A>['query']>['name']
  commands: ByKind<A>
  records: { [C in Collections<A> as C['subject']]: C['record'] }
  queries: { [Q in Of<Of<A>['query']> as Q['name']]: Q }
  code: string extends Of<A>['name'] ? string : Code | Outgoing<A, Of<A>['ruleCode']>
}
