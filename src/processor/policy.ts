import type { Model } from '../define/model.ts'
import type { Consequences } from '../define/policy.ts'
import { copy } from '../json/value.ts'
import { type Refusal, refusal } from '../protocol/refusal.ts'
import { type BatchResult, toChange } from './batch.ts'
import { HandlerRun } from './handler-run.ts'
import type { Source } from './source.ts'

/** Asks one of the policy's functions about what an operation does. */
export function askPolicy<T>(
  model: Model,
  source: Source,
  facts: Pick<Consequences, 'kinds' | 'changes' | 'events'>,
  ask: (consequences: Consequences) => T | Promise<T>,
): Promise<T> {
  const handler = new HandlerRun(model, 'The policy')
  const { kinds, changes, events } = copy(facts)
  const changesTo = ({ name }: { name: string }): never => changes.filter(({ list }) => list === name) as never
  return handler.of(() => ask({ kinds, changes, events, changesTo, view: handler.view(source) }))
}

/** What the policy has against a batch that passed. A dry run gets what an apply would. */
export async function checkPolicy({ ok, state, changes }: BatchResult): Promise<Refusal[]> {
  const { model, caller, mode } = state.terms
  const policy = model.definition.policy
  if (!ok || !policy?.decide) return []
  const facts = { kinds: [...state.kinds], changes: changes.map(toChange), events: state.events }
  const said = await askPolicy(model, state.overlay.base, facts, (all) => policy.decide?.({ ...all, caller }))
  const { decision, reason } = typeof said === 'object' && said ? said : { decision: said, reason: undefined }

  if (decision === 'allow' || (decision === 'review' && mode === 'propose')) return []
  if (decision === 'refuse')
    return [refusal('not-permitted', '/commands', reason ?? 'The policy does not allow this change.')]
  if (decision !== 'review') throw new Error('The policy must return "allow", "review" or "refuse".')
  const message = `${reason ?? "This change needs a person's review."} Nothing was written: send it as a proposal.`
  const fix = mode === 'apply' &&
    state.terms.enveloped && { patch: [{ op: 'add' as const, path: '/mode', value: 'propose' }] }
  return [refusal('mode-not-allowed', '/mode', message, fix ? { fix } : undefined)]
}
