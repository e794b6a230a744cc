import { expect, test } from 'vitest'
import { DefinitionError, defineApp, defineCollection, defineCommand, defineRule, openApp } from 'waybill'
import * as z from 'zod'
import tasksApp from '../../examples/tasks/app.ts'
import { reservedWords } from '../../src/define/names.ts'
import { actionTableOf } from '../../src/engine/catalogue.ts'

const schema = z.object({ title: z.string(), tags: z.array(z.string()).default([]), parent: z.string().optional() })
const collection = (more = {}) => defineCollection({ name: 'tasks', subject: 'task', schema, ...more })
const command = (kind: string, more = {}) =>
  defineCommand({ kind, description: '', precondition: 'inherent', run() {}, ...more })
const app = (more = {}) => defineApp({ name: 'tasks', version: '1.0.0', collections: [collection()], ...more })

test.each([
  [() => collection({ indexes: ['titel'] }), 'has no field "titel", named in indexes. Use "title"'],
  [() => collection({ managed: ['title'] }), 'Give it a default'],
  [() => collection({ unique: ['tags'] }), 'a unique key none'],
  [() => collection({ owner: 'parent' }), 'must be listed in references'],
  [() => collection({ schemaVersion: 2 }), 'needs upgrades[2]'],
  [() => collection({ schema: z.object({ id: z.string() }) }), 'which Waybill keeps itself'],
  [() => collection({ schema: z.object({ at: z.date() }) }), 'a date is an ISO string'],
  [() => collection({ schema: z.string() }), 'a schema of an object'],
  [() => collection({ schema: {} }), 'needs a Standard Schema'],
  [() => collection({ indices: ['title'] }), 'has no option "indices"'],
  [() => command('task.wipe', { precondition: undefined }), 'has no precondition'],
  [() => command('task.wipe', { precondition: 'none' }), 'has no precondition'],
  [() => command('task.wipe', { refusals: { 'revision-conflict': '' } }), "which is Waybill's"],
  [() => command('task.wipe', { refusals: { NotKebab: '' } }), 'lower-kebab-case'],
  [() => app({ collections: [collection({ references: { parent: 'task' } })] }), 'Use "tasks"'],
  [() => app({ collections: [collection({ subject: 'log' })] }), 'the built-in "log"'],
  [() => app({ commands: [command('task.close'), command('task_close')] }), 'would both be the MCP tool "task_close"'],
  [() => app({ commands: [command('task.update')] }), 'Two commands have the kind "task.update"'],
  [() => app({ commands: [command('task.list')] }), 'Two actions are named "task.list"'],
  [() => app({ commands: [command(`task.${'x'.repeat(40)}`)] }), 'too long for an MCP tool'],
  [
    () => app({ rules: [defineRule({ code: 'a', description: '', on: collection(), check() {} })] }),
    'not among the collections',
  ],
  [() => app({ version: '1' }), 'not a semantic version'],
  [() => app({ limits: { page: 0 } }), 'limits.page is wrong'],
])('a mistake in a definition fails at start-up and says what to do: %#', (define, advice) => {
  expect(define).toThrow(DefinitionError)
  expect(define).toThrow(advice)
})

test('a misspelt name among the actions to hide fails before a store is opened', async () => {
  const hiding = app({ surfaces: { mcp: { hide: ['task.delet'] } } })
  await expect(openApp(hiding, { store: 'unused.db' })).rejects.toThrow('Use "task.delete"')
})

test("an input that takes one of Waybill's members fails the contract", async () => {
  const commands = [command('task.tag', { input: z.object({ kind: z.string() }) })]
  await expect(app({ commands }).contract()).rejects.toThrow('which Waybill reads itself')
})

test('the name of every built-in action and format is reserved', () => {
  const { actions, formats } = actionTableOf(tasksApp['~model'])
  const words = [...actions.keys(), ...formats.keys()].map((name) => name.split('.')[0])
  expect([...new Set(words)].filter((word) => !reservedWords.has(word))).toEqual(['task'])
})
