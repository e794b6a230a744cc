import type { Collection } from '../../define/collection.ts'
import type { Model } from '../../define/model.ts'
import { digestOf } from '../../json/canonical.ts'
import { parseJson } from '../../json/parse.ts'
import { issuesOf } from '../../json/schema-check.ts'
import { shape } from '../../json/shapes.ts'
import { isObject, type Json, type JsonObject } from '../../json/value.ts'
import { conform } from '../../processor/conform.ts'
import type { WaybillError } from '../../protocol/failure.ts'
import { idSchema } from '../../protocol/operation.ts'
import { quoted, type Refusal, refusal } from '../../protocol/refusal.ts'
import { failureFrom } from '../../protocol/refusal-failure.ts'
import { badLine, type Place, type RecordText } from './split-records.ts'

export interface ImportedRecord {
  line: number
  /** As the file gave them. */
  stamps: { id?: string; revision?: number; createdAt?: string; updatedAt?: string }
  fields: JsonObject
  /** For a record with no id: the digest of its line, which its id is made from. */
  digest?: string
}

const time = shape.string('A time in RFC 3339, such as 2027-01-31T09:00:00Z.', {
  pattern: '^\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d(\\.\\d+)?(Z|[+-]\\d\\d:\\d\\d)$',
})
const stampsSchema = shape.object({
  'id?': idSchema,
  'revision?': shape.integer(undefined, { minimum: 1, maximum: 2 ** 31 }),
  'createdAt?': time,
  'updatedAt?': time,
})

export function refusedLine(model: Model, place: Place, refusals: readonly Refusal[]): WaybillError {
  const { code, message, exit_code: _, ...detail } = failureFrom(model.name, refusals).error
  return badLine(code, place, message, detail)
}

/** Reads one record, plain or as `export` wrote it. Managed fields are taken, and all else is as strict as a create. */
export async function readRecord(model: Model, collection: Collection, place: RecordText): Promise<ImportedRecord> {
  const parsed = parseJson(place.text, model.limits.depth)
  if (parsed.flaw)
    throw refusedLine(model, place, [refusal(parsed.flaw.code, parsed.flaw.pointer, parsed.flaw.message)])
  const given = unwrapped(model, collection, parsed.value as JsonObject, place)
  const digest = given.id === undefined ? digestOf(given) : undefined

  const { id, revision, ...rest } = given
  const { createdAt, updatedAt, ...untimed } = collection.stamped.includes('createdAt') ? rest : {}
  const stamps = { id, revision, createdAt, updatedAt }
  const [issue] = issuesOf(stamps as Json, stampsSchema)
  if (issue)
    throw refusedLine(model, place, [
      refusal('schema-invalid', `/${issue.path[0]}`, `"${issue.path[0]}": ${issue.message}.`),
    ])
  const checked = await conform(collection.stamped.includes('createdAt') ? untimed : rest, {
    schema: collection.schema,
  })
  if (checked.refusals) throw refusedLine(model, place, checked.refusals)
  return { line: place.line, stamps: stamps as ImportedRecord['stamps'], fields: checked.value, digest }
}

function unwrapped(model: Model, { format: own }: Collection, value: JsonObject, place: Place): JsonObject {
  const { format, version, data } = value
  if (typeof format !== 'string' || !format.endsWith('.summary') || !isObject(data) || 'id' in value) return value
  if (format === own.address && version === own.version) return data
  const message = `This is ${quoted(format)} at version ${Number(version)}, and not ${own.address} at version ${own.version}.`
  throw refusedLine(model, place, [refusal('schema-invalid', '/format', message)])
}

const crockford = '0123456789ABCDEFGHJKMNPQRSTVWXYZ'

/** An id in the usual form that the same line always gets, so that a second run finds the first's. `nth` parts equal lines. */
export function derivedId(collection: Collection, digest: string, nth: number): string {
  const bytes = Buffer.from(nth === 0 ? digest : digestOf([digest, nth]), 'hex').subarray(0, 24)
  return `${collection.subject}:00${Array.from(bytes, (byte) => crockford[byte % 32]).join('')}`
}
