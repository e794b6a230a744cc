import { Command } from 'commander'
import { expect, test } from 'vitest'
import { defineApp, defineQuery } from 'waybill'
import { adaptCommander, defineCli, defineFormat } from 'waybill/output'
import * as z from 'zod'
import tasks from '../../examples/tasks/app.ts'
import { changesBetween } from '../../src/output/compat/changes.ts'
import { lockOf, lockText, parseLock } from '../../src/output/compat/lock.ts'

const format = (address, version = 1) => defineFormat({ address, version, schema: z.object({ id: z.string() }) })
const [a, b, draft] = [format('note.a'), format('note.b'), format('note.draft', 0)]
const input = z.object({ from: z.string(), to: z.string(), limit: z.string().optional() })
const common = { description: 'Move.', input, positional: ['from', 'to'], run: () => expect.unreachable() }

const cli = ({ globals = z.object({ region: z.string().optional() }), ...more }) =>
  defineCli({
    name: 'notes',
    version: '1.0.0',
    globals,
    formats: [a, b, draft],
    commands: [{ ...common, name: 'move', formats: [a, b], short: { limit: 'n' }, ...more }],
  })

function adapter({ parent = '--region <name>', option = '-n, --limit <n>', words = '<from> <to>', flags, ...more }) {
  const root = new Command('notes').option(parent)
  const output = adaptCommander(root, { process, flags })
  output.action(root.command('move').arguments(words).option(option), { ...common, formats: [a, b], ...more })
  output.action(root.command('other'), { ...common, formats: [a, b] })
  return output
}

const app = (more) =>
  defineApp({
    name: 'notes',
    version: '1.0.0',
    collections: tasks['~definition'].collections,
    queries: [
      defineQuery({ ...common, name: 'move', format: a, ...more }),
      defineQuery({ ...common, name: 'one', format: a }),
      defineQuery({ ...common, name: 'two', format: b }),
    ],
  })

async function breaks(before, after) {
  const lock = parseLock(Buffer.from(lockText(lockOf(await before.contract()))), 'lock')
  const changes = changesBetween(lock, lockOf(await after.contract(), lock))
  return changes.filter((each) => each.breaking && each.address === 'move').map((each) => each.message)
}

const swapped = ['Argument 1 was <from>, and is now <to>.', 'Argument 2 was <to>, and is now <from>.']
const primary = 'Its primary format was note.a, and is now note.b.'

test.each([
  ['a lost format', cli, { formats: [a] }, ['It no longer emits note.b.']],
  ['another primary', cli, { formats: [b, a] }, [primary]],
  ['swapped arguments', cli, { positional: ['to', 'from'] }, swapped],
  ['an argument made a flag', cli, { positional: ['from'] }, ['Argument 2 was <to>, and is no longer taken.']],
  ['a lost short flag', cli, { short: {} }, ['It no longer takes -n <value>.']],
  ['a lost global', cli, { globals: z.object({}) }, ['It no longer takes --region <value>.']],
  ["an adapter's other primary", adapter, { formats: [b, a] }, [primary]],
  ["an adapter's swapped arguments", adapter, { words: '<to> <from>' }, swapped],
  ['a lost option whose member stays', adapter, { option: '-n <n>' }, ['It no longer takes --limit <value>.']],
  ["a parent's lost option", adapter, { parent: '--zone <name>' }, ['It no longer takes --region <value>.']],
  ['an option made a switch', adapter, { parent: '--region' }, ['It no longer takes --region <value>.']],
  ['a renamed output flag', adapter, { flags: { json: '--envelope' } }, ['It no longer takes --json.']],
  ['an output flag left out', adapter, { flags: { json: false } }, ['It no longer takes --json.']],
  ["a query's other format", app, { format: b }, ['It no longer emits note.a.']],
  ["a query's swapped arguments", app, { positional: ['to', 'from'] }, swapped],
  ['a flag made an argument', app, { positional: ['from', 'to', 'limit'] }, ['It no longer takes --limit <value>.']],
])('%s is breaking', async (_, make, change, messages) => {
  expect(await breaks(make({}), make(change))).toEqual(messages)
})

test.each([
  ['another format after the primary', cli({}), cli({ formats: [a, draft, b] })],
  ['leaving a format at version 0', cli({ formats: [draft] }), cli({})],
  ['a new short flag', cli({ short: {} }), cli({})],
  ['a value that may now be left out', adapter({}), adapter({ parent: '--region [name]' })],
])('%s is safe', async (_, before, after) => expect(await breaks(before, after)).toEqual([]))

test("dropping the old action loses the program's own --json", async () => {
  const own = { parent: '--json', flags: { json: '--envelope' } }
  expect(await breaks(adapter({ ...own, legacy() {} }), adapter(own))).toEqual(['It no longer takes --json.'])
})
