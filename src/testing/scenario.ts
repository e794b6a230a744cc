import type { App } from '../app/app.ts'
import type { RecordsOf } from '../app/in-memory.ts'
import type { EmittedEvent } from '../define/policy.ts'
import { type Answer, type Change, refusalsOf } from '../protocol/answer.ts'
import { type Caller, defaultWorkspace } from '../protocol/caller.ts'
import type { Refusal } from '../protocol/refusal.ts'
import { compareRefusal, compareSuccess, raise } from './comparison.ts'
import { type Rehearsal, rehearse, type Setting } from './rehearsal.ts'
import type { CodeOf, CommandOf, ExpectedChanges, GivenRecords } from './scenario-terms.ts'

/** Records, a caller and a time. Each method gives a new scenario, so one can be shared between tests. */
export interface Scenario<A extends App> {
  /** The default is the person `tester`, with no agent. */
  as(caller: Partial<Caller>): Scenario<A>
  /** The default is `2030-01-01T00:00:00Z`. */
  at(time: string | Date): Scenario<A>
  /** The commands of one operation. They run when an expectation is given. */
  when(command: CommandOf<A>, ...more: CommandOf<A>[]): Attempt<A>
}

export interface Attempt<A extends App> {
  /** Rejects unless the operation is accepted, and does what is expected. */
  expect(expected?: Expected<A>): Promise<Accepted<A>>
  /** Rejects unless the operation's first refusal has this code, and these members. */
  expectRefusal(code: CodeOf<A>, members?: Partial<Omit<Refusal, 'code'>>): Promise<Refusal>
}

/** What is left out is not compared. */
export interface Expected<A extends App> {
  /** Every record that changes, by collection and id: each field that changes, or `null` for a delete. */
  changes?: ExpectedChanges<A>
  /** Every event, in order. */
  events?: EmittedEvent[]
  /** What the last command gives. */
  result?: unknown
}

export interface Accepted<A extends App> {
  /** All the records afterwards, which can be given to the next scenario. */
  records: RecordsOf<A>
  changes: Change[]
  events: EmittedEvent[]
  answer: Answer
}

/**
 * Starts a test of an application's commands. They run on the real processor, with its schemas, preconditions, rules,
 * scopes and policy, and on no store. Generated ids count up: `task:1`, `task:2`.
 */
export function given<A extends App>(app: A, records: NoInfer<GivenRecords<A>> = {}): Scenario<A> {
  return scenarioOf({
    model: app['~model'],
    records: records as Setting['records'],
    caller: { person: 'tester', workspace: defaultWorkspace },
    time: '2030-01-01T00:00:00Z',
  })
}

function scenarioOf<A extends App>(setting: Setting): Scenario<A> {
  return {
    as: (caller) => scenarioOf({ ...setting, caller: { person: 'tester', workspace: defaultWorkspace, ...caller } }),
    at: (time) => scenarioOf({ ...setting, time }),
    when: (...commands) => attemptOf(setting, () => rehearse(setting, commands)),
  }
}

function attemptOf<A extends App>({ model }: Setting, run: () => Promise<Rehearsal>): Attempt<A> {
  return {
    async expect(expected = {}) {
      const rehearsal = await run()
      raise(compareSuccess(model, rehearsal, expected as Expected<App>))
      return rehearsal as Accepted<A>
    },
    async expectRefusal(code, members = {}) {
      const rehearsal = await run()
      raise(compareRefusal(model, rehearsal, code as string, members))
      return refusalsOf(rehearsal.answer)[0] as Refusal
    },
  }
}
