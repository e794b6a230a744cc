import { decodeStrings } from '../../../json/decode.ts'
import { type JsonSchema, propertiesOf } from '../../../json/schema.ts'
import { shape } from '../../../json/shapes.ts'
import type { JsonObject } from '../../../json/value.ts'
import { formatAt } from '../../../output/envelope.ts'
import { defineFormat, type Format } from '../../../output/format.ts'
import type { ActionDescription, CollectionDescription } from '../../../protocol/action.ts'
import type { WireRecord } from '../../../protocol/answer.ts'
import { WaybillError } from '../../../protocol/failure.ts'
import type { Outcome } from '../../../protocol/outcome.ts'
import type { Page } from '../../../protocol/read.ts'
import { plainSchema } from '../../../protocol/schema.ts'
import { type CliCommand, type ResultDetail, uncheckedInput } from '../command.ts'
import { type ActionRun, actionCommand, formatsAt } from './action-command.ts'
import type { Application } from './application.ts'
import { fieldNamed } from './fields.ts'
import { withNextPage } from './next-page.ts'
import { whereOf } from './where.ts'

type Read = ActionDescription & { collection: CollectionDescription }
type Records = Page<WireRecord>

/** `task show ID...`. One id gives the record. Several, or any number from stdin, give a list. */
export function showCommand(app: Application, action: Read): CliCommand {
  const { subject } = action.collection
  const [one, many] = [formatAt(app, `${subject}.summary`), formatAt(app, `${subject}.summary_list`)]
  const isMany = ({ id }: JsonObject, piped: boolean): boolean => piped || (id as string[]).length > 1
  return actionCommand(app, action, {
    input: uncheckedInput(() => shape.object({ id: shape.array(shape.string(), `The id of the ${subject}.`) })),
    positional: ['id'],
    formats: [one, many],
    formatsFor: (input, _, piped) => [isMany(input, piped) ? many : one],
    async run({ input, piped, call }) {
      const items: unknown[] = []
      for (const id of input.id as string[]) {
        const outcome = await call({ id })
        if (!outcome.ok || !isMany(input, piped)) return outcome
        items.push(outcome.data)
      }
      return { ok: true, format: many.address, data: { items, next: null } }
    },
  })
}

/** `task list`: one page, or with `--all` or `-l` every page as one result. */
export function listCommand(app: Application, action: Read): CliCommand {
  const ids = idListOf(action.collection)
  return actionCommand(app, action, {
    input: uncheckedInput(() => listFlags(action)),
    short: { ids: 'l' },
    formats: [...formatsAt(app, action.formats), ids],
    formatsFor: (input) => (input.ids ? [ids] : formatsAt(app, action.formatsFor?.(input) ?? action.formats)),
    async run(run) {
      const { ids: onlyIds, all = onlyIds && run.input.limit === undefined, ...flags } = run.input
      if (onlyIds && (flags.fields || flags.count))
        throw new WaybillError('usage', '-l gives ids alone. Drop --fields and --count.')
      const input = {
        ...(all && { limit: app.limits.page }),
        ...listInput(action, flags),
        ...(onlyIds && { fields: ['id'] }),
      }
      const first = await run.call(input)
      if (!first.ok || !(all || onlyIds)) return withNextPage(first, app.name, action, run.input)
      const page = first.data as Records
      const shown = (each: Records): unknown => (onlyIds ? each.items.map(({ id }) => id) : { ...each, next: null })
      const whole: Outcome & ResultDetail = {
        ...first,
        format: onlyIds ? ids.address : first.format,
        data: shown(page),
      }
      if (all && page.next !== null) whole.pages = pagesAfter(page, run, input, shown)
      return whole
    },
  })
}

function idListOf({ name, subject }: CollectionDescription): Format {
  return defineFormat({
    address: `${subject}.id_list`,
    version: 1,
    description: `The ids of some ${name}.`,
    schema: plainSchema<string[]>(() => shape.array(shape.string())),
    lines: (ids) => ids,
  })
}

function listFlags({ input, collection }: Read): JsonSchema {
  const conditions =
    'FIELD=VALUE, or != > >= < <=, or ~ for "contains". Several = on one field match any; null is absent.'
  return {
    type: 'object',
    properties: {
      ...input().properties,
      where: shape.array(shape.string(), conditions),
      fields: shape.array(shape.string(), `Only these fields, beside id and ${collection.guard}. Commas part them.`),
      all: shape.boolean('Give every page, as one list.'),
      ids: shape.boolean('Give only the ids, one a line: all of them, unless there is a --limit.'),
    },
  }
}

function listInput(action: Read, { where, fields, order, ...rest }: JsonObject): JsonObject {
  const schema = action.input()
  const filters = propertiesOf(schema.properties?.where as JsonSchema, schema)
  const named = (name: string): string => fieldNamed(filters, name.trim())
  const input = {
    ...rest,
    ...(where && { where: whereOf((where as string[]).map(String), filters) }),
    ...(fields && { fields: (fields as string[]).flatMap((list) => String(list).split(',').map(named)) }),
    ...(typeof order === 'string' && { order: order.replace(/(?<=^-?)[^-].*/s, named) }),
  }
  return decodeStrings(input as JsonObject, schema).value as JsonObject
}

async function* pagesAfter(
  first: Records,
  { call }: ActionRun,
  { count: _, ...input }: JsonObject,
  shown: (page: Records) => unknown,
): AsyncGenerator<unknown> {
  for (let page = first; page.next !== null; ) {
    const outcome = await call({ ...input, cursor: page.next })
    if (!outcome.ok) throw new WaybillError(outcome.error.code, `The list is cut short. ${outcome.error.message}`)
    page = outcome.data as Records
    yield shown(page)
  }
}
