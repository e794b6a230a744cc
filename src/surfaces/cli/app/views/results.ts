import { isObject, type Json, type JsonObject } from '../../../../json/value.ts'
import { formatAt } from '../../../../output/envelope.ts'
import type { Catalogue } from '../../../../output/service.ts'
import type { Change } from '../../../../protocol/answer.ts'
import type { CommitSummary } from '../../../../protocol/commit.ts'
import type { ProposalSummary } from '../../../../protocol/proposal.ts'
import type { Page } from '../../../../protocol/read.ts'
import type { Refusal } from '../../../../protocol/refusal.ts'
import type { View } from '../../text/view.ts'
import { answerView } from './answer.ts'
import { changesView } from './changes.ts'
import { type Guards, guardsOf } from './guards.ts'
import { commitView, operationView, proposalsView, proposalView } from './history.ts'
import { refusalView } from './refusals.ts'
import { counted, faint, lead } from './words.ts'

type Imported = { collection: string; imported: number; unchanged: number; dryRun: boolean }
type Erased = { list: string; id: string; dryRun: boolean; deleted: boolean } & Record<
  'changes' | 'answers' | 'proposals' | 'events',
  number
>
type Validated = { ok: boolean; records: number; errors: number; warnings: number; findings: Refusal[] }

const views = new Map<string, (data: never, guards: Guards) => View>([
  ['operation.answer', answerView],
  ['operation.summary', operationView],
  ['commit.summary', commitView],
  [
    'commit.summary_list',
    ({ items }: Page<CommitSummary>) => (items.length > 0 ? items.map(commitView) : faint('No commits.')),
  ],
  [
    'commit.change_list',
    ({ items }: Page<Change>, guards) => (items.length > 0 ? changesView(items, guards) : faint('No changes.')),
  ],
  ['proposal.summary', proposalView],
  ['proposal.summary_list', ({ items }: Page<ProposalSummary>) => proposalsView(items)],
  ['import.summary', importView],
  ['store.erasure', erasureView],
  ['store.validation', validationView],
])

/** How a person sees a result of the engine's, or any list of records. A format's own text comes first. */
export function viewOfResult(
  catalogue: Catalogue,
  { format, data }: { format: string; data: unknown },
): View | undefined {
  if (formatAt(catalogue, format).text) return undefined
  return views.get(format)?.(data as never, guardsOf(catalogue)) ?? pageView(data)
}

function pageView(data: unknown): View | undefined {
  if (!isObject(data)) return undefined
  const { items, next: _, count, ...rest } = data
  if (!Array.isArray(items) || !items.every(isObject) || Object.keys(rest).length > 0) return undefined
  return [{ table: items, columns: columnsOf(items) }, typeof count === 'number' ? faint(`${count} in all`) : []]
}

/** The id first, and no column that is empty in every row. */
function columnsOf(rows: readonly JsonObject[]): string[] {
  const isEmpty = (value: Json): boolean => value === null || (Array.isArray(value) && value.length === 0)
  const filled = new Set(rows.flatMap((row) => Object.keys(row).filter((key) => !isEmpty(row[key] as Json))))
  return [...new Set([...['id', 'revision'].filter((key) => filled.has(key)), ...filled])]
}

function importView({ collection, imported, unchanged, dryRun }: Imported): View {
  const what = `${counted(imported, 'record')} into ${collection}${unchanged > 0 ? `; ${unchanged} there already` : ''}.`
  return dryRun
    ? lead('Dry run', 'warning', `: it would import ${what} Nothing was written.`)
    : lead('Imported', 'good', ` ${what}`)
}

function erasureView({ list, id, dryRun, deleted, changes, answers, proposals, events }: Erased, guards: Guards): View {
  const traces = `${counted(changes, 'change')}, ${counted(answers, 'answer')}, ${counted(proposals, 'proposal')} and ${counted(events, 'event')}`
  const stays = guards.ofList(list) === 'hash' ? ' The row in its table is left as it is.' : ''
  const what = `${list}/${id} from ${deleted ? 'the store, ' : ''}${traces}.${stays}`
  return dryRun
    ? lead('Dry run', 'warning', `: it would erase ${what} Nothing was written.`)
    : lead('Erased', 'good', ` ${what}`)
}

function validationView({ ok, records, errors, warnings, findings }: Validated): View {
  const tally = `: ${counted(records, 'record')}, ${counted(errors, 'error')}, ${counted(warnings, 'warning')}.`
  return [ok ? lead('Valid', 'good', tally) : lead('Invalid', 'bad', tally), findings.map((each) => refusalView(each))]
}
