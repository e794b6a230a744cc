import { defineApp, defineCollection, defineCommand } from 'waybill'
import * as z from 'zod'

const counters = defineCollection({ name: 'counters', subject: 'counter', schema: z.object({ count: z.int() }) })

/** Nothing but the log keeps this from being applied twice. */
const add = defineCommand({
  kind: 'counter.add',
  description: '',
  on: counters,
  precondition: 'inherent',
  async run({ record, view }) {
    const after = await view.update(counters, record.id, { count: record.count + 1 })
    if (process.env.DIE_IN_HANDLER) process.kill(process.pid, 'SIGKILL')
    return after
  },
})

export const counter = defineApp({ name: 'counter', version: '1.0.0', collections: [counters], commands: [add] })

export const addition = (n: number) => ({
  format: 'openeik-envelope/0.1',
  operationId: `addition-${n}`,
  mode: 'apply',
  by: { person: 'ann' },
  commands: [{ kind: 'counter.add', id: 'c' }],
})
