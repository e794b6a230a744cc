import type { Collection } from '../../define/collection.ts'
import { fieldIn } from '../../define/fields.ts'
import { Refused } from '../../define/handler.ts'
import { toolName } from '../../define/names.ts'
import { pageSchema } from '../../define/page-format.ts'
import type { Query } from '../../define/query.ts'
import { nearest } from '../../json/nearest.ts'
import { admits, alternatives, choicesOf, type JsonSchema, propertiesOf } from '../../json/schema.ts'
import { shape } from '../../json/shapes.ts'
import type { Json, JsonObject } from '../../json/value.ts'
import { asJson, authorRefusal, handlerContext } from '../../processor/author-command.ts'
import { HandlerRun } from '../../processor/handler-run.ts'
import { scoped } from '../../processor/scope.ts'
import { filtersOf, orderOf, positionOf, type Selection } from '../../processor/selection.ts'
import { recordMissing } from '../../processor/writes.ts'
import type { WireRecord } from '../../protocol/answer.ts'
import { WaybillError } from '../../protocol/failure.ts'
import type { ListInput, Page } from '../../protocol/read.ts'
import { quoted } from '../../protocol/refusal.ts'
import { failureFrom } from '../../protocol/refusal-failure.ts'
import { commandLine } from '../../protocol/shell.ts'
import {
  type Action,
  builtInFormat,
  fromCursor,
  inputOf,
  isId,
  pageMembers,
  pageSize,
  success,
  toCursor,
} from '../action.ts'
import { timeText } from '../entry.ts'
import { describeCollection } from './writes.ts'

export function showAction(collection: Collection): Action<{ id: string }> {
  const { name, subject, format, guard } = collection
  return {
    name: `${subject}.show`,
    description: `Read one ${subject}, with the ${guard} that a change to it must give.`,
    needs: 'read',
    readOnly: true,
    takes: inputOf(() => ({ id: shape.string(`The id of the ${subject}.`) })),
    emits: [format],
    positional: ['id'],
    route: { method: 'GET', path: `/collections/${name}/:id` },
    tool: toolName(`${subject}.show`),
    collection: describeCollection(collection),
    async run({ id }, { engine, caller }) {
      const state = await engine.glance(caller.workspace, async ({ source }) =>
        scoped(source, caller).get(collection, id),
      )
      if (state?.record) return success(format, state.record)
      const list = { command: commandLine(engine.model.name, subject, 'list'), description: `List the ${name}.` }
      return failureFrom(engine.model.name, [recordMissing(collection, id, '/id')], [list])
    },
  }
}

export function listAction(collection: Collection): Action<ListInput> {
  const { name, subject, pageFormat, guard, recordSchema } = collection
  const excerpts = builtInFormat<Page<WireRecord>>(
    `${subject}.excerpt_list`,
    `A page of ${name} with only the fields that were asked for.`,
    () => pageSchema({ ...shape.object({ id: shape.string() }), additionalProperties: true }),
  )
  return {
    name: `${subject}.list`,
    description: `List ${name}, a page at a time.`,
    needs: 'read',
    readOnly: true,
    takes: inputOf(() => ({
      'where?': whereSchema(collection),
      'search?': shape.string('Text that any string of the record contains, in any case.'),
      'order?': shape.string('A field to order by, with - in front for descending. The default is id.'),
      'fields?': shape.array(
        shape.choice([...propertiesOf(recordSchema).keys()]),
        `Only these fields, beside id and ${guard}.`,
      ),
      'count?': shape.boolean('Also count every match.'),
      ...pageMembers,
    })),
    emits: [pageFormat, excerpts],
    formatsFor: ({ fields }) => [fields ? excerpts.address : pageFormat.address],
    route: { method: 'GET', path: `/collections/${name}` },
    tool: toolName(`${subject}.list`),
    collection: describeCollection(collection),
    async run(input, context) {
      const { engine, caller } = context
      const limit = pageSize(input, context)
      const selection = selectionOf(collection, input, limit + 1)
      const page = await engine.glance(caller.workspace, async (reading): Promise<Page<WireRecord>> => {
        const source = scoped(reading.source, caller)
        const found = await source.select(collection, selection)
        const last = found.length > limit && positionOf(found[limit - 1] as WireRecord, selection.order)
        const page = {
          items: found.slice(0, limit),
          next: last ? toCursor([input.order ?? 'id', last.value, last.id]) : null,
        }
        return input.count
          ? { ...page, count: await source.count(collection, { ...selection, after: undefined }) }
          : page
      })
      const negative = input.search !== undefined && input.cursor === undefined && page.items.length === 0
      if (!input.fields) return success(pageFormat, page, { negative })
      const kept = new Set(['id', guard, ...input.fields])
      const items = page.items.map(
        (record) => Object.fromEntries(Object.entries(record).filter(([key]) => kept.has(key))) as WireRecord,
      )
      return success(excerpts, { ...page, items }, { negative })
    },
  }
}

function selectionOf(
  { recordSchema, name }: Collection,
  { where, search, order = 'id', cursor }: ListInput,
  limit: number,
): Selection {
  const ordering = orderOf(order)
  if (ordering.field !== 'id' && !fieldIn(recordSchema, ordering.field)) {
    const near = nearest(ordering.field, propertiesOf(recordSchema).keys())
    throw new WaybillError(
      'usage',
      `${name} cannot be ordered by ${quoted(ordering.field)}.${near ? ` Did you mean "${near}"?` : ''}`,
    )
  }
  const fits = (place: unknown): boolean =>
    Array.isArray(place) && place.length === 3 && place[0] === order && isId(place[2])
  const place = fromCursor<[string, Json, string]>(cursor, fits)
  return {
    filters: filtersOf(where),
    search: search?.toLowerCase(),
    order: ordering,
    after: place && { value: place[1], id: place[2] },
    limit,
  }
}

/** For each field and each indexed path: a value of its type, or conditions. A filter that could never match is refused. */
function whereSchema({ recordSchema, indexes }: Collection): JsonSchema {
  const names = new Set([
    ...propertiesOf(recordSchema).keys(),
    ...indexes.flatMap((index) => index.fields.map((field) => field.name)),
  ])
  const members = [...names].map((name) => {
    const { holds, values } = fieldIn(recordSchema, name) ?? { holds: 'mixed', values: [] }
    const scalars = scalarsOf(values, recordSchema)
    const value: JsonSchema = { anyOf: [...scalars, { type: 'null' }] }
    if (holds === 'list')
      return [`${name}?`, shape.object({ contains: scalars.length > 0 ? { anyOf: scalars } : shape.any })]
    const bound: JsonSchema = { anyOf: scalars.map(({ type }) => ({ type: type === 'integer' ? 'number' : type })) }
    const ranged = scalars.some(({ type }) => type !== 'boolean')
    const conditions = shape.object({
      'eq?': value,
      'ne?': value,
      'in?': shape.array(value, undefined, { maxItems: 1000 }),
      ...(ranged && { 'gt?': bound, 'gte?': bound, 'lt?': bound, 'lte?': bound }),
      ...(scalars.some(({ type }) => type === 'string') && { 'contains?': shape.string() }),
    })
    return [`${name}?`, { anyOf: [...(value.anyOf as JsonSchema[]), conditions] }]
  })
  return shape.object(
    Object.fromEntries(members),
    'For each field a value, or conditions: eq, ne, in, gt, gte, lt, lte, contains. null matches an absent field.',
  )
}

function scalarsOf(values: readonly JsonSchema[], root: JsonSchema): JsonSchema[] {
  const options = values.flatMap((value) => alternatives(value, root))
  return (['string', 'number', 'integer', 'boolean'] as const).flatMap((type): JsonSchema[] => {
    const fitting = options.filter(
      (option) => admits(option, type) && !(type === 'integer' && admits(option, 'number')),
    )
    if (fitting.length === 0) return []
    const closed = type === 'string' && fitting.every(choicesOf)
    return [
      closed
        ? {
            type,
            enum: fitting.flatMap((option) => choicesOf(option) ?? []).filter((choice) => typeof choice === 'string'),
          }
        : { type },
    ]
  })
}

export function queryAction(query: Query): Action<JsonObject> {
  const { name, format } = query
  return {
    name,
    description: query.description,
    needs: 'read',
    readOnly: true,
    takes: query.input ?? inputOf(() => ({})),
    emits: [format],
    positional: query.positional,
    route: { method: 'GET', path: `/queries/${name}` },
    tool: toolName(name),
    async run(input, { engine, caller }) {
      const notes = { warnings: [], hints: [] }
      const result = await engine.read(caller.workspace, ({ source, time }) => {
        const handler = new HandlerRun(engine.model, `The query "${name}"`)
        return handler.of(() =>
          query.run({
            ...handlerContext(input, caller, timeText(time), notes),
            view: handler.view(scoped(source, caller)),
          }),
        )
      })
      if (result instanceof Refused)
        return {
          ...failureFrom(engine.model.name, [authorRefusal(engine.model, query.refusals, result)]),
          warnings: notes.warnings,
        }
      const checked = await format.schema['~standard'].validate(asJson(result, `The result of "${name}"`))
      if (checked.issues)
        throw new Error(`The result of "${name}" does not fit ${format.address}: ${checked.issues[0]?.message}`)
      return success(format, checked.value, notes)
    },
  }
}
