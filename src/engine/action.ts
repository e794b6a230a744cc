import { parseJson } from '../json/parse.ts'
import type { JsonSchema } from '../json/schema.ts'
import { shape } from '../json/shapes.ts'
import type { Json } from '../json/value.ts'
import { defineFormat, type Format } from '../output/format.ts'
import type { ActionDescription, CallOptions } from '../protocol/action.ts'
import type { Caller } from '../protocol/caller.ts'
import { WaybillError } from '../protocol/failure.ts'
import { defaultPageSize } from '../protocol/limits.ts'
import type { Outcome, Success } from '../protocol/outcome.ts'
import type { Order, Page, Where } from '../protocol/read.ts'
import { plainSchema, type Schema } from '../protocol/schema.ts'
import type { Engine } from './engine.ts'
import type { OwnCollection } from './records/own-collection.ts'

export interface ActionContext extends CallOptions {
  engine: Engine
  caller: Caller
}

/** One row of the table of actions. */
export interface Action<Input = never> extends Omit<ActionDescription, 'input' | 'formats'> {
  /** What its input must fit. */
  takes: Schema<unknown, unknown>
  /** It checks its input itself, in the order that OpenEik gives, and refuses it with an answer. */
  checksItself?: boolean
  /** Its formats, the primary first. */
  emits: readonly Format[]
  run(input: Input, context: ActionContext): Promise<Outcome>
}

export function inputOf(members: () => Record<string, JsonSchema>): Schema {
  return plainSchema(() => shape.object(members()))
}

/** A format of Waybill's own. These ship at version 1. */
export function builtInFormat<Data>(
  address: string,
  description: string,
  schema: () => JsonSchema,
): Format<string, Data> {
  return defineFormat({ address, version: 1, description, schema: plainSchema<Data>(schema) })
}

export function success<Data>(
  format: Format<string, Data>,
  data: Data,
  more?: Omit<Success, 'ok' | 'format' | 'data'>,
): Success {
  return { ok: true, format: format.address, data, ...more }
}

export interface Paged {
  limit?: number
  cursor?: string
}

export const pageMembers: Record<string, JsonSchema> = {
  'limit?': shape.integer(`How many to give. The default is ${defaultPageSize}.`, { minimum: 1 }),
  'cursor?': shape.string('The `next` of the page before.'),
}

export function pageSize({ limit }: Paged, { engine }: ActionContext): number {
  const most = engine.model.limits.page
  if (limit === undefined || limit <= most) return limit ?? Math.min(defaultPageSize, most)
  throw new WaybillError('too-large', `A page holds at most ${most}. Ask for fewer, and follow the cursor.`)
}

export function toCursor(place: Json): string {
  return Buffer.from(JSON.stringify(place)).toString('base64url')
}

/** A cursor is the caller's text, so `fits` must check all that is then relied on. */
export function fromCursor<Place>(cursor: string | undefined, fits: (place: unknown) => boolean): Place | undefined {
  if (cursor === undefined) return undefined
  const parsed = parseJson(Buffer.from(cursor, 'base64url'))
  if (!parsed.flaw && fits(parsed.value)) return parsed.value as Place
  throw new WaybillError(
    'usage',
    'This is not a cursor of this list. Give the `next` of the page before, with the same order.',
  )
}

export const isId = (value: unknown): boolean => typeof value === 'string' && !value.includes('\0')
export const isCount = (value: unknown): boolean => Number.isSafeInteger(value) && (value as number) >= 0

/** Takes one page, and looks one further to learn whether there is another. */
export async function takePage<Item>(
  items: AsyncIterable<Item>,
  limit: number,
  placeOf: (last: Item) => Json,
): Promise<Page<Item>> {
  const taken: Item[] = []
  for await (const item of items) {
    if (taken.length === limit) return { items: taken, next: toCursor(placeOf(taken.at(-1) as Item)) }
    taken.push(item)
  }
  return { items: taken, next: null }
}

/** A page of one of Waybill's own collections, in the order of ids. */
export function ownPage<Row extends { id: string }>(
  own: OwnCollection<Row>,
  asked: { where?: Where<Row>; order?: Order<Row> },
  paged: Paged,
  context: ActionContext,
): Promise<Page<Row>> {
  const last = fromCursor<string>(paged.cursor, isId)
  const after = last === undefined ? undefined : { value: last, id: last }
  return context.engine.read(context.caller.workspace, ({ source }) =>
    takePage(own.each(source, { ...asked, after }), pageSize(paged, context), ({ id }) => id),
  )
}
