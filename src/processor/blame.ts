import type { Collection, Index } from '../define/collection.ts'
import { fieldValue } from '../define/fields.ts'
import type { Model } from '../define/model.ts'
import type { Rule } from '../define/rule.ts'
import { canonical } from '../json/canonical.ts'
import { parsePointer } from '../json/pointer.ts'
import { equal } from '../json/value.ts'
import type { WireRecord } from '../protocol/answer.ts'
import { quoted, type Refusal, refusal } from '../protocol/refusal.ts'
import type { BatchState } from './batch-state.ts'
import {
  breachesOf,
  type Finding,
  type Link,
  linksOf,
  referrers,
  refMissing,
  twinOf,
  uniqueKeyOf,
  uniqueViolation,
} from './findings.ts'
import type { Changed, Version } from './overlay.ts'
import { inScope } from './scope.ts'

export interface Verdict {
  /** Each new finding, with the index of the command after which it appeared. */
  blamed: { step: number; refusal: Refusal }[]
  existing: Refusal[]
}

const mostExisting = 100
const mostPerRecord = 20
/** Past this many findings, one is blamed on the last command that wrote its record, with no search. */
const mostSearched = 100

/** Checks the whole model after a batch, looking only where the batch can have changed something. */
export async function checkModel(batch: BatchState, changes: readonly Changed[]): Promise<Verdict> {
  const verdict: Verdict = { blamed: [], existing: [] }
  const { model } = batch.terms
  if (!changes.some(({ collection }) => isBound(model, collection))) return verdict
  const added = changes.map((change) => newLinks(batch, change))
  if (changes.length > 1) await batch.overlay.prefetch(added.flat())

  for (const [at, change] of changes.entries()) {
    if (!change.after.record) await checkUnused(batch, change, verdict)
    const enough = verdict.blamed.length + mostPerRecord
    for (const link of added[at] as Link[])
      if (verdict.blamed.length < enough) await checkLink(batch, change, link, verdict)
  }
  for (const claim of newKeys(batch, changes)) await checkUnique(batch, claim, verdict)
  if (model.definition.rules?.length) {
    for (const [rule, ids] of await rulesToRun(batch, changes))
      for (const id of ids) await checkRule(batch, rule, id, verdict)
  }
  return verdict
}

/** Whether a change to a collection can break anything beyond its own schema. */
function isBound(model: Model, { name, references, indexes }: Collection): boolean {
  const linked = references.length > 0 || model.incoming.get(name)?.length !== 0
  return linked || model.rules.get(name)?.length !== 0 || indexes.some((index) => index.unique)
}

const linkKey = ({ reference, id }: Link): string => `${reference.field.name}\n${id}`

function newLinks({ terms }: BatchState, { collection, before, after }: Changed): Link[] {
  const links = linksOf(terms.model, collection, after.record)
  if (links.length === 0) return links
  const had = new Set(linksOf(terms.model, collection, before?.record).map(linkKey))
  return links.filter((link) => !had.has(linkKey(link)))
}

/** The pending version from which something has been true of a record without a break. */
function since(
  batch: BatchState,
  collection: Collection,
  id: string,
  holds: (record: WireRecord | null) => boolean,
): Version | undefined {
  const { before, versions = [] } = batch.overlay.pendingAt(collection, id) ?? {}
  const last = versions.findLastIndex(({ record }) => !holds(record))
  return last < 0 && holds(before?.record ?? null) ? undefined : versions[last + 1]
}

function sinceLinked(
  batch: BatchState,
  collection: Collection,
  id: string,
  link: Pick<Link, 'reference' | 'id'>,
): Version | undefined {
  const same = (other: Link): boolean => other.reference === link.reference && other.id === link.id
  return since(batch, collection, id, (record) => linksOf(batch.terms.model, collection, record).some(same))
}

async function checkLink(
  batch: BatchState,
  { collection, id, after }: Changed,
  link: Link,
  verdict: Verdict,
): Promise<void> {
  const target = (await batch.overlay.get(link.collection, link.id))?.record
  if (target && inScope(link.collection, target, batch.terms.caller)) return
  const linked = sinceLinked(batch, collection, id, link) as Version
  const deleted = target ? undefined : since(batch, link.collection, link.id, (record) => record === null)
  const finding = refMissing(collection, after.record as WireRecord, link)
  const existed = batch.overlay.pendingAt(link.collection, link.id)?.before?.record
  // A record that was there before the batch, and is deleted after the link was made, is reported as in use.
  if (!deleted || deleted.step <= linked.step) verdict.blamed.push(blame(finding, linked))
  else if (!existed) verdict.blamed.push({ step: deleted.step, refusal: finding })
}

async function checkUnused(batch: BatchState, { collection, id }: Changed, verdict: Verdict): Promise<void> {
  const deleted = since(batch, collection, id, (record) => record === null) as Version
  for (const { from, reference } of batch.terms.model.incoming.get(collection.name) ?? []) {
    for await (const user of referrers(batch.overlay, from, reference, id, 4)) {
      if ((sinceLinked(batch, from, user.id, { reference, id })?.step ?? -1) >= deleted.step) continue
      const visible = inScope(from, user, batch.terms.caller)
      const who = visible ? `The ${from.subject} ${quoted(user.id)}` : 'Another record'
      const message = `${who} still refers to it. Change or delete that first, or in the same batch.`
      const pointer =
        linksOf(batch.terms.model, from, user).find((link) => link.reference === reference && link.id === id)
          ?.pointer ?? ''
      const more = visible ? { record: { list: from.name, id: user.id, pointer } } : undefined
      verdict.blamed.push({
        step: deleted.step,
        refusal: refusal('record-in-use', deleted.given?.pointer ?? '', message, more),
      })
      return
    }
  }
}

/** The records that took one unique key in a batch, each with the version that did. */
interface Claim {
  collection: Collection
  index: Index
  takers: { record: WireRecord; taken: Version }[]
}

function newKeys(batch: BatchState, changes: readonly Changed[]): Iterable<Claim> {
  const claims = new Map<string, Claim>()
  for (const { collection, id, after } of changes) {
    for (const index of collection.indexes) {
      const key = index.unique && after.record && uniqueKeyOf(index, after.record)
      const taken =
        key && since(batch, collection, id, (other) => other !== null && equal(uniqueKeyOf(index, other), key))
      if (!taken) continue
      const name = canonical([collection.name, index.name, key])
      const claim = claims.get(name) ?? { collection, index, takers: [] }
      claim.takers.push({ record: after.record as WireRecord, taken })
      claims.set(name, claim)
    }
  }
  return claims.values()
}

/** The key stays with the record that had it first. */
async function checkUnique(batch: BatchState, { collection, index, takers }: Claim, verdict: Verdict): Promise<void> {
  const [first] = takers.sort((a, b) => a.taken.step - b.taken.step).map(({ record }) => record) as [WireRecord]
  const ids = new Set(takers.map(({ record }) => record.id))
  const holder = (await twinOf(batch.overlay, collection, index, first, (id) => ids.has(id))) ?? first
  const named = inScope(collection, holder, batch.terms.caller) ? holder.id : undefined
  for (const { record, taken } of takers) {
    if (record !== holder) verdict.blamed.push(blame(uniqueViolation(collection, index, record, named), taken))
  }
}

/** For each rule, the records that changed and those that refer to one or are referred to by one, before or after. */
async function rulesToRun(
  { terms: { model }, overlay }: BatchState,
  changes: readonly Changed[],
): Promise<Map<Rule, Set<string>>> {
  const due = new Map<Rule, Set<string>>()
  const add = (rule: Rule, id: string): unknown => due.set(rule, (due.get(rule) ?? new Set()).add(id))
  const wide = (collection: Collection): Rule[] =>
    (model.rules.get(collection.name) ?? []).filter((rule) => !rule.watches)
  for (const { collection, id, before, after } of changes) {
    const differs = (field: string): boolean =>
      !before?.record || !after.record || !equal(fieldValue(before.record, field), fieldValue(after.record, field))
    for (const rule of model.rules.get(collection.name) ?? []) if (rule.watches?.some(differs) ?? true) add(rule, id)
    for (const link of [before?.record, after.record].flatMap((record) => linksOf(model, collection, record))) {
      for (const rule of wide(link.collection)) add(rule, link.id)
    }
    for (const { from, reference } of model.incoming.get(collection.name) ?? []) {
      const rules = wide(from)
      if (rules.length === 0) continue
      for await (const user of referrers(overlay, from, reference, id)) for (const rule of rules) add(rule, user.id)
    }
  }
  return due
}

async function checkRule(batch: BatchState, rule: Rule, id: string, verdict: Verdict): Promise<void> {
  const { overlay, terms } = batch
  const record = (await overlay.get(rule.on, id))?.record
  const findings = record ? await breachesOf(terms.model, rule, record, overlay) : []
  if (!record || findings.length === 0) return

  // A message may quote figures, so a finding is known by its place, and by how many there are at that place.
  const known = new Map([[batch.step, findings]])
  const countAt = async (step: number, pointer: string): Promise<number> => {
    if (!known.has(step)) {
      const source = overlay.at(step)
      const then = (await source.get(rule.on, id))?.record
      known.set(step, then ? await breachesOf(terms.model, rule, then, source) : [])
    }
    return (known.get(step) as Finding[]).filter((finding) => finding.record.pointer === pointer).length
  }
  const visible = inScope(rule.on, record, terms.caller)
  const versions = overlay.pendingAt(rule.on, id)?.versions ?? []
  const seen = new Map<string, number>()
  for (const finding of findings) {
    const { pointer } = finding.record
    const nth = (seen.get(pointer) ?? 0) + 1
    seen.set(pointer, nth)
    const holdsAfter = async (step: number): Promise<boolean> => (await countAt(step, pointer)) >= nth
    if (await holdsAfter(-1)) {
      if (visible && verdict.existing.length < mostExisting) verdict.existing.push(finding)
      continue
    }
    const likely = versions.at(-1)?.step
    const searches = likely === undefined || verdict.blamed.length < mostSearched
    const step = searches ? await firstStep(holdsAfter, batch.step, likely) : likely
    const own = versions.findLast((version) => version.step === step)
    const masked = { code: finding.code, rule: finding.rule, pointer: '', message: rule.description }
    verdict.blamed.push(!visible ? { step, refusal: masked } : own ? blame(finding, own) : { step, refusal: finding })
  }
}

/** A step after which something holds that did not hold before it. It holds after `last`, and not at the start. */
async function firstStep(
  holdsAfter: (step: number) => Promise<boolean>,
  last: number,
  likely: number | undefined,
): Promise<number> {
  let [without, within] = [-1, last]
  const guesses = likely === undefined ? [] : [likely - 1, likely]
  while (within - without > 1) {
    const step = guesses.pop() ?? (without + within) >> 1
    if (step <= without || step >= within) continue
    if (await holdsAfter(step)) within = step
    else without = step
  }
  return within
}

/** Points at the member of the command that wrote the faulty field, or else at the whole command. */
function blame(finding: Finding, { step, given }: Version): Verdict['blamed'][number] {
  const [field] = parsePointer(finding.record.pointer) ?? []
  const wroteIt = given && (!given.patch || (field !== undefined && Object.hasOwn(given.patch, field)))
  return { step, refusal: { ...finding, pointer: wroteIt ? given.pointer + finding.record.pointer : '' } }
}
