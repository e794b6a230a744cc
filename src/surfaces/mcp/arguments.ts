import { decodeString, takesAnyJson } from '../../json/decode.ts'
import { parseJson } from '../../json/parse.ts'
import { toPointer } from '../../json/pointer.ts'
import {
  admits,
  alternatives,
  alternativesFor,
  childSchemas,
  type JsonSchema,
  propertiesOf,
} from '../../json/schema.ts'
import { isObject, type Json, type JsonObject, member, setMember } from '../../json/value.ts'
import type { Warning } from '../../protocol/outcome.ts'
import type { Refusal } from '../../protocol/refusal.ts'

/** How the arguments of one call were read. Every pointer here is into the arguments. */
export class Interpretation {
  /** What each string was taken for. */
  readonly decoded = new Map<string, Json>()
  /** The strings that hold an object or an array where any JSON is taken, and so stayed strings. */
  readonly #kept = new Set<string>()
  /** The ids that came as integers. */
  readonly #numbered = new Set<string>()
  /** For each `null` that was put into a patch, the element of `clear` that asked for it. */
  readonly cleared = new Map<string, string>()
  /** Why the call must not go on. */
  readonly refusals: Refusal[] = []

  /**
   * Arguments as their sender meant them. A string is decoded where the schema admits no string. An optional member is
   * absent if it is a `null` that the schema does not admit or, among the arguments themselves, `""`.
   */
  read(sent: JsonObject, root: JsonSchema, at = ''): JsonObject {
    const path: (string | number)[] = []
    const visit = (given: Json, schemas: JsonSchema[]): Json => {
      if (schemas.length === 0) return given
      if (path.length === 1 && path[0] === 'id' && isIntegerForText(given, schemas, root)) {
        this.#numbered.add(`${at}/id`)
        return String(given)
      }
      const value = typeof given === 'string' ? decodeString(given, schemas, root) : given
      if (value !== given) this.decoded.set(at + toPointer(path), value)
      if (typeof value === 'string' && /^\s*[{[]/.test(value))
        this.#noteJsonText(value, at + toPointer(path), schemas, root)
      if (typeof value !== 'object' || value === null) return value

      const options = alternativesFor(value, schemas, root)
      const child = (item: Json, step: string | number): Json => {
        path.push(step)
        const read = visit(item, childSchemas(options, step))
        path.pop()
        return read
      }
      if (!isObject(value)) return value.map(child)
      const result: JsonObject = {}
      for (const key of Object.keys(value)) {
        const item = value[key] as Json
        const blank = item === null || (item === '' && path.length === 0)
        if (!(blank && isAbsent(item, key, options, schemas, root))) setMember(result, key, child(item, key))
      }
      return result
    }
    return visit(sent, [root]) as JsonObject
  }

  /** A place is read first under the open schema of what holds it, and last under its own, which decides. */
  #noteJsonText(text: string, pointer: string, schemas: JsonSchema[], root: JsonSchema): void {
    const open = takesAnyJson(schemas.flatMap((schema) => alternatives(schema, root)))
    if (open && !parseJson(text).flaw) this.#kept.add(pointer)
    else this.#kept.delete(pointer)
  }

  warnings(): Warning[] {
    return [
      ...warningAt([...this.decoded.keys()], {
        rule_name: 'string-decoded',
        message: 'A string was sent where the schema takes none, and was read as JSON',
        suggested_remediation: 'Send objects, arrays, numbers and booleans without quotes.',
      }),
      ...warningAt(
        [...this.#kept].filter((pointer) => !this.decoded.has(pointer)),
        {
          rule_name: 'string-kept',
          message: 'A string that holds JSON was sent where any value is taken, and stayed a string',
          suggested_remediation: 'If an object or an array was meant, send it without quotes.',
        },
      ),
      ...warningAt([...this.#numbered], {
        rule_name: 'id-as-text',
        message: 'An integer was sent for an id, and was read as its text',
        suggested_remediation: 'Send an id as a string.',
      }),
    ]
  }
}

function warningAt(places: readonly string[], warning: Warning): Warning[] {
  const listed = `${places.slice(0, 10).join(', ')}${places.length > 10 ? ', …' : ''}`
  return places.length > 0 ? [{ ...warning, message: `${warning.message}: ${listed}.` }] : []
}

function isIntegerForText(given: Json, schemas: JsonSchema[], root: JsonSchema): boolean {
  if (!Number.isSafeInteger(given)) return false
  const options = schemas.flatMap((schema) => alternatives(schema, root))
  return options.some((option) => admits(option, 'string')) && !options.some((option) => admits(option, 'integer'))
}

/** `options` are the alternatives of `schemas` that the object is meant for. */
function isAbsent(
  blank: Json,
  key: string,
  options: readonly JsonSchema[],
  schemas: JsonSchema[],
  root: JsonSchema,
): boolean {
  if (options.length > 0 && options.every((option) => option.required?.includes(key))) return false
  const declared = options.map((option) => member(option.properties ?? {}, key)).filter((each) => each !== undefined)
  // A client that fills in every member of a flattened union also fills in those of the other forms.
  if (declared.length === 0) return schemas.some((schema) => propertiesOf(schema, root).has(key))
  return blank === '' || !declared.some((each) => alternatives(each, root).some((option) => admits(option, 'null')))
}
