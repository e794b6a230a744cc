import { parseJson } from './parse.ts'
import { toPointer } from './pointer.ts'
import { admits, alternatives, alternativesFor, childSchemas, choicesOf, type JsonSchema, typeOf } from './schema.ts'
import { isObject, type Json, type JsonObject, setMember } from './value.ts'

/**
 * What a string stands for where its schema admits no string: `"3"` is 3 and `"false"` is false.
 * Anything else, `""` included, is left as it is for the schema to refuse.
 */
export function decodeString(text: string, schemas: readonly JsonSchema[], root: JsonSchema): Json {
  if (schemas[0]?.type === 'string') return text
  const options = schemas.flatMap((schema) => alternatives(schema, root))
  if (options.some((option) => admits(option, 'string'))) return text
  const parsed = parseJson(text)
  if (parsed.flaw || parsed.value === null) return text
  const type = typeOf(parsed.value)
  return options.some((option) => admits(option, type === 'number' ? 'integer' : type)) ? parsed.value : text
}

/** Whether some plain alternatives take any JSON, so that they cannot tell what a text stands for. */
export function takesAnyJson(options: readonly JsonSchema[]): boolean {
  const types = ['string', 'number', 'array', 'object'] as const
  return types.every((type) => options.some((option) => admits(option, type)))
}

/** What the text `null` can stand for under some plain alternatives, where a person typed it. */
export function meaningOfNull(options: readonly JsonSchema[]): 'null' | 'text' | 'either' {
  if (!options.some((option) => admits(option, 'null'))) return 'text'
  const takesText = (option: JsonSchema): boolean =>
    admits(option, 'string') && (choicesOf(option)?.includes('null') ?? true)
  return options.some(takesText) ? 'either' : 'null'
}

/** Decodes strings at every depth, for flags, query strings and tool arguments, and lists where it did. */
export function decodeStrings(input: Json, root: JsonSchema): { value: Json; decoded: string[] } {
  const decoded: string[] = []
  const visit = (given: Json, schemas: JsonSchema[], path: (string | number)[]): Json => {
    if (schemas.length === 0) return given
    const value = typeof given === 'string' ? decodeString(given, schemas, root) : given
    if (value !== given) decoded.push(toPointer(path))
    if (typeof value !== 'object' || value === null) return value
    const options = alternativesFor(value, schemas, root)
    if (!isObject(value)) return value.map((item, index) => visit(item, childSchemas(options, index), [...path, index]))
    const result: JsonObject = {}
    for (const [key, item] of Object.entries(value)) {
      setMember(result, key, visit(item, childSchemas(options, key), [...path, key]))
    }
    return result
  }
  return { value: visit(input, [root], []), decoded }
}
