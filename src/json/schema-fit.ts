import { alternatives, childSchema, choicesOf, expressionOf, type JsonSchema, type JsonType, typeOf } from './schema.ts'
import { issuesOf } from './schema-check.ts'
import { isObject, type Json, setMember } from './value.ts'

/** Gives the value itself if it fits, a copy if members had to be dropped, or `misfit`. */
export type Fit = (value: unknown) => unknown

/** A part of the data that its schema does not bind, and the steps that still lead to it. */
export interface Exemption {
  steps: readonly string[]
  kind: 'opaque' | 'open'
}

type Compile = (schema: JsonSchema, exemptions: readonly Exemption[]) => Fit

export const misfit = Symbol('misfit')
const anyJson: Fit = (value) => (value === undefined ? misfit : value)

const compiled = new WeakMap<JsonSchema, Fit>()

/** Whether a value fits a schema and has no member beside those declared. It is quick, and does not say why not. */
export function fitsExactly(value: Json, schema: JsonSchema): boolean {
  let fit = compiled.get(schema)
  if (!fit) {
    fit = compilerFor(schema)(schema, [])
    compiled.set(schema, fit)
  }
  return fit(value) === value
}

export function compilerFor(root: JsonSchema, withPatterns = true): Compile {
  const known = new Map<JsonSchema, Fit>()
  const build: Compile = (schema, exemptions) => {
    const here = exemptions.find(({ steps }) => steps.length === 0)?.kind
    if (here === 'opaque') return anyJson
    const options = alternatives(schema, root).map((option) => (here === 'open' ? opened(option) : option))
    return anyOf(
      options.map((option) => plainFit(withPatterns ? option : { ...option, pattern: undefined }, exemptions, compile)),
    )
  }
  const compile: Compile = (schema, exemptions) => {
    if (exemptions.length > 0) return build(schema, exemptions)
    let fit = known.get(schema)
    if (fit) return fit
    known.set(schema, (value) => (fit as Fit)(value)) // for a schema that holds itself
    fit = build(schema, exemptions)
    known.set(schema, fit)
    return fit
  }
  return compile
}

function isOpen({ properties, patternProperties, required, additionalProperties = true }: JsonSchema): boolean {
  return !properties && !patternProperties && !required && additionalProperties === true
}

function opened(schema: JsonSchema): JsonSchema {
  return { type: schema.type ?? choicesOf(schema)?.map(typeOf) }
}

/** Of the alternatives that fit, the one that drops least. */
function anyOf(fits: readonly Fit[]): Fit {
  if (fits.length === 1) return fits[0] as Fit
  return (value) => {
    let best: unknown = misfit
    for (const fit of fits) {
      const fitted = fit(value)
      if (fitted === value) return value
      if (fitted === misfit) continue
      if (best === misfit || JSON.stringify(fitted).length > JSON.stringify(best).length) best = fitted
    }
    return best
  }
}

function plainFit(schema: JsonSchema, exemptions: readonly Exemption[], compile: Compile): Fit {
  const choices = choicesOf(schema)
  if (choices && !choices.some((choice) => typeof choice === 'object' && choice !== null)) {
    return (value) => (choices.includes(value as Json) ? value : misfit)
  }
  if (choices) return checkedBy(schema)
  if (schema.type === undefined) return anyJson
  const child = (step: string | number): Fit | undefined => {
    const found = childSchema(schema, step)
    const deeper = exemptions.filter(({ steps }) => steps[0] === '*' || steps[0] === String(step))
    const below = deeper.map(({ kind, steps }) => ({ kind, steps: steps.slice(1) }))
    return found && compile(found, below)
  }
  const fits: Record<JsonType, () => Fit> = {
    null: () => (value) => (value === null ? value : misfit),
    boolean: () => (value) => (typeof value === 'boolean' ? value : misfit),
    integer: () => numberFit(schema, Number.isInteger),
    number: () => numberFit(schema, Number.isFinite),
    string: () => stringFit(schema),
    array: () => arrayFit(schema, child),
    object: () => (isOpen(schema) ? (value) => (isObject(value) ? value : misfit) : objectFit(schema, child)),
  }
  return anyOf([schema.type].flat().map((type) => fits[type]()))
}

/** The general check, which is too slow for the common cases. */
function checkedBy(schema: JsonSchema): Fit {
  return (value) => (value === undefined || issuesOf(value as Json, schema).length > 0 ? misfit : value)
}

function stringFit({ pattern, minLength = 0, maxLength = Infinity }: JsonSchema): Fit {
  const form = pattern === undefined ? undefined : expressionOf(pattern)
  const counted = checkedBy({ minLength, maxLength })
  return (value) => {
    if (typeof value !== 'string' || form?.test(value) === false) return misfit
    return value.length >= 2 * minLength && value.length <= maxLength ? value : counted(value)
  }
}

function numberFit(schema: JsonSchema, isOfType: (value: unknown) => boolean): Fit {
  const { minimum = -Infinity, maximum = Infinity } = schema
  const { exclusiveMinimum: above = -Infinity, exclusiveMaximum: below = Infinity } = schema as Record<string, number>
  return (value) =>
    typeof value === 'number' &&
    isOfType(value) &&
    value >= minimum &&
    value <= maximum &&
    value > above &&
    value < below
      ? value
      : misfit
}

function arrayFit(schema: JsonSchema, child: (index: number) => Fit | undefined): Fit {
  const leading = (schema.prefixItems ?? []).map((_, index) => child(index))
  const rest = child(leading.length) ?? anyJson
  const { minItems = 0, maxItems = schema.items === false ? leading.length : Infinity } = schema
  return (value) => {
    if (!Array.isArray(value) || value.length < minItems || value.length > maxItems) return misfit
    let result = value
    for (let index = 0; index < value.length; index++) {
      const fitted = (leading[index] ?? rest)(value[index])
      if (fitted === value[index]) continue
      if (fitted === misfit) return misfit
      if (result === value) result = [...value]
      result[index] = fitted
    }
    return result
  }
}

function objectFit(schema: JsonSchema, child: (key: string) => Fit | undefined): Fit {
  const required = new Set(schema.required)
  const keys = [...new Set([...Object.keys(schema.properties ?? {}), ...required])]
  const listed = new Map(keys.map((key) => [key, { key, fit: child(key), needed: required.has(key) ? 1 : 0 }]))
  const inOrder = [...listed.values()]
  const rebuilt = (value: Record<string, unknown>): unknown => {
    const result: Record<string, unknown> = {}
    for (const key of new Set([...Object.keys(value), ...required])) {
      const fit = listed.get(key)?.fit ?? child(key)
      const given = Object.hasOwn(value, key) || !(key in Object.prototype) ? value[key] : undefined
      if (!fit || (given === undefined && !required.has(key))) continue
      const fitted = fit(given)
      if (fitted === misfit) return misfit
      setMember(result, key, fitted)
    }
    return result
  }
  return (given) => {
    if (typeof given !== 'object' || given === null || Array.isArray(given)) return misfit
    const value = given as Record<string, unknown>
    if (typeof value.toJSON === 'function') return rebuilt(value)
    let [found, position] = [0, 0]
    let result = value
    for (const key in value) {
      // Members mostly come in the schema's order, which saves looking them up.
      const next = inOrder[position++]
      const entry = next?.key === key ? next : listed.get(key)
      const fit = entry ? entry.fit : child(key)
      const item = value[key]
      if (item === undefined) continue
      const fitted = fit?.(item)
      if (fitted === misfit) return misfit
      if (entry) found += entry.needed
      if (fitted === item) continue
      if (result === value) result = { ...value }
      if (fit) setMember(result, key, fitted)
      else delete result[key]
    }
    return found === required.size ? result : rebuilt(value)
  }
}
