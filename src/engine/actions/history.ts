import type { Collection } from '../../define/collection.ts'
import type { Model } from '../../define/model.ts'
import { pageFormatOf } from '../../define/page-format.ts'
import type { JsonSchema } from '../../json/schema.ts'
import { shape } from '../../json/shapes.ts'
import type { Change } from '../../protocol/answer.ts'
import { answerSchema, changeSchema } from '../../protocol/answer-schema.ts'
import { type Caller, mayActFor } from '../../protocol/caller.ts'
import { type CommitSummary, commitSchema, type OperationSummary } from '../../protocol/commit.ts'
import { WaybillError } from '../../protocol/failure.ts'
import { envelopeMembers } from '../../protocol/operation.ts'
import { quoted } from '../../protocol/refusal.ts'
import {
  type Action,
  builtInFormat,
  fromCursor,
  inputOf,
  isCount,
  type Paged,
  pageMembers,
  pageSize,
  success,
  takePage,
} from '../action.ts'
import { detailOf, timeText } from '../entry.ts'
import { feed, logRows, visibleEntries } from '../log.ts'
import type { Reading } from '../reading.ts'
import { changePages, historyOf, previousOf } from '../records/history.ts'
import { recordOfRow } from '../records/rows.ts'
import { recordedAnswer } from '../repeat.ts'
import { Proposal } from '../review/proposal.ts'
import { proposals } from '../review/proposal-records.ts'
import { Sight } from '../sight.ts'
import type { ChangeKey, ChangeRow, LogRow } from '../store.ts'
import { collectionMember, named } from './collections.ts'

const { integer, object, string } = shape
const oneLine = (description: string): JsonSchema => string(description, { pattern: '^[^\\u0000]*$' })

export interface LogInput extends Paged {
  record?: string
  collection?: string
  person?: string
  agent?: string
  session?: string
}

/** One change in the past, with the tx of its commit. */
export type PastChange = Change & ChangeKey

const commitFormat = builtInFormat<CommitSummary>('commit.summary', 'One entry of the log.', () => commitSchema)
const commitPages = pageFormatOf(commitFormat)
const changePagesFormat = pageFormatOf(
  builtInFormat<PastChange>('commit.change', 'One record before and after a commit.', () =>
    object({ tx: integer(), position: integer(), ...changeSchema.properties }),
  ),
)
const operationFormat = builtInFormat<OperationSummary>('operation.summary', 'What became of an operation.', () =>
  object({
    id: string(),
    digest: string(),
    person: string(),
    status: string('applied, or the present status of the proposal that it made.'),
    tx: integer(),
    version: string(),
    time: string(),
    'answer?': answerSchema,
    'proposal?': object({ id: string(), 'reason?': string() }),
  }),
)

export function logAction(model: Model): Action<LogInput> {
  return {
    name: 'log',
    description: 'List who changed what, newest first.',
    needs: 'read',
    readOnly: true,
    takes: inputOf(() => ({
      'record?': oneLine('Only commits that changed the record with this id.'),
      'collection?': { ...collectionMember(model), description: "That record's collection, where ids are shared." },
      'person?': oneLine('Only commits made for this person.'),
      'agent?': oneLine('Only commits made by this agent.'),
      'session?': oneLine('Only commits made in this agent session.'),
      ...pageMembers,
    })),
    emits: [commitPages],
    route: { method: 'GET', path: '/log' },
    tool: 'log',
    async run({ record, collection, person, agent, session, ...paged }, context) {
      const { engine, caller } = context
      if (collection !== undefined && record === undefined)
        throw new WaybillError('usage', 'A collection narrows the log only with a record.')
      const limit = pageSize(paged, context)
      const filter = { person, agent, session, before: fromCursor<number>(paged.cursor, isCount) }
      const page = await engine.read(caller.workspace, (reading) => {
        const lists = collection === undefined ? [...model.collections.values()] : [named(model, collection)]
        const rows =
          record === undefined
            ? logRows(reading.snapshot, { ...filter, commitsOnly: true, descending: true, limit: limit + 1 })
            : rowsOfRecord(reading, caller, lists, record, filter)
        return takePage(visibleEntries(reading, caller, rows), limit, ({ tx }) => tx)
      })
      return success(commitPages, page)
    },
  }
}

/** The commits that changed a record of one id in any of some collections, newest first. */
async function* rowsOfRecord(
  reading: Reading,
  caller: Caller,
  lists: readonly Collection[],
  id: string,
  { before, ...wanted }: Pick<LogInput, 'person' | 'agent' | 'session'> & { before?: number },
): AsyncGenerator<LogRow> {
  const sight = new Sight(reading, caller)
  const chains: { rest: AsyncGenerator<ChangeRow>; tx: number }[] = []
  for (const list of lists) {
    if (await sight.sees(list.name, id))
      chains.push({
        rest: historyOf(reading.snapshot, list, id, await placeIn(reading, before, list, id)),
        tx: Number.POSITIVE_INFINITY,
      })
  }
  for (let below = before ?? Number.POSITIVE_INFINITY; ; ) {
    for (const chain of chains) while (chain.tx >= below) chain.tx = (await chain.rest.next()).value?.tx ?? -1
    below = Math.max(0, ...chains.map(({ tx }) => tx))
    const row = below > 0 ? await reading.entry(below) : undefined
    if (!row) return
    if (
      Object.entries(wanted).every(([key, value]) => value === undefined || row[key as keyof typeof wanted] === value)
    )
      yield row
  }
}

/** Where a record stands in a commit, if the commit lists it, so that a later page need not walk from the newest change. */
async function placeIn(
  reading: Reading,
  tx: number | undefined,
  { name }: Collection,
  id: string,
): Promise<ChangeKey | undefined> {
  const row = tx === undefined ? undefined : await reading.entry(tx)
  const position = row ? detailOf(row).listed.findIndex((listed) => listed[0] === name && listed[1] === id) : -1
  return row && position >= 0 ? { tx: row.tx, position } : undefined
}

const isChangeKey = (place: unknown): boolean =>
  Array.isArray(place) && place.length === 2 && place.every(isCount) && place[1] < 2 ** 31 - 1

async function* withSides(
  reading: Reading,
  caller: Caller,
  pages: AsyncIterable<ChangeRow[] | ChangeRow>,
): AsyncGenerator<PastChange> {
  const sight = new Sight(reading, caller)
  for await (const some of pages) {
    const page = [some].flat()
    const earlier = await previousOf(reading.snapshot, page)
    const changes = page.flatMap((row, at) => {
      const { collection: list, id, tx, position } = row
      const collection = reading.model.collections.get(list)
      return collection
        ? [
            {
              tx,
              position,
              list,
              id,
              before: recordOfRow(collection, earlier[at]),
              after: recordOfRow(collection, row),
            },
          ]
        : []
    })
    for (const change of await sight.changes(changes)) yield change
  }
}

export const diffAction: Action<Paged & { tx: number }> = {
  name: 'diff',
  description: 'Show each record before and after one commit.',
  needs: 'read',
  readOnly: true,
  takes: inputOf(() => ({ tx: integer('The tx of the commit, from the log.', { minimum: 1 }), ...pageMembers })),
  emits: [changePagesFormat],
  positional: ['tx'],
  route: { method: 'GET', path: '/log/:tx' },
  async run({ tx, ...paged }, context) {
    const { engine, caller } = context
    const [, last = -1] = fromCursor<number[]>(paged.cursor, isChangeKey) ?? []
    const page = await engine.read(caller.workspace, (reading) => {
      const changes = withSides(reading, caller, changePages(reading.snapshot, { tx, position: last + 1 }, tx))
      return takePage(changes, pageSize(paged, context), ({ position }) => [tx, position])
    })
    return success(changePagesFormat, page)
  },
}

export function historyAction(model: Model): Action<Paged & { collection: string; id: string }> {
  return {
    name: 'history',
    description: 'Show one record before and after each commit that changed it, newest first.',
    needs: 'read',
    readOnly: true,
    takes: inputOf(() => ({
      collection: collectionMember(model),
      id: string('The id of the record.'),
      ...pageMembers,
    })),
    emits: [changePagesFormat],
    positional: ['collection', 'id'],
    route: { method: 'GET', path: '/history/:collection/:id' },
    async run({ collection, id, ...paged }, context) {
      const { engine, caller } = context
      const place = fromCursor<[number, number]>(paged.cursor, isChangeKey)
      const page = await engine.read(caller.workspace, async (reading) => {
        const chain = historyOf(
          reading.snapshot,
          named(model, collection),
          id,
          place && { tx: place[0], position: place[1] },
        )
        if (place) await chain.next()
        return takePage(withSides(reading, caller, chain), pageSize(paged, context), ({ tx, position }) => [
          tx,
          position,
        ])
      })
      return success(changePagesFormat, page)
    },
  }
}

export const watchAction: Action<{ since?: number }> = {
  name: 'watch',
  description: 'Follow commits and proposals as they happen.',
  needs: 'read',
  readOnly: true,
  takes: inputOf(() => ({
    'since?': integer('Start after this tx. 0 is the beginning, and the default is now.', { minimum: 0 }),
  })),
  emits: [commitFormat],
  streams: true,
  route: { method: 'GET', path: '/changes' },
  async run({ since }, { engine, caller, signal }) {
    const { tx } = await engine.read(caller.workspace, async (reading) => reading.head())
    if (since !== undefined && since > tx)
      throw new WaybillError('target-unknown', `The log has no tx ${since}. It ends at ${tx}.`)
    return {
      ok: true,
      format: commitFormat.address,
      data: { since: since ?? tx },
      stream: feed(engine, caller, since ?? tx, signal),
    }
  },
}

export const operationAction: Action<{ id: string; person?: string }> = {
  name: 'operation.show',
  description: 'Learn what became of an operation: whether it landed, its answer, and the status of its proposal.',
  needs: 'read',
  readOnly: true,
  takes: inputOf(() => ({
    id: oneLine('The operation id.'),
    'person?': { ...envelopeMembers.person, description: 'Whose it is. The default is your own.' },
  })),
  emits: [operationFormat],
  positional: ['id'],
  route: { method: 'GET', path: '/operations/:id' },
  tool: 'operation_show',
  run: ({ id, person }, { engine, caller }) =>
    engine.read(caller.workspace, async (reading) => {
      const whose = person ?? caller.person
      const row = mayActFor(caller, whose) ? await reading.operation({ person: whose, operationId: id }) : undefined
      if (!row)
        throw new WaybillError('record-missing', `No operation ${quoted(id)} of ${quoted(whose)} has landed.`, {
          entity_id: id,
        })
      const detail = detailOf(row)
      const { answer, whole } = await recordedAnswer(reading, caller, row, detail)
      const stored = detail.proposal && (await proposals.get(reading.source, detail.proposal.id))
      const proposal = stored && (await Proposal.seenBy(reading, caller, stored))
      return success(operationFormat, {
        id,
        digest: detail.digest as string,
        person: whose,
        status: (await proposal?.status(true)) ?? stored?.status ?? 'applied',
        tx: row.tx,
        version: row.version,
        time: timeText(row.time),
        ...(whole && { answer }),
        ...(stored && { proposal: { id: stored.id, ...(proposal && stored.reason && { reason: stored.reason }) } }),
      })
    }),
}
