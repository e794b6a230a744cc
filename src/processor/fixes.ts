import { decodeString } from '../json/decode.ts'
import { nearest } from '../json/nearest.ts'
import type { PatchStep } from '../json/patch.ts'
import { type Path, toPointer, valueAt } from '../json/pointer.ts'
import {
  admits,
  alternatives,
  alternativesFor,
  childSchemas,
  choicesOf,
  type JsonSchema,
  typeOf,
} from '../json/schema.ts'
import type { Json } from '../json/value.ts'

/** The member that an unknown one is a slip for, unless the writer gave that one too. */
export function suggestName(given: Json, path: Path, known: readonly string[]): string | undefined {
  if (valueAt(given, path) === undefined) return undefined
  const name = nearest(String(path.at(-1)), known)
  return name !== undefined && valueAt(given, [...path.slice(0, -1), name]) === undefined ? name : undefined
}

/** A better value for one that does not fit. It comes from the schema and what was sent, never from stored data. */
export function mend(given: Json, whole: Json, path: Path, root: JsonSchema): PatchStep | undefined {
  const sent = valueAt(given, path)
  if (sent === undefined || sent === null) return undefined
  let schemas = [root]
  for (const [depth, step] of path.entries()) {
    schemas = childSchemas(alternativesFor(valueAt(whole, path.slice(0, depth)) ?? null, schemas, root), step)
  }
  const value = betterValue(sent, schemas, root)
  return value === undefined ? undefined : { op: 'replace', path: toPointer(path), value }
}

function betterValue(sent: Json, schemas: JsonSchema[], root: JsonSchema): Json | undefined {
  const options = schemas.flatMap((schema) => alternatives(schema, root))
  const takes = (type: Parameters<typeof admits>[1]): boolean => options.some((option) => admits(option, type))
  if (typeof sent === 'string') {
    const decoded = decodeString(sent, schemas, root)
    if (decoded !== sent) return decoded
    const choices = options.flatMap((option) => choicesOf(option) ?? []).filter((choice) => typeof choice === 'string')
    if (choices.length > 0) return nearest(sent, choices)
  }
  if (takes(typeOf(sent))) return undefined
  if (typeof sent === 'number' && takes('string')) return String(sent)
  return takes('array') && sent !== '' ? [sent] : undefined
}
