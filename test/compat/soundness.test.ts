import { Ajv2020 } from 'ajv/dist/2020.js'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { inputBreaks, outputBreaks } from '../../src/output/compat/breaks.ts'
import { misfitsOf } from '../../src/output/compat/subset.ts'

const names = ['a', 'b', 'ab']
const scalars = [null, true, false, -1, 0, 1, 2, 3, 0.5, 1.5, '', 'a', 'b', 'ab']
const name = fc.constantFrom(...names)
const count = fc.nat(2)
const bound = fc.constantFrom(-1, 0, 0.5, 1, 2)
const type = fc.constantFrom('null', 'boolean', 'integer', 'number', 'string', 'array', 'object')

const valuesTo = (depth) =>
  depth === 0
    ? fc.constantFrom(...scalars)
    : fc.oneof(
        valuesTo(0),
        fc.array(valuesTo(depth - 1), { maxLength: 3 }),
        fc.dictionary(fc.constantFrom(...names, 'c'), valuesTo(depth - 1), { maxKeys: 3, noNullPrototype: true }),
      )

function schemaOf(depth) {
  const keywords = {
    type: fc.oneof(type, fc.uniqueArray(type, { minLength: 1, maxLength: 3 })),
    enum: fc.array(valuesTo(1), { minLength: 1, maxLength: 3 }),
    const: valuesTo(1),
    ...Object.fromEntries(['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum'].map((key) => [key, bound])),
    ...Object.fromEntries(
      ['Length', 'Items', 'Properties', 'Contains'].flatMap((what) => [
        [`min${what}`, count],
        [`max${what}`, count],
      ]),
    ),
    multipleOf: fc.constantFrom(0.5, 1, 2),
    pattern: fc.constantFrom('^a', 'b$'),
    uniqueItems: fc.boolean(),
    required: fc.uniqueArray(name, { maxLength: 2 }),
    dependentRequired: fc.dictionary(name, fc.uniqueArray(name, { maxLength: 1 }), { maxKeys: 1 }),
  }
  const choices = Object.entries(keywords).map(([key, each]) => each.map((value) => ({ [key]: value })))
  if (depth > 0) {
    const beside = schemaOf(depth - 1)
    const inside = fc.oneof({ weight: 5, arbitrary: beside }, fc.constant({ $ref: '#' }))
    const several = fc.array(beside, { minLength: 1, maxLength: 3 })
    const nested = [
      { anyOf: several },
      { oneOf: several },
      { allOf: several },
      { not: beside },
      Object.fromEntries(['if', 'then', 'else'].map((key) => [key, beside])),
      { items: inside },
      { prefixItems: fc.array(inside, { minLength: 1, maxLength: 2 }) },
      { contains: inside },
      { properties: fc.dictionary(name, inside, { maxKeys: 2 }) },
      { properties: fc.dictionary(name, inside, { maxKeys: 2 }), required: keywords.required },
      { patternProperties: fc.dictionary(keywords.pattern, inside, { maxKeys: 2 }) },
      { additionalProperties: inside },
      { propertyNames: beside },
    ].map((each) => fc.record(each))
    choices.push(...nested, ...nested)
  }
  const object = fc
    .tuple(fc.option(type, { freq: 2 }), fc.array(fc.oneof(...choices), { minLength: 1, maxLength: 3 }))
    .map(([type, parts]) => Object.assign(type ? { type } : {}, ...parts))
  return fc.oneof({ weight: 9, arbitrary: object }, fc.boolean())
}

const runs = Number(process.env.RUNS ?? 250)
const values = [...scalars, [], {}, ...fc.sample(valuesTo(1), 400), ...fc.sample(valuesTo(2), 400)]

/** ajv loses count of `contains` beside `prefixItems` and inside a loop, so it is told the same in longer words. */
function forOracle(schema) {
  return JSON.parse(JSON.stringify(schema), (_, each) => {
    if (each?.contains === undefined) return each
    const { contains, minContains = 1, maxContains = 9, ...rest } = each
    const counted = [{ contains, minContains, maxContains }, { minItems: minContains }]
    return { ...rest, allOf: [...(rest.allOf ?? []), ...counted] }
  })
}

test('whenever one random schema is proved to fit another, ajv finds no value that tells otherwise', () => {
  const ajv = new Ajv2020({ strict: false, validateSchema: false, allErrors: true, code: { optimize: false } })
  // Its tracking of evaluated members, which no schema here needs, generates code that throws.
  ajv.opts.unevaluated = false
  const schemas = fc.sample(schemaOf(2), runs).flatMap((schema) => {
    if (typeof schema === 'boolean') return []
    const [, ...rest] = Object.entries(schema).reverse()
    return [schema, Object.fromEntries(rest)]
  })
  const judged = schemas.map((schema) => {
    const validate = ajv.compile(forOracle(schema))
    return { schema, takes: values.map((value) => validate(value)) }
  })
  let proved = 0
  for (const [index, inner] of judged.entries()) {
    for (const outer of judged.slice(Math.max(0, index - 20), index + 20)) {
      if (misfitsOf(inner.schema, outer.schema).length > 0) continue
      const missed = values.filter((_, at) => inner.takes[at] && !outer.takes[at])
      if (missed.length > 0) expect.fail(JSON.stringify({ inner: inner.schema, outer: outer.schema, value: missed[0] }))
      if (inner !== outer && inner.takes.includes(true) && outer.takes.includes(false)) proved++
    }
  }
  expect(proved).toBeGreaterThan(runs)
})

/** Schemas as a schema library writes them, few enough in kind that random pairs often fit. */
function writtenTo(depth) {
  const leaf = fc.constantFrom({}, { type: 'integer' }, { type: 'string' }, { enum: ['a'] }, { enum: ['a', 'b'] })
  if (depth === 0) return leaf
  const inside = writtenTo(depth - 1)
  const object = fc.tuple(fc.dictionary(name, inside, { maxKeys: 2 }), count).map(([properties, needed]) => {
    return { type: 'object', properties, required: Object.keys(properties).slice(0, needed) }
  })
  const union = fc.array(fc.oneof(object, leaf), { minLength: 2, maxLength: 2 }).map((anyOf) => ({ anyOf }))
  return fc.oneof(
    leaf,
    object,
    object,
    union,
    inside.map((items) => ({ type: 'array', items })),
  )
}

test('a change that passes refuses no old input, and gives no output that a tolerant consumer would refuse', () => {
  const ajv = new Ajv2020({ strict: false, validateSchema: false })
  const strictly = (schema) =>
    JSON.parse(JSON.stringify(schema), (_, each) =>
      each?.properties ? { ...each, additionalProperties: false } : each,
    )
  const judged = fc.sample(writtenTo(2), runs / 2).map((schema) => {
    const [open, closed] = [schema, strictly(schema)].map((each) => ajv.compile(each))
    return { schema, open: values.map((value) => open(value)), closed: values.map((value) => closed(value)) }
  })
  const passed = { input: 0, output: 0 }
  const expectWithin = (side, inner, outer, pair) => {
    const missed = values.filter((_, at) => inner[at] && !outer[at])
    if (missed.length > 0) expect.fail(JSON.stringify({ side, pair, value: missed[0] }))
    if (outer.includes(false) && String(inner) !== String(outer)) passed[side]++
  }
  for (const [index, old] of judged.entries()) {
    for (const next of judged.slice(index + 1, index + 50)) {
      const pair = [old.schema, next.schema]
      if (inputBreaks(...pair).length === 0) expectWithin('input', old.closed, next.closed, pair)
      const outputs = pair.map((schema) => ({ schema: strictly(schema) }))
      if (outputBreaks(...outputs).length === 0) expectWithin('output', next.closed, old.open, pair)
    }
  }
  expect(Math.min(passed.input, passed.output)).toBeGreaterThan(runs / 10)
})
