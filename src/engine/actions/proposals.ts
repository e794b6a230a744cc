import { pageFormatOf } from '../../define/page-format.ts'
import { digestOf } from '../../json/canonical.ts'
import { shape } from '../../json/shapes.ts'
import { isObject, type Json } from '../../json/value.ts'
import type { Format } from '../../output/format.ts'
import { admit } from '../../processor/admit.ts'
import { refuseWhole } from '../../processor/answer.ts'
import { conform } from '../../processor/conform.ts'
import type { AnswerTarget, Change } from '../../protocol/answer.ts'
import type { Caller } from '../../protocol/caller.ts'
import { WaybillError } from '../../protocol/failure.ts'
import { envelopeFormat } from '../../protocol/operation.ts'
import {
  type ProposalFile,
  type ProposalStatus,
  type ProposalSummary,
  proposalFileFormat,
  proposalFileSchema,
  proposalSchema,
  proposalStatuses,
} from '../../protocol/proposal.ts'
import { failureFrom } from '../../protocol/refusal-failure.ts'
import { plainSchema } from '../../protocol/schema.ts'
import {
  type Action,
  builtInFormat,
  fromCursor,
  inputOf,
  isId,
  type Paged,
  pageMembers,
  pageSize,
  success,
  takePage,
} from '../action.ts'
import { timeText } from '../entry.ts'
import { actingAs, checkWriter, judge } from '../operation.ts'
import { outcomeOf } from '../outcome.ts'
import type { Reading } from '../reading.ts'
import { makes, Proposal, stale } from '../review/proposal.ts'
import { appOf, proposals } from '../review/proposal-records.ts'
import { send } from './writes.ts'

export interface ProposalListInput extends Paged {
  /** `pending` is open or stale. */
  status?: ProposalStatus | 'pending'
}

const summaryFormat = builtInFormat<ProposalSummary>(
  'proposal.summary',
  'A change that waits for a person, or did.',
  () => proposalSchema,
)
const pageFormat = pageFormatOf(summaryFormat)
const fileFormat = builtInFormat<ProposalFile>(
  'proposal.file',
  'A proposal that travels as a file.',
  () => proposalFileSchema,
)
fileFormat.text = (file) => JSON.stringify(file, null, 2)

const id = shape.string('The id of the proposal.')

async function* summaries(
  reading: Reading,
  caller: Caller,
  status: ProposalListInput['status'],
  after: string | undefined,
): AsyncGenerator<ProposalSummary> {
  const decided = status === 'accepted' || status === 'rejected'
  const expiresAt = { [status === 'expired' ? 'lte' : 'gt']: timeText(reading.time) }
  const where = status === undefined ? {} : decided ? { status } : { status: 'open' as const, expiresAt }
  for await (const stored of proposals.each(reading.source, {
    where,
    order: '-id',
    after: after === undefined ? undefined : { value: after, id: after },
  })) {
    const summary = await (await Proposal.seenBy(reading, caller, stored))?.summary(false)
    if (summary && (status === undefined || status === 'pending' || status === summary.status)) yield summary
  }
}

const list: Action<ProposalListInput> = {
  name: 'proposal.list',
  description: 'List proposals, newest first, each with its present status.',
  needs: 'read',
  readOnly: true,
  takes: inputOf(() => ({
    'status?': shape.choice(['pending', ...proposalStatuses], 'Only these. pending is open or stale.'),
    ...pageMembers,
  })),
  emits: [pageFormat],
  route: { method: 'GET', path: '/proposals' },
  tool: 'proposal_list',
  async run({ status, ...paged }, context) {
    const { engine, caller } = context
    const after = fromCursor<string>(paged.cursor, isId)
    const page = await engine.read(caller.workspace, (reading) =>
      takePage(summaries(reading, caller, status, after), pageSize(paged, context), (last) => last.id),
    )
    return success(pageFormat, page)
  },
}

const show: Action<{ id: string }> = {
  name: 'proposal.show',
  description: 'Show a proposal with its changes, its status and, if it was rejected, why.',
  needs: 'read',
  readOnly: true,
  takes: inputOf(() => ({ id })),
  emits: [summaryFormat],
  positional: ['id'],
  route: { method: 'GET', path: '/proposals/:id' },
  tool: 'proposal_show',
  run: ({ id }, { engine, caller }) =>
    engine.read(caller.workspace, async (reading) =>
      success(summaryFormat, await (await Proposal.find(reading, caller, id)).summary(true)),
    ),
}

const reject: Action<{ id: string; reason?: string }> = {
  name: 'proposal.reject',
  description: 'Reject a proposal.',
  needs: 'review',
  peopleOnly: true,
  readOnly: false,
  takes: inputOf(() => ({
    id,
    'reason?': shape.string('Why, for its proposer to read.', { minLength: 1, maxLength: 1000 }),
  })),
  emits: [summaryFormat],
  positional: ['id'],
  route: { method: 'POST', path: '/proposals/:id/reject' },
  run: ({ id, reason }, { engine, caller }) =>
    engine.write(caller.workspace, {
      repeatable: true,
      async run(ledger) {
        const proposal = await Proposal.find(ledger, caller, id)
        const tx = await proposal.reject(ledger, reason)
        return success(summaryFormat, await proposal.summary(false), { tx })
      },
    }),
}

const write: Action<{ body: Json }> = {
  name: 'proposal.write',
  description: 'Check an envelope in the mode propose, and give it as a proposal file. Nothing is stored.',
  needs: 'propose',
  readOnly: true,
  takes: inputOf(() => ({ body: { description: 'An envelope in the mode propose.' } })),
  emits: [fileFormat],
  positional: ['body'],
  route: { method: 'POST', path: '/proposal-files' },
  async run({ body }, { engine, caller }) {
    const { model } = engine
    const sent = await admit(body, false, model.limits)
    if (sent.refusals) return outcomeOf(model, { answer: refuseWhole(sent, true, sent.refusals) })
    const envelope = sent.operation?.envelope
    if (envelope?.mode !== 'propose')
      throw new WaybillError('usage', 'A proposal file is made from an envelope in the mode "propose".')
    const stranger = checkWriter(caller, envelope.by)
    if (stranger) return outcomeOf(model, { answer: refuseWhole(sent, true, [stranger]) })
    const judged = await engine.rehearse(caller.workspace, (reading) =>
      judge(reading, actingAs(caller, envelope.by), sent),
    )
    const { answer } = judged
    if (!answer.ok) return outcomeOf(model, { answer }, body)
    if (!('batch' in judged))
      throw new WaybillError('usage', `This operation is kept already, as ${answer.proposal?.id}.`)

    const { operationId, intent, by } = envelope
    const { base, version } = answer.target as AnswerTarget
    const { events, terms, ids } = judged.batch.state
    const records = (answer.changes as Change[]).map(({ list, id, before }) => ({
      list,
      id,
      revision: (before?.revision ?? null) as number | null,
      hash: before && digestOf(before),
    }))
    const file = {
      operationId,
      intent,
      by: { ...by, app: appOf(by) },
      base: { version: base ?? (version as string), records },
      commands: sent.commands,
      dryRun: answer,
      events,
      now: terms.now,
      ids: [...ids],
    }
    return success(fileFormat, JSON.parse(JSON.stringify({ format: proposalFileFormat, ...file })))
  },
}

const fileSchema = plainSchema(() => proposalFileSchema)

export function proposalActions(answers: readonly Format[]): Action[] {
  const accept: Action<{ id: string }> = {
    name: 'proposal.accept',
    description: 'Apply a proposal, if it still makes exactly the changes that it shows.',
    needs: 'review',
    peopleOnly: true,
    readOnly: false,
    destructive: true,
    takes: inputOf(() => ({ id })),
    emits: answers,
    positional: ['id'],
    route: { method: 'POST', path: '/proposals/:id/accept' },
    run: async ({ id }, { engine, caller }) =>
      outcomeOf(
        engine.model,
        await engine.write(caller.workspace, {
          repeatable: true,
          run: async (ledger) => (await Proposal.find(ledger, caller, id)).accept(ledger),
        }),
      ),
  }
  const load: Action<{ body: Json }> = {
    name: 'proposal.load',
    description: 'Put a proposal file up for review, if it still makes exactly the changes that it shows.',
    needs: 'propose',
    readOnly: false,
    takes: inputOf(() => ({ body: { description: 'A file from `proposal write`.' } })),
    emits: answers,
    positional: ['body'],
    route: { method: 'POST', path: '/proposals' },
    async run({ body }, context) {
      const checked = await conform(isObject(body) && body.format === fileFormat.address ? (body.data ?? null) : body, {
        schema: fileSchema,
      })
      if (checked.refusals) return failureFrom(context.engine.model.name, checked.refusals)
      const { operationId, intent, by, commands, now, ids, dryRun, events } = checked.value as unknown as ProposalFile
      const check = (batch: Parameters<typeof makes>[0]): ReturnType<typeof stale> | undefined =>
        makes(batch, { changes: dryRun.changes ?? [], events })
          ? undefined
          : stale('it would not make the changes that the file shows')
      return send({ format: envelopeFormat, operationId, mode: 'propose', by, intent, commands }, false, context, {
        rerun: { now, ids, check },
      })
    },
  }
  return [list, show, accept, reject, write, load]
}
