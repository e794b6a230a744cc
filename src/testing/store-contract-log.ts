import assert from 'node:assert/strict'
import type { LogFilter } from '../engine/store.ts'
import {
  appending,
  type Clause,
  change,
  logged,
  nothing,
  numbers,
  record,
  save,
  versionAt,
} from './store-contract-rows.ts'

export const logClauses: Record<string, Clause> = {
  async 'the head moves with the log, and keeps its layout'(store) {
    const steps = [
      { head: { tx: 0, version: '0'.repeat(64), layout: 'first' } },
      { log: [logged(1)], head: { tx: 1, version: versionAt(1), layout: 'first' } },
      { head: { tx: 1, version: versionAt(1), layout: 'second' } },
      { log: [logged(2)], head: { tx: 2, version: versionAt(2), layout: 'third' } },
      appending(logged(3)),
      appending(logged(4, { version: versionAt(3), isCommit: false })),
    ]
    for (const writes of steps) {
      await save(store, writes)
      assert.deepEqual(await store.read('main', (snapshot) => snapshot.head()), writes.head)
    }
    await store.write('main', nothing, async (turn) => {
      await turn.save(appending(logged(5)))
      await turn.save(appending(logged(6)))
    })
    assert.equal((await store.read('main', (snapshot) => snapshot.head())).tx, 6)
  },

  async 'a tx or an operation that is there already fails the whole turn, even if the error is caught'(store) {
    await save(store, appending(logged(1)))
    for (const repeat of [logged(1, { operationId: 'other' }), logged(2, { operationId: 'op-1' })]) {
      const writing = store.write('main', nothing, (turn) =>
        turn
          .save({ records: [record('a')], ...appending(repeat) })
          .then(() => turn.log({ limit: 1 }))
          .catch(() => {}),
      )
      await assert.rejects(writing, (error: Error) => error.name !== 'OutcomeUnknown')
    }
    assert.equal(await store.read('main', (snapshot) => snapshot.count({ collection: 'tasks' })), 0)
    const others = [
      logged(2, { person: 'bo', operationId: 'op-1' }),
      logged(3, { operationId: null }),
      logged(4, { operationId: null }),
    ]
    await save(store, appending(...others))
    assert.deepEqual(await store.read('main', (snapshot) => snapshot.log({ after: 1, limit: 9 })), others)
  },

  async 'the log is filtered by tx, person, agent, session and kind, in both directions'(store) {
    const log = appending(
      logged(1),
      logged(2, { agent: 'bot', session: 's1' }),
      logged(3, { agent: 'bot', session: 's2', isCommit: false }),
      logged(4, { person: 'bo', agent: 'other', session: 's1' }),
      logged(5, { person: 'bo' }),
    )
    await save(store, log, 'before')
    await save(store, log)
    await save(store, log, 'next')
    const cases: [Partial<LogFilter>, number[]][] = [
      [{}, [1, 2, 3, 4, 5]],
      [{ after: 1, before: 5 }, [2, 3, 4]],
      [{ before: 0 }, []],
      [{ after: Number.MAX_SAFE_INTEGER }, []],
      [{ after: 3, before: Number.MAX_SAFE_INTEGER }, [4, 5]],
      [{ person: 'bo' }, [4, 5]],
      [{ agent: 'bot' }, [2, 3]],
      [{ agent: 'bot', after: 2 }, [3]],
      [{ session: 's1' }, [2, 4]],
      [{ person: 'ada', agent: 'bot', session: 's1' }, [2]],
      [{ commitsOnly: true }, [1, 2, 4, 5]],
    ]
    await store.read('main', async (snapshot) => {
      for (const [filter, txs] of cases) {
        const expected = txs.map((tx) => log.log[tx - 1])
        assert.deepEqual(await snapshot.log({ ...filter, limit: 9 }), expected)
        assert.deepEqual(
          await snapshot.log({ ...filter, descending: true, limit: 2 }),
          expected.toReversed().slice(0, 2),
        )
      }
    })
  },

  async 'a version is found at the commit that made it, however long ago'(store) {
    const entryAt = (tx: number): ReturnType<typeof logged> =>
      tx % 10 === 0 ? logged(tx, { version: versionAt(tx - 1), isCommit: false }) : logged(tx)
    for (const [from, to] of [
      [1, 255],
      [256, 256],
      [257, 17_003],
    ] as const) {
      await save(store, appending(...numbers(from, to).map(entryAt)))
    }
    await store.read('main', async (snapshot) => {
      for (const tx of [1, 9, 255, 256, 257, 16_383, 16_384, 16_895, 16_896, 16_999, 17_003]) {
        assert.equal(await snapshot.findVersion(versionAt(tx)), tx)
      }
      assert.equal(await snapshot.findVersion(versionAt(10)), undefined)
      assert.equal(await snapshot.findVersion(`${versionAt(1).slice(0, -1)}x`), undefined)
    })
  },

  async 'an entry is amended in place, and its operation stays taken'(store) {
    await save(store, appending(logged(1), logged(2)))
    const amendment = { tx: 1, detail: '{"erased":true}', answer: null }
    await save(store, { amendLog: [amendment], scrub: true })
    const keys = ['op-1', 'op-2'].map((operationId) => ({ person: 'ada', operationId }))
    assert.deepEqual(await store.read('main', (snapshot) => snapshot.operations(keys)), [
      logged(1, amendment),
      logged(2),
    ])
  },

  async 'changes are found by key and in order, and replaced by key'(store) {
    const last = change(2, 1, { previous: { tx: 1, position: 10 }, data: null })
    const changes = [change(1, 0), change(1, 2), change(1, 10), change(2, 0), last]
    await save(store, { changes: changes.toReversed(), ...appending(logged(1), logged(2)) })
    const erased = change(1, 2, { id: 'other', revision: 2, data: null, previous: { tx: 1, position: 0 } })
    await save(store, { changes: [erased] })
    await store.read('main', async (snapshot) => {
      assert.deepEqual(await snapshot.changes([last, { tx: 1, position: 1 }, erased]), [last, undefined, erased])
      assert.deepEqual(await snapshot.changesFrom({ tx: 1, position: 1 }, 1, 9), [erased, changes[2]])
      assert.deepEqual(await snapshot.changesFrom({ tx: 1, position: 10 }, 2, 2), changes.slice(2, 4))
      assert.deepEqual(await snapshot.changesFrom({ tx: 0, position: 0 }, 9, 2), [changes[0], erased])
    })
  },
}
