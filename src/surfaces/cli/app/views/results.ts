import { isObject, type Json, type JsonObject } from '../../../../json/value.ts'
import { formatAt, type Publisher } from '../../../../output/envelope.ts'
import type { Change } from '../../../../protocol/answer.ts'
import type { CommitSummary } from '../../../../protocol/commit.ts'
import type { ProposalSummary } from '../../../../protocol/proposal.ts'
import type { Page } from '../../../../protocol/read.ts'
import type { Refusal } from '../../../../protocol/refusal.ts'
import type { View } from '../../text/view.ts'
import { answerView } from './answer.ts'
import { changesView } from './changes.ts'
import { commitView, operationView, proposalsView, proposalView } from './history.ts'
import { refusalView } from './refusals.ts'
import { counted, faint, lead } from './words.ts'

type Imported = { collection: string; imported: number; unchanged: number; dryRun: boolean }
type Validated = { ok: boolean; records: number; errors: number; warnings: number; findings: Refusal[] }

const views = new Map<string, (data: never) => View>([
  ['operation.answer', answerView],
  ['operation.summary', operationView],
  ['commit.summary', commitView],
  [
    'commit.summary_list',
    ({ items }: Page<CommitSummary>) => (items.length > 0 ? items.map(commitView) : faint('No commits.')),
  ],
  ['commit.change_list', ({ items }: Page<Change>) => (items.length > 0 ? changesView(items) : faint('No changes.'))],
  ['proposal.summary', proposalView],
  ['proposal.summary_list', ({ items }: Page<ProposalSummary>) => proposalsView(items)],
  ['import.summary', importView],
  ['store.validation', validationView],
])

/** How a person sees a result of the engine's, or any list of records. A format's own text comes first. */
export function viewOfResult(
  publisher: Publisher,
  { format, data }: { format: string; data: unknown },
): View | undefined {
  if (formatAt(publisher, format).text) return undefined
  return views.get(format)?.(data as never) ?? pageView(data)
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

function validationView({ ok, records, errors, warnings, findings }: Validated): View {
  const tally = `: ${counted(records, 'record')}, ${counted(errors, 'error')}, ${counted(warnings, 'warning')}.`
  return [ok ? lead('Valid', 'good', tally) : lead('Invalid', 'bad', tally), findings.map((each) => refusalView(each))]
}
