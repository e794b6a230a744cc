import { isDeepStrictEqual } from 'node:util'
import { digestOf } from 'waybill'
import type { CommitSummary } from '../../src/protocol/commit.ts'
import { openingBalance } from './bank.ts'
import type { Account, History, Transfer } from './history.ts'

/** The clients' history, and what the store holds at the end. */
export interface Evidence {
  history: History
  /** The ids of the accounts that were opened, and the tx of the last commit before the clients began. */
  opening: { ids: string[]; tx: number }
  /** Oldest first. */
  log: CommitSummary[]
  accounts: Account[]
}

const show = (value: unknown) => JSON.stringify(value)

function commitsByOperation({ log, opening }: Evidence) {
  const commits = new Map<string | undefined, CommitSummary[]>()
  for (const commit of log.filter(({ tx }) => tx > opening.tx)) {
    commits.set(commit.operation?.id, [...(commits.get(commit.operation?.id) ?? []), commit])
  }
  return commits
}

function* nothingLost(evidence: Evidence) {
  const commits = commitsByOperation(evidence)
  for (const { operationId, answers } of evidence.history.transfers) {
    for (const told of answers) {
      if (told.ok && !commits.get(operationId)?.some(({ version }) => version === told.version)) {
        yield `${operationId} was acknowledged with the version ${told.version}, which the log does not give it.`
      }
    }
  }
}

function* nothingTwice(evidence: Evidence) {
  for (const [id, commits] of commitsByOperation(evidence)) {
    if (commits.length > 1) yield `${id} was applied at each of tx ${commits.map(({ tx }) => tx).join(', ')}.`
  }
}

/** Revisions only rise, so a transfer that was once refused as stale can never be applied. */
function* nothingRefused(evidence: Evidence) {
  const commits = commitsByOperation(evidence)
  for (const { operationId, answers } of evidence.history.transfers) {
    const [commit] = commits.get(operationId) ?? []
    if (commit && answers.some(({ ok }) => !ok)) yield `${operationId} was refused, and applied at tx ${commit.tx}.`
    commits.delete(operationId)
  }
  for (const [id, [{ tx }]] of commits) yield `No client sent ${id}, which was applied at tx ${tx}.`
}

/** The plain model: each account's balance at each revision, from making the log's transfers one after another. */
class Books {
  readonly #balances: Map<string, number[]>

  constructor(ids: string[]) {
    this.#balances = new Map(ids.map((id) => [id, [openingBalance]]))
  }

  account(id: string, revision = this.#balances.get(id)?.length ?? 0) {
    return { id, revision, balance: this.#balances.get(id)?.[revision - 1] }
  }

  make({ from, to, amount }: Transfer) {
    this.#add(from, -amount)
    this.#add(to, amount)
  }

  #add(id: string, amount: number) {
    const balances = this.#balances.get(id) ?? []
    balances.push(balances[balances.length - 1] + amount)
  }
}

function* replayCommit(books: Books, transfer: Transfer, { tx, version, changes }: CommitSummary) {
  const both = () => [transfer.from, transfer.to].map((id) => books.account(id))
  if (transfer.basis && !isDeepStrictEqual(transfer.basis, both())) {
    yield `tx ${tx} was made from ${show(transfer.basis)}, and overwrote ${show(both())}.`
  }
  books.make(transfer)
  const revisions = (all: { id: string; revision: number }[]) =>
    all.map(({ id, revision }) => `${id}@${revision}`).sort()
  if (!isDeepStrictEqual(revisions(changes), revisions(both()))) {
    yield `tx ${tx} made ${revisions(changes)}, where the commits before it lead to ${revisions(both())}.`
  }
  for (const told of transfer.answers) {
    if (told.ok && told.version === version && !isDeepStrictEqual(told.accounts, both())) {
      yield `tx ${tx} was answered with ${show(told.accounts)}, where the commits before it lead to ${show(both())}.`
    }
  }
}

function* noLostUpdate({ history, opening, log, accounts }: Evidence) {
  const transfers = new Map(history.transfers.map((transfer) => [transfer.operationId, transfer]))
  const books = new Books(opening.ids)
  for (const commit of log) {
    const transfer = transfers.get(commit.operation?.id ?? '')
    if (transfer) yield* replayCommit(books, transfer, commit)
  }
  for (const { account } of history.reads) {
    const expected = books.account(account.id, account.revision)
    if (!isDeepStrictEqual(account, expected)) yield `A client read ${show(account)}; the log gives ${show(expected)}.`
  }
  const stored = new Map(accounts.map((account) => [account.id, account]))
  for (const id of opening.ids) {
    if (!isDeepStrictEqual(stored.get(id), books.account(id))) {
      yield `The store has ${show(stored.get(id))}; the log gives ${show(books.account(id))}.`
    }
  }
}

function* noStaleRead({ history }: Evidence) {
  for (const { account, known } of history.reads) {
    if (account.revision < known) yield `A client read ${show(account)} after one was told of revision ${known}.`
  }
}

function* totalUnchanged({ opening, accounts }: Evidence) {
  const total = accounts.reduce((sum, { balance }) => sum + balance, 0)
  const opened = opening.ids.length * openingBalance
  if (total !== opened) yield `The accounts hold ${total}, and were opened with ${opened}.`
}

function* oneChain({ log }: Evidence) {
  let last = { tx: 0, version: '0'.repeat(64) }
  for (const { tx, version, parent, time, person, changes } of log) {
    if (tx !== last.tx + 1) yield `tx ${tx} follows tx ${last.tx}.`
    if (parent !== last.version) yield `The parent of tx ${tx} is not the version of tx ${last.tx}.`
    const changed = changes.map(({ list, id, revision }) => [list, id, revision])
    if (version !== digestOf({ author: person, changes: changed, parent, time, tx })) {
      yield `The version of tx ${tx} is not the hash of its commit.`
    }
    last = { tx, version }
  }
}

const properties = {
  'nothing acknowledged is lost': nothingLost,
  'nothing is applied twice': nothingTwice,
  'nothing refused is applied': nothingRefused,
  'no update is lost': noLostUpdate,
  'no read is stale': noStaleRead,
  'the total is unchanged': totalUnchanged,
  'the log is one unbroken chain': oneChain,
  'every failure is one to retry': ({ history }: Evidence) => history.surprises,
}

export type Property = keyof typeof properties

/** For each property, every breach of it. */
export function check(evidence: Evidence) {
  const breaches = Object.entries(properties).map(([name, breachesOf]) => [name, [...breachesOf(evidence)]])
  return Object.fromEntries(breaches) as Record<Property, string[]>
}
