import { defineApp, defineCollection, defineCommand } from 'waybill'
import * as z from 'zod'

export const openingBalance = 1000
export const accountId = (index: number) => `account-${index}`

/** A balance may go below zero, so a transfer's only reason to be refused is a stale read. */
const accounts = defineCollection({ name: 'accounts', subject: 'account', schema: z.object({ balance: z.int() }) })

/** It has no revision to check, so only the operation's record stands between a retry and a second transfer. */
const transfer = defineCommand({
  kind: 'account.transfer',
  description: 'Move an amount to another account, whatever the balances are.',
  on: accounts,
  precondition: 'inherent',
  input: z.object({ to: z.string(), amount: z.int().min(1) }),
  refusals: { 'no-payee': 'There is no such account.' },
  async run({ record, input: { to, amount }, view, refuse }) {
    const payee = await view.get(accounts, to)
    if (!payee) return refuse('no-payee')
    return [
      await view.update(accounts, record.id, { balance: record.balance - amount }),
      await view.update(accounts, to, { balance: payee.balance + amount }),
    ]
  },
})

export const bank = defineApp({ name: 'bank', version: '1.0.0', collections: [accounts], commands: [transfer] })
