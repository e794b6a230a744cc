import { nearest } from '../json/nearest.ts'
import { type Caller, fits, type SurfaceName } from '../protocol/caller.ts'
import { DefinitionError } from '../protocol/failure.ts'
import { defaultLimits, type Limits } from '../protocol/limits.ts'
import type { Collection, Reference } from './collection.ts'
import type { Command } from './command.ts'
import { builtInCommands } from './command-members.ts'
import type { Effect } from './effect.ts'
import { assertActionName, declared, outgoing } from './handler.ts'
import { assertNoClash } from './names.ts'
import type { Policy } from './policy.ts'
import type { Query } from './query.ts'
import type { Rule } from './rule.ts'

export interface ModelDefinition<
  Collections extends readonly Collection[] = readonly Collection[],
  Commands extends readonly Command[] = readonly Command[],
  Queries extends readonly Query[] = readonly Query[],
> {
  /** The name of its executable, and the prefix of its codes. */
  name: string
  /** A semantic version. A store refuses an older build's writes once a newer one has changed its layout. */
  version: string
  description?: string
  collections: Collections
  commands?: Commands
  queries?: Queries
  rules?: readonly Rule[]
  effects?: readonly Effect[]
  policy?: Policy
  /** For PostgreSQL's row-level security: the settings, `role` among them, under which a caller uses mapped tables. */
  rowSecurity?(caller: Caller): Readonly<Record<string, string>> | undefined
  /** For a surface, the only actions to show, or those to hide. `task.*` stands for all of a subject's. */
  surfaces?: Partial<Record<SurfaceName, { only?: readonly string[]; hide?: readonly string[] }>>
  examples?: readonly { command: string; description: string }[]
  limits?: Partial<Limits>
  /** Days until a proposal expires. The default is 14. */
  proposalDays?: number
}

/** An application's definitions, checked against each other and indexed. */
export interface Model {
  definition: ModelDefinition
  name: string
  collections: ReadonlyMap<string, Collection>
  /** Whether any collection is an existing table. */
  hasTables: boolean
  /** The built-in kinds and the author's. */
  commands: ReadonlyMap<string, Command>
  effects: ReadonlyMap<string, Effect>
  /** By the name of the collection that they are on. */
  rules: ReadonlyMap<string, readonly Rule[]>
  /** By the name of the collection that they point into. */
  incoming: ReadonlyMap<string, readonly { from: Collection; reference: Reference }[]>
  /** The author's codes as they go out, each with its meaning. */
  codes: ReadonlyMap<string, string>
  limits: Limits
}

export function modelOf(definition: ModelDefinition): Model {
  const { name, version, queries = [], rules = [], effects = [] } = definition
  if (!/^[a-z][a-z0-9]*(-[a-z0-9]+)*$/.test(name ?? '')) {
    throw new DefinitionError(`"${name}" cannot name an application. Write it in lower-kebab-case.`)
  }
  if (!/^\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?$/.test(version ?? '')) {
    throw new DefinitionError(`"${version}" is not a semantic version. Write one such as "1.0.0".`)
  }
  const collections = byName(definition.collections, (each) => each.name, 'collections are named')
  byName(definition.collections, (each) => each.subject, 'collections have the subject')
  const all = [...definition.collections.flatMap(builtInCommands), ...(definition.commands ?? [])]
  for (const { kind } of all) assertActionName(kind, 'a command')
  const commands = byName(all, (each) => each.kind, 'commands have the kind')
  const reads = definition.collections.flatMap(({ subject }) => [`${subject}.show`, `${subject}.list`])
  assertNoClash([...commands.keys(), ...reads, ...queries.map((query) => query.name)])

  for (const { on, kind, code } of [...all, ...rules] as { on?: Collection; kind?: string; code?: string }[]) {
    if (on && collections.get(on.name) !== on) {
      throw new DefinitionError(`"${kind ?? code}" is on "${on.name}", which is not among the collections. Add it.`)
    }
  }
  for (const { name, table } of definition.collections) {
    const unknown = table?.cascades.find((other) => !collections.get(other)?.table)
    if (unknown) throw new DefinitionError(`"${name}" cascades to "${unknown}", which is not among the tables. Add it.`)
  }
  const codes = new Map(rules.map((rule) => [outgoing(name, rule.code, rule.rule).code, rule.description]))
  for (const [code, refusal] of [...all, ...queries].flatMap((each) => Object.entries(each.refusals))) {
    const { message, rule } = declared(refusal)
    codes.set(outgoing(name, code, rule).code, message)
  }
  return {
    definition,
    name,
    collections,
    hasTables: definition.collections.some(({ table }) => table),
    commands,
    effects: byName(effects, (each) => each.name, 'effects are named'),
    rules: new Map([...collections.keys()].map((list) => [list, rules.filter((rule) => rule.on.name === list)])),
    incoming: incomingReferences(collections),
    codes,
    limits: limitsOf(definition.limits),
  }
}

export function isHidden(model: Model, surface: SurfaceName, action: string): boolean {
  const { only, hide } = model.definition.surfaces?.[surface] ?? {}
  const listed = (patterns: readonly string[]): boolean => patterns.some((pattern) => fits(action, pattern))
  return (only !== undefined && !listed(only)) || (hide !== undefined && listed(hide))
}

function byName<T>(items: readonly T[], nameOf: (item: T) => string, clash: string): Map<string, T> {
  const found = new Map<string, T>()
  for (const item of items) {
    if (found.has(nameOf(item))) throw new DefinitionError(`Two ${clash} "${nameOf(item)}". Rename one.`)
    found.set(nameOf(item), item)
  }
  return found
}

function incomingReferences(collections: ReadonlyMap<string, Collection>): Model['incoming'] {
  const incoming = new Map(
    [...collections.keys()].map((name) => [name, [] as { from: Collection; reference: Reference }[]]),
  )
  for (const from of collections.values()) {
    for (const reference of from.references) {
      const into = incoming.get(reference.to)
      if (!into) {
        const near = nearest(reference.to, collections.keys())
        const advice = near ? `Use "${near}".` : 'Add it to the collections.'
        throw new DefinitionError(
          `"${from.name}.${reference.field.name}" refers to an unknown "${reference.to}". ${advice}`,
        )
      }
      into.push({ from, reference })
    }
  }
  return incoming
}

function limitsOf(given: Partial<Limits> = {}): Limits {
  for (const [key, value] of Object.entries(given)) {
    if (!Object.hasOwn(defaultLimits, key) || !Number.isSafeInteger(value) || value < 1) {
      const known = Object.keys(defaultLimits).join(', ')
      throw new DefinitionError(`limits.${key} is wrong. Each of ${known} is a whole number from 1.`)
    }
  }
  return { ...defaultLimits, ...given }
}
