import { defineFormat } from 'waybill/output'
import * as z from 'zod'

const summary = z.object({ id: z.string(), title: z.string(), events: z.int(), lastActive: z.iso.datetime() })

export const summaryFormat = defineFormat({
  address: 'conversation.summary',
  version: 1,
  description: 'One conversation.',
  schema: summary,
})

export const summaryList = defineFormat({
  address: 'conversation.summary_list',
  version: 2,
  description: 'Conversations, the most recently active first.',
  schema: z.array(summary),
}).alsoServes({
  version: 1,
  schema: z.array(z.object({ id: z.string(), title: z.string(), messages: z.int() })),
  from: (list) => list.map(({ id, title, events }) => ({ id, title, messages: events })),
  deprecated: 'Version 2 renames `messages` to `events`.',
})

export const matchList = defineFormat({
  address: 'conversation.match_list',
  version: 1,
  description: 'Events that hold some text.',
  schema: z.array(z.object({ id: z.string(), role: z.enum(['user', 'assistant']), text: z.string() })),
  openEnums: ['/*/role'],
})

export const idList = defineFormat({
  address: 'conversation.id_list',
  version: 1,
  description: 'Conversation ids: an array in JSON, one a line in text.',
  schema: z.array(z.string()),
  lines: (ids) => ids,
})

export const event = defineFormat({
  address: 'conversation.event',
  description: 'One step of a conversation.',
  schema: z.object({ type: z.enum(['chat_request', 'chat_response']), sequence: z.int(), content: z.string() }),
  text: ({ type, content }) => `${type === 'chat_request' ? '>' : '<'} ${content}`,
})

export const queryResult = defineFormat({
  address: 'query.result',
  version: 1,
  description: "The answer, in the shape of the caller's own schema.",
  schema: z.unknown(),
  opaque: [''],
  alwaysJson: true,
})

export const attachmentList = defineFormat({
  address: 'attachment.summary_list',
  description: 'Files that are attached to conversations.',
  schema: z.array(z.object({ conversation: z.string(), path: z.string(), bytes: z.int() })),
})
