import { given } from 'waybill/testing'
import app from '../../examples/tasks/app.ts'

const one = given(app, { tasks: [{ id: 'a', title: 'A', status: 'done', revision: 2 }] })
const attempt = one.when({ kind: 'task.label', id: 'a', label: 'x' }, { kind: 'task.create', record: { title: 'B' } })
const { records } = await attempt.expect({ changes: { tasks: { a: { labels: ['x'], parent: undefined }, b: null } } })
records.tasks[0]?.priority satisfies number | undefined
given(app, records)

// @ts-expect-error: there is no such collection
given(app, { notes: [] })
// @ts-expect-error: a task needs a title
given(app, { tasks: [{ id: 'a' }] })
// @ts-expect-error: a given record needs an id
given(app, { tasks: [{ title: 'A' }] })
// @ts-expect-error: there is no such kind
one.when({ kind: 'task.close', id: 'a', expectedRevision: 1 })
// @ts-expect-error: the precondition is missing
one.when({ kind: 'task.finish', id: 'a' })
// @ts-expect-error: a priority is a number
one.when({ kind: 'task.update', id: 'a', expectedRevision: 1, patch: { priority: 'high' } })
// @ts-expect-error: there is no such status
attempt.expect({ changes: { tasks: { a: { status: 'closed' } } } })
attempt.expectRefusal('open-subtask')
attempt.expectRefusal('tasks:dependency-cycle')
attempt.expectRefusal('revision-conflict')
// @ts-expect-error: there is no such code
attempt.expectRefusal('open-subtasks')
