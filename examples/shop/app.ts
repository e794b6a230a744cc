import { defineApp, defineCollection, defineCommand, defineEffect, defineTable } from 'waybill'
import * as z from 'zod'
import { pay } from './payments.ts'

const money = z.string().regex(/^-?\d{1,8}(\.\d\d?)?$/)
const cents = (amount: string): number => Math.round(Number(amount) * 100)
const total = (all: { amount: string }[]): number => all.reduce((sum, { amount }) => sum + cents(amount), 0)

// Names match whatever their case and underscores, so these fit Chinook on PostgreSQL and on SQLite.
export const customers = defineTable({
  name: 'customers',
  subject: 'customer',
  table: 'customer',
  key: 'customer_id',
  schema: z.object({ firstName: z.string(), lastName: z.string(), email: z.string(), city: z.string().optional() }),
  kinds: { update: true },
})

export const invoices = defineTable({
  name: 'invoices',
  subject: 'invoice',
  table: 'invoice',
  key: 'invoice_id',
  schema: z.object({ customerId: z.int(), invoiceDate: z.string(), total: money }),
  references: { customerId: 'customers' },
})

export const invoiceLines = defineTable({
  name: 'invoice_lines',
  subject: 'invoice_line',
  table: 'invoice_line',
  key: 'invoice_line_id',
  schema: z.object({ invoiceId: z.int(), trackId: z.int(), unitPrice: money, quantity: z.int() }),
  references: { invoiceId: 'invoices' },
})

/** The shop has no table for these, so Waybill keeps them, in the same database and the same transactions. */
export const refunds = defineCollection({
  name: 'refunds',
  subject: 'refund',
  schema: z.object({
    invoice: z.string(),
    creditNote: z.string().describe('The invoice with a negative total that books it.'),
    amount: money,
    reason: z.string(),
    payment: z.string().optional().describe("The provider's receipt, once it has paid."),
  }),
  references: { invoice: 'invoices', creditNote: 'invoices' },
  kinds: { create: false, update: false, upsert: false, delete: false },
})

const payment = defineEffect({
  name: 'refund.pay',
  description: 'Pay a refund back to its customer.',
  schema: z.object({ refund: z.string(), customer: z.int(), amount: money }),
  async run({ id, data: { refund, customer, amount }, record }) {
    const payment = await pay({ idempotencyKey: id, customer, amount })
    await record([{ kind: 'refund.settle', id: refund, payment }])
  },
})

const refund = defineCommand({
  kind: 'invoice.refund',
  description: 'Refund some or all of an invoice. Past 100.00 in all, a person must accept it.',
  on: invoices,
  input: z.object({
    amount: money.refine((amount) => cents(amount) > 0, 'Give an amount above 0').describe('Such as "12.50".'),
    reason: z.string().min(1),
  }),
  refusals: { 'over-refund': 'That is more than is left of the invoice.' },
  async run({ record, input: { amount, reason }, view, now, emit, refuse }) {
    const left = cents(record.total) - total(await view.find(refunds, { where: { invoice: record.id } }))
    if (cents(amount) > left) return refuse('over-refund', { left: (Math.max(left, 0) / 100).toFixed(2) })
    const { customerId } = record
    const invoiceDate = now.replace('T', ' ').replace('Z', '')
    const note = await view.create(invoices, { customerId, invoiceDate, total: `-${amount}` })
    const made = await view.create(refunds, { invoice: record.id, creditNote: note.id, amount, reason })
    emit(payment, { refund: made.id, customer: customerId, amount })
    return made
  },
})

const settle = defineCommand({
  kind: 'refund.settle',
  description: 'Record that a refund has been paid.',
  on: refunds,
  precondition: 'inherent',
  input: z.object({ payment: z.string() }),
  run: ({ record, input, view }) => view.update(refunds, record.id, { payment: record.payment ?? input.payment }),
})

const hidden = { hide: ['refund.settle'] }

export default defineApp({
  name: 'shop',
  version: '1.0.0',
  description: "Refunds on a music shop's own tables.",
  collections: [customers, invoices, invoiceLines, refunds],
  commands: [refund, settle],
  effects: [payment],
  surfaces: { cli: hidden, http: hidden, mcp: hidden },
  policy: {
    // It counts every refund of the invoice, so several small ones cannot get round it.
    async decide({ caller, changesTo, view }) {
      const made = changesTo(refunds).flatMap(({ before, after }) => (after && !before ? [after] : []))
      for (const { invoice } of caller.agent ? made : []) {
        const earlier = await view.find(refunds, { where: { invoice } })
        if (total([...earlier, ...made.filter((each) => each.invoice === invoice)]) > 100_00) return 'review'
      }
      return 'allow'
    },
  },
  examples: [
    { command: 'shop invoice list', description: 'List the invoices, each with its hash.' },
    { command: 'shop proposal list', description: 'See the refunds that wait for a person.' },
  ],
})
