import { execPath } from 'node:process'
import { commandLine, type DataOf, defineCli, defineCliCommand, definePlugin } from 'waybill/output'
import * as z from 'zod'
import { type Conversation, conversations } from './conversations.ts'
import { attachmentList, event, idList, matchList, queryResult, summaryFormat, summaryList } from './formats.ts'

function summaryOf({ id, title, turns, lastActive }: Conversation): DataOf<typeof summaryFormat> {
  return { id, title, events: turns.length, lastActive }
}

const list = defineCliCommand({
  name: 'c ls',
  description: 'List conversations.',
  formats: [summaryList],
  examples: [{ command: 'chats c ls -F json --format-version 2', description: 'List them, pinned to version 2.' }],
  run: ({ result }) => result(summaryList, conversations.map(summaryOf)),
})

const show = defineCliCommand({
  name: 'c show',
  description: 'Show one conversation, or several.',
  input: z.object({ ids: z.array(z.string()).describe('Conversation ids.') }),
  positional: ['ids'],
  formats: [summaryFormat, summaryList],
  formatsFor: ({ ids }, _mode, piped) => [piped || ids.length > 1 ? summaryList : summaryFormat],
  errors: { 'conversation-missing': 'There is no such conversation.' },
  examples: [{ command: 'chats c grep -l cache | chats c show -', description: 'Show those that mention caches.' }],
  run({ input, piped, result, fail }) {
    const found = []
    for (const id of input.ids) {
      const conversation = conversations.find((each) => each.id === id)
      const remediation = [{ command: 'chats c ls', description: 'List the conversations.' }]
      if (!conversation)
        return fail('conversation-missing', `No conversation is "${id}".`, { entity_id: id, remediation })
      found.push(summaryOf(conversation))
    }
    return found[0] && found.length === 1 && !piped ? result(summaryFormat, found[0]) : result(summaryList, found)
  },
})

const grep = defineCliCommand({
  name: 'c grep',
  description: 'Find text in conversations. It exits with 1 if there is none.',
  input: z.object({
    pattern: z.string().describe('The text to find, in any case.'),
    list: z.boolean().default(false).describe('Print only the ids of the conversations.'),
  }),
  positional: ['pattern'],
  short: { list: 'l' },
  formats: [matchList, idList],
  formatsFor: ({ list }) => [list ? idList : matchList],
  run({ input, result, hint }) {
    const matches = conversations
      .flatMap(({ id, turns }) => turns.map((turn) => ({ id, ...turn })))
      .filter(({ text }) => text.toLowerCase().includes(input.pattern.toLowerCase()))
    const ids = [...new Set(matches.map(({ id }) => id))]
    const negative = ids.length === 0
    if (!negative) hint({ command: commandLine('chats', 'c', 'show', ...ids), description: 'Show them.' })
    return input.list ? result(idList, ids, { negative }) : result(matchList, matches, { negative })
  },
})

/** Stands in for a model: it says the prompt back, a word an event. */
function* reply(prompt: string, count: number): Generator<DataOf<typeof event>> {
  const words = prompt.split(' ')
  yield { type: 'chat_request', sequence: 0, content: prompt }
  for (let sequence = 1; sequence < count; sequence++) {
    yield { type: 'chat_response', sequence, content: words[(sequence - 1) % words.length] ?? '' }
  }
}

const query = defineCliCommand({
  name: 'query',
  description: 'Ask a question, and stream the events of the reply.',
  input: z.object({
    prompt: z.string().default('Hello'),
    events: z.int().min(1).default(3).describe('How many events to stream.'),
    schema: z
      .looseObject({ properties: z.record(z.string(), z.unknown()).default({}) })
      .optional()
      .describe('A JSON Schema. The result has its properties.'),
  }),
  positional: ['prompt'],
  formats: [event, queryResult],
  streams: [event],
  formatsFor: ({ schema }) => (schema ? [queryResult, event] : [event]),
  async run({ input: { prompt, events, schema }, emit, result, stream }) {
    if (!schema) return stream(event, reply(prompt, events))
    for (const each of reply(prompt, events)) await emit(event, each)
    return result(queryResult, Object.fromEntries(Object.keys(schema.properties).map((key) => [key, prompt])))
  },
})

const attachments = defineCliCommand({
  name: 'attachment ls',
  description: 'List attachments.',
  input: z.object({ conversation: z.string().optional().describe('Only those of this conversation.') }),
  formats: [attachmentList],
  run: ({ input, result }) =>
    result(
      attachmentList,
      conversations
        .filter(({ id }) => id === (input.conversation ?? id))
        .flatMap(({ id, attachments }) => attachments.map((each) => ({ conversation: id, ...each }))),
    ),
})

const plugin = definePlugin({
  name: 'plugin',
  description: 'Run a plugin that prints its arguments and exits with the first.',
  command: [
    execPath,
    '-e',
    'const a = process.argv.slice(1); console.log(a.join(" ")); process.exitCode = +a[0] || 0',
    '--',
  ],
})

export default defineCli({
  name: 'chats',
  version: '1.0.0',
  description: 'Search and continue conversations.',
  commands: [list, show, grep, query, attachments, plugin],
})
