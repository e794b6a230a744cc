export interface Conversation {
  id: string
  title: string
  lastActive: string
  turns: { role: 'user' | 'assistant'; text: string }[]
  attachments: { path: string; bytes: number }[]
}

/** Sample data, in place of wherever a real program keeps its own. */
export const conversations: Conversation[] = [
  {
    id: 'chat-3',
    title: 'Flaky deploy',
    lastActive: '2026-03-09T16:05:00Z',
    turns: [
      { role: 'user', text: 'Why does the deploy time out?' },
      { role: 'assistant', text: 'The health check starts before the cache is warm.' },
    ],
    attachments: [{ path: 'logs/deploy.log', bytes: 48_213 }],
  },
  {
    id: 'chat-2',
    title: '東京 trip',
    lastActive: '2026-03-07T09:30:00Z',
    turns: [{ role: 'user', text: 'Plan three days in Tokyo.' }],
    attachments: [],
  },
  {
    id: 'chat-1',
    title: 'Cache keys',
    lastActive: '2026-03-02T11:00:00Z',
    turns: [
      { role: 'user', text: 'What belongs in a cache key?' },
      { role: 'assistant', text: 'Everything that the cached value depends on.' },
    ],
    attachments: [],
  },
]
