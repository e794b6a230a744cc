import { isObject } from '../../../../json/value.ts'
import type { Answer, CommandResult } from '../../../../protocol/answer.ts'
import type { View } from '../../text/view.ts'
import { changesView, eventsView } from './changes.ts'
import type { Guards } from './guards.ts'
import { counted, faint, fewOf, lead } from './words.ts'

const mostListed = 10

/** What an operation that passed did, or would do. */
export function answerView(answer: Answer, guards: Guards): View {
  const { mode, operation, proposal, changes = [], existing = [] } = answer
  const old =
    existing.length > 0
      ? faint(
          `${counted(existing.length, 'finding')} from before: ${fewOf([...new Set(existing.map(({ code }) => code))])}`,
        )
      : []
  const size = counted(changes.length, 'record')
  if (mode === 'dryRun')
    return [
      lead('Dry run', 'warning', `: it would change ${size}. Nothing was written.`),
      changesView(changes, guards),
      eventsView(answer.events),
      old,
    ]
  const id = operation ? faint(`  operation ${operation.id}`) : []
  if (mode === 'propose') {
    const word = operation?.repeated ? 'Already proposed' : 'Proposed'
    return [
      lead(word, 'warning', ` as ${proposal?.id}, for a person to accept.`),
      changesView(changes, guards),
      eventsView(answer.events),
      id,
      old,
    ]
  }
  return [appliedView(answer, guards), id, old]
}

function appliedView({ results, affected, operation }: Answer, guards: Guards): View {
  const [word, note] = operation?.repeated ? ['Already applied', ' Nothing was written again.'] : ['Applied', '']
  if (operation?.repeated && results.length === 0 && affected.length === 0)
    return lead(word, 'good', `. Its answer is no longer kept.${note}`)
  const [only] = results
  if (only && results.length === 1)
    return [lead(word, 'good', ` ${resultText(only, affected, guards)}.${note}`), extraOf(only)]
  return [
    lead(word, 'good', ` ${counted(results.length, 'command')} to ${counted(affected.length, 'record')}.${note}`),
    results.slice(0, mostListed).map((result) => ({ line: [`  ${resultText(result, [], guards)}`] })),
    results.length > mostListed ? faint(`  and ${results.length - mostListed} more`) : [],
  ]
}

function resultText(each: CommandResult, affected: readonly string[], guards: Guards): string {
  const record = each.ok && isObject(each.result) ? each.result : {}
  const { id } = record
  const revision = guards.ofResult(each.kind, record) === 'revision' ? record.revision : undefined
  if (typeof id !== 'string') return affected.length > 0 ? `${each.kind}: ${fewOf(affected)}` : each.kind
  const others = affected.filter((other) => other !== id)
  const also = others.length > 0 ? `, with ${fewOf(others)}` : ''
  return `${each.kind}: ${id}${typeof revision === 'number' ? ` at revision ${revision}` : ''}${also}`
}

/** A result that is no record can be seen nowhere else. */
function extraOf(each: CommandResult): View {
  const result = each.ok ? each.result : null
  return result === null || (isObject(result) && 'id' in result) ? [] : { line: [`  ${JSON.stringify(result)}`] }
}
