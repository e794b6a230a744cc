import { parseJson } from '../../json/parse.ts'
import { toPointer } from '../../json/pointer.ts'
import type { JsonSchema } from '../../json/schema.ts'
import { issuesOf } from '../../json/schema-check.ts'
import { shape } from '../../json/shapes.ts'
import { isObject, member } from '../../json/value.ts'
import { DefinitionError } from '../../protocol/failure.ts'
import { jsonSchemaOf } from '../../protocol/schema.ts'
import type { Format, OlderVersion } from '../format.ts'
import type { OutputShape } from './breaks.ts'
import { settled, type Usage } from './usage.ts'

/** Everything that a program promises to those who call it. */
export interface Contract {
  name: string
  formats: readonly Format[]
  inputs: Record<string, JsonSchema>
  /** By the same names as `inputs`. */
  commands?: Record<string, Usage>
  codes: readonly string[]
}

export interface LockedVersion extends OutputShape {
  /** It has a line encoding. */
  lines?: boolean
  deprecated?: string
}

export interface LockedFormat {
  kind: string
  alwaysJson?: boolean
  versions: Record<string, LockedVersion>
}

/** A contract as it was last accepted. */
export interface Lock {
  lockVersion: 1
  name: string
  formats: Record<string, LockedFormat>
  inputs: Record<string, JsonSchema>
  commands?: Record<string, Usage>
  codes: string[]
}

/** The lock for a contract. A format's pointers describe its newest version, so older ones keep those of `earlier`. */
export function lockOf(contract: Contract, earlier?: Lock): Lock {
  const formats = contract.formats.map(
    (format) => [format.address, lockFormat(format, earlier && member(earlier.formats, format.address))] as const,
  )
  const inputs = Object.entries(contract.inputs).map(([name, schema]) => [name, plain(schema)] as const)
  const commands = Object.entries(contract.commands ?? {}).map(([name, usage]) => [name, settled(usage)] as const)
  const codes = [...new Set(contract.codes)].sort()
  return {
    lockVersion: 1,
    name: contract.name,
    formats: byName(formats),
    inputs: byName(inputs),
    commands: byName(commands),
    codes,
  }
}

function lockFormat(format: Format, earlier: LockedFormat | undefined): LockedFormat {
  const lockVersion = (served: Omit<OlderVersion, 'from'>, from: Omit<OutputShape, 'schema'>): LockedVersion => ({
    ...(served.deprecated !== undefined && { deprecated: served.deprecated }),
    ...(served.lines && { lines: true }),
    ...(from.opaque?.length && { opaque: from.opaque.toSorted() }),
    ...(from.openEnums?.length && { openEnums: from.openEnums.toSorted() }),
    schema: plain(jsonSchemaOf(served.schema, 'output', `The format "${format.address}"`)),
  })
  const versions = { [format.version]: lockVersion(format, format) }
  for (const older of format.older) {
    versions[older.version] = lockVersion(older, earlier?.versions[older.version] ?? format)
  }
  return { kind: format.kind, ...(format.alwaysJson && { alwaysJson: true }), versions }
}

function byName<T>(entries: readonly (readonly [string, T])[]): Record<string, T> {
  return Object.fromEntries(entries.toSorted(([a], [b]) => (a < b ? -1 : 1)))
}

const prose = new Set(['$schema', '$comment', 'title', 'description', 'examples'])
const holdsData = new Set(['const', 'default', 'enum', 'dependentRequired'])
const holdsSchemasByName = new Set(['properties', 'patternProperties', '$defs', 'definitions', 'dependentSchemas'])

/** A schema without its prose and with its members in order, so that only a change of meaning changes the lock. */
function plain(schema: JsonSchema): JsonSchema {
  const visit = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(visit)
    if (!isObject(value)) return value
    const kept = Object.entries(value).filter(([keyword, item]) => !prose.has(keyword) && item !== undefined)
    return Object.fromEntries(kept.map(([keyword, item]) => [keyword, visitKeyword(keyword, item)]))
  }
  const visitKeyword = (keyword: string, item: unknown): unknown => {
    if (keyword === 'required' && Array.isArray(item)) return item.toSorted()
    if (holdsData.has(keyword)) return item
    if (!holdsSchemasByName.has(keyword) || !isObject(item)) return visit(item)
    return byName(Object.entries(item).map(([name, each]) => [name, visit(each)] as const))
  }
  return visit(schema) as JsonSchema
}

const lineWidth = 100

/** Indented JSON in which whatever is short stays on one line, so that a changed member is a changed line. */
export function lockText(lock: Lock): string {
  const write = (value: unknown, indent: string, isTop = false): string => {
    if (typeof value !== 'object' || value === null) return JSON.stringify(value)
    const isList = Array.isArray(value)
    const items = Object.entries(value).map(
      ([key, item]) => `${isList ? '' : `${JSON.stringify(key)}: `}${write(item, `${indent}  `)}`,
    )
    if (items.length === 0) return isList ? '[]' : '{}'
    const inline = isList ? `[${items.join(', ')}]` : `{ ${items.join(', ')} }`
    if (!isTop && !inline.includes('\n') && indent.length + inline.length <= lineWidth) return inline
    return `${inline[0]}\n${items.map((item) => `${indent}  ${item}`).join(',\n')}\n${indent}${inline.at(-1)}`
  }
  return `${write(lock, '', true)}\n`
}

const each = (additionalProperties: JsonSchema): JsonSchema => ({ type: 'object', additionalProperties })
const strings = shape.array(shape.string())
const versionShape = shape.object({ schema: shape.anyObject, 'opaque?': strings, 'openEnums?': strings })
const lockShape = shape.object({
  lockVersion: { const: 1 },
  name: shape.string(),
  formats: each(shape.object({ kind: shape.string(), versions: each(versionShape) })),
  inputs: each(shape.anyObject),
  'commands?': each(shape.object({ emits: strings, positionals: strings, flags: strings })),
  codes: strings,
})
const deepestLock = 512

/** Reads a lock file's bytes. Throws `configuration`, naming the file. */
export function parseLock(bytes: Uint8Array, file: string): Lock {
  const unreadable = (why: string): DefinitionError =>
    new DefinitionError(
      `${file} is not a lock file that this Waybill can read. ${why} Restore it from version control.`,
    )
  const parsed = parseJson(bytes, deepestLock)
  if (parsed.flaw) throw unreadable(parsed.flaw.message)
  const [issue] = issuesOf(parsed.value, lockShape)
  if (issue) throw unreadable(`At "${toPointer(issue.path)}": ${issue.message}.`)
  return parsed.value as unknown as Lock
}
