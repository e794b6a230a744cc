import type { JsonObject } from '../json/value.ts'
import type { WireRecord } from '../protocol/answer.ts'
import { DefinitionError } from '../protocol/failure.ts'
import type { Collection, KeyOf, RecordOf } from './collection.ts'
import { assertCodeName } from './handler.ts'
import type { ReadView } from './view.ts'

/** One way in which a record breaks a rule. */
export interface Breach {
  /** In place of the rule's description. */
  message?: string
  /** The member of the record that is at fault. */
  pointer?: string
  data?: JsonObject
}

type Verdict = Breach | readonly Breach[] | undefined

export interface Rule<On extends Collection = Collection, Row = WireRecord> {
  code: string
  /** The rule of a specification that it implements. The code then goes out with no prefix. */
  rule?: string
  description: string
  on: On
  /** A warning does not fail `validate`. A command that would cause one is still refused. */
  severity?: 'error' | 'warning'
  /**
   * A rule runs on each record that a batch changed, and on those linked to one by a reference. If only a change to
   * these fields of the record itself can break it, name them, and it runs only then.
   */
  watches?: readonly KeyOf<Row>[]
  /**
   * The view is the whole model, whatever the caller's scope. `memo` is shared by this rule's checks of one state of
   * the model, so that a rule which walks a graph need walk each part of it only once.
   */
  check(context: { record: Row; view: ReadView; memo: Map<string, unknown> }): Verdict | Promise<Verdict>
}

/** Something that must hold for every record of a collection, whichever command changes the model. */
export function defineRule<On extends Collection, const Code extends string>(
  rule: Rule<On, RecordOf<NoInfer<On>>> & { code: Code },
): Rule & { code: Code } {
  const owner = `The rule "${rule.code}"`
  assertCodeName(rule.code, 'A rule')
  if (!rule.on || typeof rule.check !== 'function')
    throw new DefinitionError(`${owner} needs "on" and a check function.`)
  return rule as unknown as Rule & { code: Code }
}
