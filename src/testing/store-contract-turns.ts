import assert from 'node:assert/strict'
import { setTimeout as pause } from 'node:timers/promises'
import { emptyHead, type Snapshot, type Writes } from '../engine/store.ts'
import {
  appending,
  type Clause,
  change,
  entry,
  logged,
  nothing,
  numbers,
  record,
  save,
  versionAt,
} from './store-contract-rows.ts'

const oneOfEach: Writes = {
  records: [record('a')],
  addEntries: [entry('open', 'a')],
  changes: [change(1, 0)],
  ...appending(logged(1)),
}

function everything(snapshot: Snapshot): Promise<unknown[]> {
  return Promise.all([
    snapshot.head(),
    snapshot.records([record('a')]),
    snapshot.scan({ collection: 'tasks', index: 'status', limit: 9 }),
    snapshot.count({ collection: 'tasks' }),
    snapshot.operations([{ person: 'ada', operationId: 'op-1' }]),
    snapshot.log({ limit: 9 }),
    snapshot.findVersion(versionAt(1)),
    snapshot.changes([{ tx: 1, position: 0 }]),
    snapshot.changesFrom({ tx: 0, position: 0 }, 9, 9),
    snapshot.collections(),
  ])
}

const empty = [emptyHead, [undefined], [], 0, [undefined], [], undefined, [undefined], [], []]
const filled = [
  oneOfEach.head,
  [record('a')],
  [{ key: 'open', row: record('a') }],
  1,
  [logged(1)],
  [logged(1)],
  1,
  [change(1, 0)],
  [change(1, 0)],
  [{ collection: 'tasks', indexes: ['status'] }],
]

export const turnClauses: Record<string, Clause> = {
  async 'a new store reads as empty, and reading creates nothing'(store) {
    assert.deepEqual(await store.read('main', everything), empty)
    assert.deepEqual(await store.workspaces(), [])
    assert.equal((await store.describe()).formatVersion, null)
  },

  async 'a write is seen by a store that was opened before it, and outlives its writer'(store, another) {
    const early = await another()
    await early.read('main', everything)
    await save(store, oneOfEach)
    await store.close()
    assert.deepEqual(await early.read('main', everything), filled)
    assert.ok(Number((await early.describe()).formatVersion) >= 1)
  },

  async 'a turn sees its own writes, and gives what its work gave'(store) {
    const seen = await store.write('main', nothing, async (turn) => {
      await turn.save(oneOfEach)
      return everything(turn)
    })
    assert.deepEqual(seen, filled)
  },

  async 'when work throws, nothing remains and the same error comes out'(store) {
    const error = Object.assign(new Error('mine'), { code: 'ENOSPC' })
    const writing = store.write('main', nothing, async (turn) => {
      await turn.save(oneOfEach)
      await everything(turn)
      throw error
    })
    await assert.rejects(writing, (thrown) => thrown === error)
    await assert.rejects(
      store.read('main', () => Promise.reject(error)),
      (thrown) => thrown === error,
    )
    assert.deepEqual(await store.read('main', everything), empty)
    assert.deepEqual(await store.workspaces(), [])
  },

  async 'a turn that saves nothing makes no workspace'(store) {
    await store.write('main', nothing, everything)
    assert.deepEqual(await store.workspaces(), [])
  },

  async 'what was wanted is found, in its order'(store) {
    await save(store, oneOfEach)
    const operations = [
      { person: 'bo', operationId: 'op-1' },
      { person: 'ada', operationId: 'op-1' },
    ]
    const wanted = { operations, records: [record('a'), record('b'), record('a')] }
    assert.deepEqual(await store.write('main', wanted, async (turn) => turn.found), {
      operations: [undefined, logged(1)],
      records: [record('a'), undefined, record('a')],
    })
  },

  async 'workspaces share nothing'(store) {
    await save(store, oneOfEach, 'one')
    await save(store, oneOfEach, "o'ther")
    const removals = { dropIndexes: [entry('', '')], removeEntries: oneOfEach.addEntries, removeRecords: [record('a')] }
    await save(store, { ...removals, amendLog: [{ tx: 1, detail: '0', answer: null }] }, 'third')
    assert.deepEqual(await store.read('one', everything), filled)
    assert.deepEqual(await store.read("o'ther", everything), filled)
    assert.deepEqual(await store.read('third', everything), empty)
    assert.deepEqual((await store.workspaces()).sort(), ["o'ther", 'one', 'third'])
  },

  async 'a read neither waits for a writer nor sees what it has not committed'(store) {
    await save(store, {})
    await store.write('main', nothing, async (turn) => {
      await turn.save(oneOfEach)
      await everything(turn)
      assert.deepEqual(await store.read('main', everything), empty)
    })
  },

  async 'a snapshot stays as it was while others commit'(store) {
    await save(store, oneOfEach)
    await store.read('main', async (snapshot) => {
      await snapshot.head()
      await save(store, { records: [record('a', { revision: 2 }), record('b')], ...appending(logged(2)) })
      assert.deepEqual(await everything(snapshot), filled)
    })
  },

  async 'many reads at once are all answered'(store) {
    await save(store, oneOfEach)
    const reads = numbers(1, 60).map(() => store.read('main', (snapshot) => pause(1, snapshot).then(everything)))
    for (const seen of await Promise.all(reads)) assert.deepEqual(seen, filled)
  },

  async 'writers take turns, from the very first write, and no update is lost'(store, another) {
    const writers = [store, store, await another(), await another()].map(async (writer) => {
      for (const _ of numbers(1, 10)) {
        await writer.write('main', { ...nothing, records: [record('a')] }, async (turn) => {
          const revision = (turn.found.records[0]?.revision ?? 0) + 1
          const { tx } = await pause(1, await turn.head())
          await turn.save({ records: [record('a', { revision })], ...appending(logged(tx + 1)) })
        })
      }
    })
    await Promise.all(writers)
    await store.read('main', async (snapshot) => {
      assert.equal((await snapshot.records([record('a')]))[0]?.revision, 40)
      assert.deepEqual(
        await snapshot.log({ limit: 99 }),
        numbers(1, 40).map((tx) => logged(tx)),
      )
    })
  },

  async 'a snapshot and a turn are refused once their work has ended'(store) {
    const turn = await store.write('main', nothing, async (given) => given)
    await assert.rejects(async () => turn.save(oneOfEach))
    const snapshot = await store.read('main', async (given) => given)
    await assert.rejects(async () => snapshot.records([record('a')]))
    assert.deepEqual(await store.read('main', everything), empty)
  },

  async 'closing waits for the turn under way, and refuses later ones'(store, another) {
    const writing = store.write('main', nothing, (turn) => pause(20).then(() => turn.save(oneOfEach)))
    await store.close()
    assert.deepEqual(await (await another()).read('main', everything), filled)
    await writing
    await assert.rejects(save(store, {}), { code: 'store-unavailable' })
  },
}
