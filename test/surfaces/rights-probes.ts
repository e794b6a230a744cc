import { join } from 'node:path'
import { temporaryFolder } from '../support/process.ts'
import { envelope, pinning, proposing, type World } from './rights-world.ts'

export interface Probe {
  input: Record<string, unknown>
  /** What the answer may give away beyond what a store without the hidden records would say. Never their content. */
  tells?: keyof typeof concessions
}

export const concessions = {
  taken: 'that an id or a unique key is taken, or that something refers to a record: the model must hold for all',
  position: 'how far the log and a revision have got',
  receipt: "to the same person's credentials, that their operation landed",
}

const plain = (...inputs: Probe['input'][]): Probe[] => inputs.map((input) => ({ input }))
const telling = (tells: Probe['tells'], ...inputs: Probe['input'][]): Probe[] =>
  inputs.map((input) => ({ input, tells }))

let operations = 0
const framed = (input: object, ...modes: string[]) =>
  modes.map((mode) => ({ ...input, operationId: `probe-${1000 + operations++}`, mode }))
const everyMode = (input: object) => framed(input, 'dryRun', 'propose', 'apply')
/** A command that must be refused, in every mode. */
const tries = (command: object) => everyMode({ commands: [command] })
/** A command that may pass, and so must not be kept. */
const previews = (command: object) => framed({ commands: [command] }, 'dryRun')

const blue = { team: 'blue', text: 'plain' }
const guessed = [1, 2].map((expectedRevision) => ({ id: 'known', expectedRevision }))
const hiddenOperations = [
  'operation-pin',
  'operation-first',
  'operation-delete',
  'operation-propose',
  'operation-plan',
  'operation-mixed',
]

/** For each action, the ways to ask it for what is hidden. An outsider knows the ids `known` and `gone`, and the proposal's. */
export function probesOf({ proposal, file }: World): Record<string, Probe[]> {
  const unpin = [{ kind: 'note.update', id: 'known', expectedRevision: 2, patch: { pinned: false } }]
  // Whoever holds a proposal file has its changes, so this one has lost them.
  const forged = {
    ...(file as object),
    base: { version: '0'.repeat(64), records: [] },
    dryRun: { ...(file as { dryRun: object }).dryRun, results: [], changes: [] },
  }
  return {
    'note.show': plain({ id: 'known' }, { id: 'gone' }),
    'note.list': [
      ...plain(
        { where: { team: 'red' }, count: true },
        { where: { id: { in: ['known'] } }, count: true },
        { where: { slug: 'taken' } },
      ),
      ...plain(
        { search: 'class', count: true },
        { where: { text: { contains: 'class' } }, count: true },
        { where: { parent: 'blue' }, fields: ['text'] },
      ),
      ...plain({ order: 'text', limit: 1, count: true }),
      ...telling('position', { count: true }),
    ],
    'note.texts': plain({}),
    'note.create': [
      ...plain(...tries({ id: 'new', record: { ...blue, parent: 'known' } })),
      ...telling(
        'taken',
        ...previews({ id: 'known', record: blue }),
        ...previews({ id: 'gone', record: blue }),
        ...previews({ id: 'new', record: { ...blue, slug: 'taken' } }),
      ),
    ],
    'note.update': plain(
      ...guessed.flatMap((guess) => tries({ ...guess, patch: { team: 'blue' } })),
      ...tries({ id: 'known', patch: {} }),
      ...previews({ id: 'blue', expectedRevision: 1, patch: { pinned: true } }),
    ),
    'note.upsert': [
      ...plain(...guessed.flatMap((guess) => tries({ ...guess, record: blue }))),
      ...telling('taken', ...previews({ id: 'known', expectedRevision: null, record: blue })),
    ],
    'note.delete': [
      ...plain(...guessed.flatMap(tries)),
      ...telling('taken', ...previews({ id: 'blue', expectedRevision: 1 })),
    ],
    'note.send': plain(...tries({ id: 'known' })),
    'note.peek': telling('position', ...previews({})),
    'board.show': plain({ id: 'shared' }),
    'board.list': plain({ count: true }),
    'board.create': plain(...previews({ id: 'known', record: { open: false } })),
    'board.update': telling('taken', ...previews({ id: 'shared', expectedRevision: 1, patch: { open: false } })),
    'board.upsert': telling('taken', ...previews({ id: 'shared', expectedRevision: 1, record: { open: false } })),
    'board.delete': telling('taken', ...previews({ id: 'shared', expectedRevision: 1 })),
    apply: [
      ...telling(
        'receipt',
        { body: pinning },
        { body: proposing },
        { body: { ...pinning, mode: 'dryRun' } },
        { body: { ...pinning, intent: 'Again.' } },
      ),
      ...plain({ body: unpin, dryRun: true }, { body: unpin }, { body: envelope('probe-as-ann', unpin) }),
    ],
    'operation.show': telling('receipt', ...hiddenOperations.flatMap((id) => [{ id }, { id, person: 'ann' }])),
    undo: plain(
      ...hiddenOperations.slice(0, -1).flatMap((operation) => everyMode({ operation, ofPerson: 'ann' })),
      ...everyMode({ ofSession: 'evening', ofPerson: 'ann' }),
    ).concat(
      telling(
        'receipt',
        ...['operation-mixed', 'operation-hand', 'operation-send'].flatMap((operation) =>
          framed({ operation, ofPerson: 'ann' }, 'dryRun'),
        ),
      ),
    ),
    log: [
      ...plain({ record: 'known' }, { record: 'gone', collection: 'notes' }, { agent: 'bot' }, { session: 'evening' }),
      ...telling('position', {}, { person: 'ann' }, { record: 'moved' }, { record: 'shown' }),
    ],
    diff: telling('position', ...[2, 3, 4, 5, 6, 7, 8, 9].map((tx) => ({ tx }))),
    history: [
      ...plain({ collection: 'notes', id: 'known' }, { collection: 'notes', id: 'gone' }),
      ...telling('position', { collection: 'notes', id: 'moved' }),
    ],
    watch: telling('position', { since: 0 }),
    'proposal.list': plain({}, { status: 'pending' }),
    'proposal.show': plain({ id: proposal }),
    'proposal.accept': plain({ id: proposal }),
    'proposal.reject': plain({ id: proposal }),
    'proposal.write': [
      ...plain({ body: { ...proposing, operationId: 'probe-file' } }),
      ...telling('receipt', { body: proposing }),
    ],
    'proposal.load': plain({ body: forged }),
    import: plain({ collection: 'notes', dryRun: true }),
    export: plain({ collection: 'notes' }),
    validate: plain({}),
    erase: plain({ collection: 'notes', id: 'gone' }),
    'token.create': plain({ person: 'ann', claims: { team: 'red' } }),
    'token.list': plain({}),
    'token.revoke': plain({ id: 'token:unknown' }),
    'effect.list': plain({}),
    'effect.retry': plain({ id: 'event:unknown' }),
    'effect.work': plain({}),
    'store.prune': plain({}),
    'store.show': plain({}),
    'store.copy': plain({ destination: join(temporaryFolder(), 'copy.db') }),
  }
}
