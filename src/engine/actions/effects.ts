import { pageFormatOf } from '../../define/page-format.ts'
import { shape } from '../../json/shapes.ts'
import { timestamp } from '../../protocol/commit.ts'
import { WaybillError } from '../../protocol/failure.ts'
import { quoted } from '../../protocol/refusal.ts'
import { type Action, builtInFormat, inputOf, ownPage, type Paged, pageMembers, success } from '../action.ts'
import type { Worked } from '../review/effects.ts'
import { eventStatuses, events, type StoredEvent } from '../review/events.ts'

export type EventSummary = Omit<StoredEvent, 'dueAt'> & { dueAt?: string }

const { any, boolean, choice, integer, object, string } = shape

const summaryFormat = builtInFormat<EventSummary>('effect.summary', 'An event, and how its delivery stands.', () =>
  object({
    id: string(),
    name: string(),
    data: any,
    status: choice(eventStatuses),
    tx: integer(),
    person: string(),
    attempts: integer(),
    'dueAt?': string(),
    'error?': string(),
  }),
)
const pageFormat = pageFormatOf(summaryFormat)
const workedFormat = builtInFormat<Worked>('effect.tally', 'What a worker did.', () =>
  object({ delivered: integer(), failed: integer() }),
)

function summaryOf({ dueAt, ...event }: StoredEvent): EventSummary {
  return event.status === 'pending' ? { ...event, dueAt: timestamp(dueAt) } : event
}

const list: Action<Paged & { status?: StoredEvent['status'] }> = {
  name: 'effect.list',
  description: 'List events and how their delivery stands, newest first.',
  needs: 'admin',
  readOnly: true,
  takes: inputOf(() => ({ 'status?': choice(eventStatuses, 'Only these.'), ...pageMembers })),
  emits: [pageFormat],
  async run({ status, ...paged }, context) {
    const { items, next } = await ownPage(events, { where: status && { status }, order: '-id' }, paged, context)
    return success(pageFormat, { items: items.map(summaryOf), next })
  },
}

const retry: Action<{ id: string }> = {
  name: 'effect.retry',
  description: 'Make a failed event due again, with the same id.',
  needs: 'admin',
  readOnly: false,
  takes: inputOf(() => ({ id: string('The id of the event.') })),
  emits: [summaryFormat],
  positional: ['id'],
  run: ({ id }, { engine, caller }) =>
    engine.write(caller.workspace, {
      repeatable: true,
      async run(ledger) {
        const event = await events.get(ledger.source, id)
        if (!event) throw new WaybillError('record-missing', `There is no event ${quoted(id)}.`, { entity_id: id })
        if (event.status === 'pending') return success(summaryFormat, summaryOf(event))
        if (event.status !== 'failed')
          throw new WaybillError('state-conflict', `The event is ${event.status}. Only a failed one is tried again.`, {
            entity_id: id,
          })
        const due: StoredEvent = { ...event, status: 'pending', attempts: 0, dueAt: engine.now() }
        await ledger.keep((keep) => keep(events, id, due))
        return success(summaryFormat, summaryOf(due))
      },
    }),
}

const work: Action<{ follow?: boolean }> = {
  name: 'effect.work',
  description: 'Deliver the events that are due, in every workspace.',
  needs: 'admin',
  readOnly: false,
  takes: inputOf(() => ({ 'follow?': boolean('Keep running, and deliver events as they come due.') })),
  emits: [workedFormat],
  async run({ follow }, { engine, signal }) {
    const { workEffects } = await import('../review/effects.ts')
    const worked = await workEffects(engine, { follow, signal })
    return success(workedFormat, worked, { negative: !follow && worked.failed > 0 })
  },
}

export const effectActions: Action[] = [list, retry, work]
