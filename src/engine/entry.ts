import type { Collection } from '../define/collection.ts'
import { sha256 } from '../json/canonical.ts'
import type { JsonObject } from '../json/value.ts'
import type { Changed } from '../processor/overlay.ts'
import { type CommitSummary, timestamp } from '../protocol/commit.ts'
import type { Agent } from '../protocol/operation.ts'
import type { LogRow } from './store.ts'

export type Listed = [list: string, id: string, revision: number, change: 'created' | 'updated' | 'deleted']

/** What the log keeps of an entry beside its columns. This is part of the store's format. */
export interface Detail
  extends Pick<
    CommitSummary,
    'type' | 'parent' | 'agent' | 'client' | 'app' | 'intent' | 'target' | 'proposal' | 'reviewer' | 'final' | 'kinds'
  > {
  digest?: string
  /** For an accepted proposal, the operation that proposed it. */
  proposedBy?: string
  /** What else the envelope had, or had otherwise than is recorded. With the rest it gives the envelope back. */
  sent?: JsonObject
  /** The digest of the scope that the answer was made under, if there was one. */
  scope?: string
  /** The first changes, and how many there are in all. */
  listed: Listed[]
  size: number
}

export const mostListed = 100

export function detailOf(row: LogRow): Detail {
  return JSON.parse(row.detail)
}

export function listed({ collection, id, before, after }: Changed): Listed {
  return [collection.name, id, after.revision, !after.record ? 'deleted' : before?.record ? 'updated' : 'created']
}

interface Commit {
  parent: string
  tx: number
  time: number
  person: string
  agent?: Agent
}

/** A version is the SHA-256 of its commit in canonical form. */
export function versionOf(commit: Commit, changes: readonly Changed[]): string {
  const text = commitText(commit)
  const members = changes.map(({ collection, id, after }) => changeText(collection, id, after.revision))
  return sha256(text[0] + members.join() + text[1])
}

/** The canonical text before and after the members of `changes`, so that a commit of any size can be hashed as it is written. */
export function commitText({ parent, tx, time, person, agent }: Commit): [string, string] {
  const agents = agent ? `"agents":${JSON.stringify([{ name: agent.name, version: agent.version }])},` : ''
  return [
    `{${agents}"author":${JSON.stringify(person)},"changes":[`,
    `],"parent":"${parent}","time":"${timeText(time)}","tx":${tx}}`,
  ]
}

export function changeText(collection: Collection, id: string, revision: number): string {
  return `["${collection.name}",${JSON.stringify(id)},${revision}]`
}

let last = { time: -1, text: '' }

/** Seconds since 1970 as a timestamp. Most calls ask for the same second as the one before. */
export function timeText(time: number): string {
  if (time !== last.time) last = { time, text: timestamp(time * 1000) }
  return last.text
}

export function summaryOf(row: LogRow, detail: Detail): CommitSummary {
  const { type, parent, agent, client, app, intent, target, proposal, reviewer, final, kinds, digest } = detail
  const id = row.operationId ?? detail.proposedBy
  return {
    tx: row.tx,
    type,
    version: row.version,
    parent,
    time: timeText(row.time),
    person: row.person,
    ...(agent && { agent }),
    ...(client && { client }),
    ...(app && { app }),
    ...(intent && { intent }),
    ...(id && digest && { operation: { id, digest } }),
    ...(target && { target }),
    ...(proposal && { proposal }),
    ...(reviewer && { reviewer }),
    ...(final && { final }),
    kinds,
    changes: detail.listed.map(([list, id, revision, change]) => ({ list, id, revision, change })),
    more: detail.size > detail.listed.length,
  }
}
