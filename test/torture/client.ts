import { setTimeout as pause } from 'node:timers/promises'
import { type Answer, envelopeFormat } from 'waybill'
import { accountId } from './bank.ts'
import type { Account, History, Told, Transfer } from './history.ts'
import type { HostProcess } from './hosts.ts'
import { type Random, randomOf } from './random.ts'
import type { Wire } from './wire.ts'

export const person = 'teller'
const passing = new Set(['store-busy', 'store-unavailable', 'operation-in-progress'])

export interface Scene {
  seed: number
  accounts: number
  hosts: HostProcess[]
  wire: Wire
  history: History
  signal: AbortSignal
}

function commandsOf({ from, to, amount, basis }: Transfer) {
  if (!basis) return [{ kind: 'account.transfer', id: from, to, amount }]
  return basis.map(({ id, revision, balance }) => ({
    kind: 'account.update',
    id,
    expectedRevision: revision,
    patch: { balance: id === from ? balance - amount : balance + amount },
  }))
}

function acknowledgement({ results, target, operation }: Answer): Told {
  const accounts = results.flatMap((each) => (each.ok ? each.result : [])) as unknown as Account[]
  return { ok: true, version: String(target?.version), accounts, repeated: operation?.repeated === true }
}

/** Makes one transfer after another, and sends each until it has a definite answer. */
export class Client {
  readonly #scene: Scene
  /** Retries draw from their own sequence, so that a seed gives the same transfers however the faults fall. */
  readonly #plan: Random
  readonly #route: Random

  constructor(scene: Scene, number: number) {
    this.#scene = scene
    this.#plan = randomOf(scene.seed, `plan ${number}`)
    this.#route = randomOf(scene.seed, `route ${number}`)
  }

  async transfer() {
    const { accounts, history } = this.#scene
    const plan = this.#plan
    const payer = plan.below(accounts)
    const [from, to] = [payer, (payer + plan.between(1, accounts - 1)) % accounts].map(accountId)
    const transfer: Transfer = { operationId: plan.id(), from, to, amount: plan.between(1, 100), answers: [] }
    if (plan.oneIn(4)) transfer.basis = await Promise.all([this.#read(from), this.#read(to)])

    history.transfers.push(transfer)
    await Promise.all(Array.from({ length: plan.oneIn(10) ? 2 : 1 }, () => this.#send(transfer)))
    if (transfer.answers.some(({ ok }) => ok)) history.applied++
  }

  async #read(id: string) {
    const { history } = this.#scene
    const known = history.known(id)
    const account: Account = (await this.#insist(`/collections/accounts/${id}`)).data
    history.reads.push({ account, known })
    history.learn(account)
    return account
  }

  async #send(transfer: Transfer) {
    const { operationId } = transfer
    const envelope = {
      format: envelopeFormat,
      operationId,
      mode: 'apply',
      by: { person },
      commands: commandsOf(transfer),
    }
    const { ok, data } = await this.#insist('/operations', JSON.stringify(envelope))
    const told: Told = ok ? acknowledgement(data) : { ok: false, code: data.code }
    transfer.answers.push(told)
    if (told.ok) for (const account of told.accounts) this.#scene.history.learn(account)
  }

  /** Tries one host after another. A surprise is noted and then retried, so that every transfer's fate is known. */
  async #insist(path: string, body?: string) {
    const { hosts, wire, history, signal } = this.#scene
    for (let attempt = 1; ; attempt++) {
      signal.throwIfAborted()
      const reply = await wire.send(hosts[this.#route.below(hosts.length)], path, body, Math.min(attempt, 5))
      const output = reply && JSON.parse(reply.body)
      if (output?.ok || output?.data.code === 'revision-conflict') return output
      if (reply && !passing.has(output.data.code)) history.surprises.push(`${path} gave ${reply.status} ${reply.body}`)
      history.retry(output?.data.code ?? 'no reply')
      await pause(this.#route.below(Math.min(10 * attempt, 200)))
    }
  }
}
