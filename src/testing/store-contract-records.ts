import assert from 'node:assert/strict'
import type { Scan, Store } from '../engine/store.ts'
import { type Clause, entry, nothing, numbers, record, save, versionAt } from './store-contract-rows.ts'

/** In the order of their UTF-8 bytes, which is neither a locale's nor that of UTF-16. */
const ordered = ['\x01', '\x01\x01', '\x02', ' ', '10', '9', 'B', 'a', 'a\x01b', 'a b', 'ab', 'é', '\uffff', '😀']
const compare = (a: string, b: string): number => Buffer.compare(Buffer.from(a), Buffer.from(b))

async function scanned(store: Store, scan: Partial<Scan>): Promise<string[]> {
  const found = await store.read('main', (snapshot) => snapshot.scan({ collection: 'tasks', limit: 99, ...scan }))
  return found.map(({ key, row }) => `${key}/${row.id}`)
}

/** Tries each mix of bounds, cursor and direction against the entries, which are given in order. */
function checkScans(store: Store, index: string | undefined, entries: { key: string; id: string }[]): Promise<void> {
  const cursors = [
    undefined,
    entries[0],
    entries.find(({ key }) => key === 'B'),
    entries.find(({ key }) => key === 'ab'),
    entries.at(-1),
  ]
  const ranges = [undefined, 'B', 'a\0'].flatMap((from) =>
    [undefined, 'ab', '😀'].map((below) => ({ collection: 'tasks', index, from, below })),
  )
  return store.read('main', async (snapshot) => {
    for (const range of ranges) {
      const within = entries.filter(
        ({ key }) =>
          compare(key, range.from ?? '') >= 0 && (range.below === undefined || compare(key, range.below) < 0),
      )
      assert.equal(await snapshot.count(range), within.length)
      for (const scan of cursors.flatMap((after) => [false, true].map((descending) => ({ after, descending })))) {
        const { after, descending } = scan
        const expected = (descending ? within.toReversed() : within).filter(
          ({ key, id }) => !after || (compare(key, after.key) || compare(id, after.id)) === (descending ? -1 : 1),
        )
        const found = await snapshot.scan({ ...range, ...scan, limit: 7 })
        assert.deepEqual(
          found,
          expected.slice(0, 7).map(({ key, id }) => ({ key, row: record(id) })),
        )
      }
    }
  })
}

export const recordClauses: Record<string, Clause> = {
  async 'text comes back exactly as it was saved'(store) {
    const ids = [
      "o'clock",
      '\\',
      "\\'; DROP TABLE records; --",
      '$1',
      '?',
      '%_',
      '__proto__',
      '007',
      '7',
      'a\0b',
      'a',
      'NULL',
      '😀',
    ]
    const rows = ids.map((id) => record(id, { data: `{"z": ${JSON.stringify(id)},"a":1.0,"z":"\\ud800"}` }))
    rows.push(record('large', { revision: 2 ** 40, tx: 2 ** 35, data: JSON.stringify("é'\\".repeat(300_000)) }))
    await save(store, { records: rows })
    assert.deepEqual(await store.read('main', (snapshot) => snapshot.records(rows)), rows)
  },

  async 'a record is replaced, kept as deleted, or removed with no trace'(store) {
    await save(store, { records: [record('a'), record('b'), record('c'), record('c', { collection: '$tokens' })] })
    const rows = [
      record('a', { revision: 2, schemaVersion: 3, tx: 4, position: 5, data: '{}' }),
      record('b', { data: null }),
    ]
    await save(store, { records: rows, removeRecords: [record('c'), record('never')] })
    await store.read('main', async (snapshot) => {
      assert.deepEqual(await snapshot.records(['a', 'b', 'c'].map((id) => record(id))), [...rows, undefined])
      assert.equal(await snapshot.count({ collection: 'tasks' }), 1)
      assert.deepEqual(
        (await snapshot.collections()).map(({ collection }) => collection),
        ['$tokens', 'tasks'],
      )
    })
    assert.deepEqual(await scanned(store, {}), ['a/a'])
    assert.deepEqual(await scanned(store, { deleted: true }), ['a/a', 'b/b'])
  },

  async 'records are scanned and counted in the byte order of their ids'(store) {
    await save(store, { records: ordered.toReversed().map((id) => record(id)) })
    await checkScans(
      store,
      undefined,
      ordered.map((id) => ({ key: id, id })),
    )
  },

  async 'an index is scanned and counted in the byte order of key, then id'(store) {
    const entries = ['', ...ordered].flatMap((key) => [entry(key, 'Z'), entry(key, 'y')])
    await save(store, {
      records: [record('y'), record('Z')],
      addEntries: [entry('a', 'y', 'other'), ...entries.toReversed()],
    })
    await checkScans(store, 'status', entries)
  },

  async 'the longest key and id fit'(store) {
    const noise = numbers(1, 40)
      .map((seed) => Buffer.from(versionAt(seed), 'hex').toString('base64'))
      .join('')
    const [key, id] = [noise.slice(0, 1200), noise.slice(-1024)]
    await save(store, { records: [record(id)], addEntries: [entry(key, id)] })
    assert.deepEqual(await scanned(store, { index: 'status' }), [`${key}/${id}`])
  },

  async 'the members of a save apply in their order, and needless ones are passed over'(store) {
    const records = [record('a'), record('b')]
    await save(store, {
      records,
      addEntries: [entry('1', 'a'), entry('2', 'a'), entry('3', 'b'), entry('x', 'a', 'old')],
    })
    await save(store, {
      dropIndexes: [{ collection: 'tasks', index: 'old' }],
      removeEntries: [entry('1', 'a'), entry('2', 'a'), entry('3', 'a')],
      addEntries: [entry('2', 'a'), entry('3', 'b'), entry('y', 'b', 'old')],
      removeRecords: records,
      records,
    })
    assert.deepEqual(await scanned(store, { index: 'status' }), ['2/a', '3/b'])
    assert.deepEqual(await scanned(store, { index: 'old' }), ['y/b'])
    assert.deepEqual(await store.read('main', (snapshot) => snapshot.collections()), [
      { collection: 'tasks', indexes: ['old', 'status'] },
    ])
  },

  async 'one turn saves and finds many thousands of rows'(store) {
    const rows = numbers(1, 6000).map((id) => record(String(id), { data: JSON.stringify('x'.repeat(1000)) }))
    await store.write('main', nothing, async (turn) => {
      await turn.save({ records: rows.slice(0, 5000) })
      await turn.save({ records: rows.slice(4000) })
    })
    assert.deepEqual(await store.read('main', (snapshot) => snapshot.records(rows)), rows)
  },
}
