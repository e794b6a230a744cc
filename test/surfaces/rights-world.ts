import { expect } from 'vitest'
import { type Caller, envelopeFormat, openApp } from 'waybill'
import app from './scoped-app.ts'

/** It is in all that is hidden, and in nothing that an outsider sends. */
export const marker = /classified/

export const owner: Caller = { person: 'ann', workspace: 'default', claims: { team: 'red' } }
export const operator: Caller = { ...owner, trusted: true }

export const envelope = (operationId: string, commands: object[], more: object = {}) => ({
  format: envelopeFormat,
  operationId,
  mode: 'apply',
  by: { person: 'ann' },
  commands,
  ...more,
})

/** Two of the owner's operations that tell nothing as they are sent, and much as they are answered. */
export const pinning = envelope(
  'operation-pin',
  [{ kind: 'note.update', id: 'known', expectedRevision: 1, patch: { pinned: true } }],
  { by: { person: 'ann', agent: { name: 'bot', session: 'evening' } } },
)
export const proposing = envelope(
  'operation-propose',
  [{ kind: 'note.update', id: 'known', expectedRevision: 2, patch: { pinned: false } }],
  { mode: 'propose' },
)

const note = (id: string, record: object) => ({ kind: 'note.create', id, record: { team: 'red', ...record } })
const board = (id: string) => ({ kind: 'board.create', id, record: { open: true } })

/** A store with the blue team's note and, unless it is `bare`, the red team's notes, history and proposal. */
export async function worldAt(store: string, bare = false) {
  const host = await openApp(app, { store, now: () => Date.UTC(2030, 0) })
  const apply = async (sent: object, caller = owner) => {
    const answer = await host.apply(sent, caller)
    expect(answer.ok).toBe(true)
    return answer
  }
  const red = (...commands: object[]) => (bare ? [] : commands)
  const intent = 'A classified plan.'

  await apply([board('shared'), note('blue', { team: 'blue', text: 'plain' })], operator)
  let [proposal, file]: [string, unknown] = ['', undefined]
  if (!bare) {
    const first = [
      note('known', { text: 'classified one', slug: 'taken' }),
      note('classified-id', { text: 'classified two', board: 'shared', parent: 'blue' }),
      note('gone', { text: 'classified three' }),
      note('moved', { text: 'classified four' }),
    ]
    await apply(envelope('operation-first', first, { intent }), operator)
    await apply(pinning)
    await apply(envelope('operation-delete', [{ kind: 'note.delete', id: 'gone', expectedRevision: 1 }], { intent }))
    await apply(envelope('operation-send', [{ kind: 'note.send', id: 'moved' }]))
    proposal = (await apply(proposing)).proposal?.id ?? ''
    await apply(envelope('operation-plan', [note('planned', { text: 'classified five' })], { mode: 'propose', intent }))
    const written = await host.call('proposal.write', { body: { ...proposing, operationId: 'operation-file' } }, owner)
    file = written.ok && written.data
  }
  // One commit that holds both teams' changes, and a note that is handed over once its text is harmless.
  const handed = {
    kind: 'note.upsert',
    id: 'moved',
    expectedRevision: bare ? null : 1,
    record: { team: 'blue', text: 'plain' },
  }
  const mixed = [
    note('shown', { team: 'blue', text: 'plain' }),
    ...red(note('classified-too', { text: 'classified six' })),
  ]
  await apply(envelope('operation-mixed', mixed, bare ? {} : { intent }), operator)
  await apply(envelope('operation-hand', [handed]), operator)
  for (const workspace of ['default', 'other']) await apply([board('last')], { ...operator, workspace })
  return { host, proposal, file }
}

export type World = Awaited<ReturnType<typeof worldAt>>
