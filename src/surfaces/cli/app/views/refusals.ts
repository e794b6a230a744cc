import type { PatchStep } from '../../../../json/patch.ts'
import type { ErrorData } from '../../../../protocol/outcome.ts'
import type { Fix, Refusal } from '../../../../protocol/refusal.ts'
import type { View } from '../../text/view.ts'
import { faint } from './words.ts'

const mostShown = 20

/** Each refusal with the member at fault and its fix. The error's own line has the message of the first. */
export function refusalsView({ answer, metadata, message }: ErrorData): View | undefined {
  const whole = answer?.refusals ?? (metadata.refusals as Refusal[] | undefined) ?? []
  const numbered = (answer?.results.length ?? 0) > 1
  const placed = [
    ...whole.map((refusal) => ({ refusal, place: '' })),
    ...(answer?.results ?? []).flatMap((result) =>
      result.ok
        ? []
        : result.refusals.map((refusal) => ({
            refusal,
            place: numbered ? `command ${result.index} (${result.kind}) ` : '',
          })),
    ),
  ]
  if (placed.length === 0) return undefined
  return [
    placed
      .slice(0, mostShown)
      .map(({ refusal, place }, index) =>
        refusalView(refusal, place, index === 0 && message.includes(refusal.message)),
      ),
    placed.length > mostShown ? faint(`  and ${placed.length - mostShown} more`) : [],
  ]
}

export function refusalView({ code, pointer, message, data, fix, record }: Refusal, place = '', told = false): View {
  const where = `${place}${record ? `${record.list}/${record.id} ${record.pointer}` : pointer}`.trim()
  const at = where ? [{ text: '  at ', tone: 'faint' } as const, { text: where, tone: 'strong' } as const] : [' ']
  const rest = told ? [] : [`${where ? ':' : ''} ${message} `, { text: `[${code}]`, tone: 'faint' } as const]
  return [
    where || !told ? { line: [...at, ...rest] } : [],
    // An author's message is fixed, so its data is what tells one case from another.
    data && code.includes(':') ? { line: [{ text: '  data: ', tone: 'faint' }, JSON.stringify(data)] } : [],
    fix ? { line: [{ text: '  fix: ', tone: 'good' }, fixText(fix)] } : [],
  ]
}

function fixText(fix: Fix): string {
  if ('read' in fix)
    return `read ${fix.read.map(({ list, id }) => `${list}/${id}`).join(', ')} and work from what is there now`
  return 'command' in fix ? `send ${JSON.stringify(fix.command)}` : fix.patch.map(stepText).join('; ')
}

function stepText(step: PatchStep): string {
  if (step.path === '/mode' && 'value' in step && step.value === 'propose')
    return 'send it with --propose, or in the mode "propose"'
  if ('from' in step) return `${step.op === 'move' ? 'rename' : 'copy'} ${step.from} to ${step.path}`
  return step.op === 'remove' ? `remove ${step.path}` : `set ${step.path} to ${JSON.stringify(step.value)}`
}
