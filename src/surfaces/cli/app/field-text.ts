import { meaningOfNull, takesAnyJson } from '../../../json/decode.ts'
import { parseJson } from '../../../json/parse.ts'
import { admits, alternatives, childSchemas, type JsonSchema } from '../../../json/schema.ts'
import type { Json } from '../../../json/value.ts'
import { WaybillError } from '../../../protocol/failure.ts'
import { quoted } from '../../../protocol/refusal.ts'
import { commandLine } from '../../../protocol/shell.ts'
import { elementsOf } from '../arguments.ts'
import { kindOf } from '../flags.ts'

/** A field, or a part of one, that a command line gives. */
export interface Place {
  /** As `--set` and `--clear` take it. */
  name: string
  /** The plain alternatives of its schema. None, for an unknown field. */
  options: JsonSchema[]
  root: JsonSchema
}

export function placeAt(
  [first = '', ...rest]: readonly string[],
  field: JsonSchema | undefined,
  root: JsonSchema,
): Place {
  const options = rest.reduce((outer, step) => inside(outer, step, root), field ? alternatives(field, root) : [])
  return { name: [first, ...rest].join('.'), options, root }
}

function inside(options: readonly JsonSchema[], step: string | number, root: JsonSchema): JsonSchema[] {
  const holders = options.filter((option) => admits(option, typeof step === 'number' ? 'array' : 'object'))
  return childSchemas(holders, step).flatMap((child) => alternatives(child, root))
}

export function isListOfAnyJson({ options, root }: Place): boolean {
  return kindOf({ anyOf: options }, root) === 'list' && takesAnyJson(inside(options, 0, root))
}

/** What one text stands for, where its type alone does not settle it. A text is read once: `"1"` must not become 1. */
export function valueOfText(text: string, place: Place): Json {
  const { options, root } = place
  if (takesAnyJson(options)) return anyJson(text, place)
  const meaning = meaningOfNull(options)
  if (text === 'null' && meaning === 'null') return null
  if (text === 'null' && meaning === 'either') throw ambiguousNull(place, '"null"')
  if (text === '"null"' && meaning === 'either') return 'null'
  if (isListOfAnyJson(place)) {
    const value = anyJson(text, place)
    return Array.isArray(value) ? value : [value]
  }
  const schema = { anyOf: options }
  return kindOf(schema, root) === 'list' ? elementsOf(text, schema, root) : text
}

/** What a flag gave. That of a list has been made into elements already. */
export function valueOfFlag(given: Json, place: Place): Json {
  if (typeof given === 'string') return valueOfText(given, place)
  if (!Array.isArray(given) || given.length !== 1 || given[0] !== 'null') return given
  if (meaningOfNull(place.options) === 'text') return given
  if (inside(place.options, 0, place.root).some((item) => admits(item, 'string')))
    throw ambiguousNull(place, '["null"]')
  return null
}

function anyJson(text: string, { name }: Place): Json {
  const parsed = parseJson(text)
  if (!parsed.flaw) return parsed.value
  if (!/^\s*[{[]/.test(text)) return text
  const advice = 'Mend it, or put it in double quotes to give a string.'
  throw new WaybillError('usage', `${quoted(name)} takes JSON. ${parsed.flaw.message} ${advice}`)
}

function ambiguousNull({ name }: Place, word: string): WaybillError {
  const [none, letters] = [commandLine('--clear', name), commandLine('--set', `${name}=${word}`)]
  return new WaybillError(
    'usage',
    `For ${quoted(name)}, null could be no value or a word. Give ${none} for no value, or ${letters} for the word.`,
  )
}
