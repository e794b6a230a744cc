import { defineApp, defineCollection, defineCommand, defineFormat, defineQuery, defineRule } from 'waybill'
import * as z from 'zod'

const task = z.object({
  title: z.string().min(1).describe('What is to be done.'),
  description: z.string().optional(),
  status: z.enum(['open', 'done']).default('open'),
  priority: z.int().min(0).max(4).default(2).describe('0 is the most urgent.'),
  labels: z.array(z.string().min(1)).default([]),
  assignee: z.string().optional(),
  parent: z.string().optional().describe('The id of the task that this is a part of.'),
  dependsOn: z.array(z.string()).default([]).describe('The ids of the tasks that must be done first.'),
  pinned: z.boolean().optional(),
  offset: z.number().optional(),
})

export const tasks = defineCollection({
  name: 'tasks',
  subject: 'task',
  schema: task,
  references: { parent: 'tasks', dependsOn: 'tasks' },
  indexes: ['status', ['status', 'priority'], 'labels', 'assignee'],
  managed: ['status'], // only the commands below write it, so `task.update` cannot get round `finish`
  formatVersion: 1,
})

const finish = defineCommand({
  kind: 'task.finish',
  description: 'Mark a task done once its subtasks are.',
  on: tasks,
  refusals: { 'open-subtask': 'Finish its subtasks first.' },
  async run({ record, view, refuse }) {
    const [open] = await view.find(tasks, { where: { parent: record.id, status: 'open' }, limit: 1 })
    return open ? refuse('open-subtask', { id: open.id }) : view.update(tasks, record.id, { status: 'done' })
  },
})

const reopen = defineCommand({
  kind: 'task.reopen',
  description: 'Open a finished task again.',
  on: tasks,
  run: ({ record, view }) => view.update(tasks, record.id, { status: 'open' }),
})

const claim = defineCommand({
  kind: 'task.claim',
  description: 'Take a task that nobody has.',
  on: tasks,
  precondition: 'inherent',
  destructive: false,
  input: z.object({ assignee: z.string().min(1).optional().describe('The default is you.') }),
  refusals: { 'already-claimed': 'Somebody has this task already.' },
  run({ record, input, caller, view, refuse }) {
    if (record.assignee !== undefined) return refuse('already-claimed', { assignee: record.assignee })
    return view.update(tasks, record.id, { assignee: input.assignee ?? caller.agent?.name ?? caller.person })
  },
})

const label = defineCommand({
  kind: 'task.label',
  description: 'Add a label to a task, whatever else has changed.',
  on: tasks,
  precondition: 'inherent',
  destructive: false,
  input: z.object({ label: z.string().min(1) }),
  run: ({ record, input, view }) =>
    view.update(tasks, record.id, { labels: [...new Set([...record.labels, input.label])] }),
})

const ready = defineQuery({
  name: 'task.ready',
  description: 'List the open tasks that wait for no other, the most urgent first.',
  input: z.object({ limit: z.int().min(1).max(1000).default(50) }),
  format: defineFormat({
    address: 'task.ready_list',
    version: 1,
    schema: z.object({ items: z.array(z.object({ id: z.string(), revision: z.int(), ...task.shape })) }),
  }),
  async run({ input, view }) {
    const items = []
    for await (const open of view.each(tasks, { where: { status: 'open' }, order: 'priority' })) {
      const waits = await view.count(tasks, { where: { id: { in: open.dependsOn }, status: 'open' } })
      if (waits === 0 && items.push(open) === input.limit) break
    }
    return { items }
  },
})

const noCycle = defineRule({
  code: 'dependency-cycle',
  description: 'A task cannot depend on itself, directly or through others.',
  on: tasks,
  watches: ['dependsOn'],
  async check({ record, view, memo }) {
    // A task that is met again before its own answer is known lies on a cycle.
    async function loops(id: string): Promise<boolean> {
      if (memo.has(id)) return memo.get(id) === true
      memo.set(id, true)
      for (const next of (await view.get(tasks, id))?.dependsOn ?? []) if (await loops(next)) return true
      memo.set(id, false)
      return false
    }
    if (record.dependsOn.length > 0 && (await loops(record.id))) return { pointer: '/dependsOn' }
  },
})

export default defineApp({
  name: 'tasks',
  version: '1.0.0',
  description: 'A task list that people and agents share.',
  collections: [tasks],
  commands: [finish, reopen, claim, label],
  queries: [ready],
  rules: [noCycle],
  policy: {
    decide: ({ caller, changes }) => (caller.agent && changes.some(({ after }) => after === null) ? 'review' : 'allow'),
  },
  examples: [
    { command: "tasks task create --id docs --title 'Write the docs'", description: 'Add a task.' },
    { command: 'tasks task ready', description: 'See what can be started.' },
    { command: 'tasks task finish docs --expected-revision 1', description: 'Finish it, as you last read it.' },
  ],
})
