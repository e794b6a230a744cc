import { describe, expect, onTestFinished, test } from 'vitest'
import { copyStore, openSqliteStore, openStore } from 'waybill/store'
import {
  appending,
  change,
  entry,
  logged,
  nothing,
  numbers,
  record,
  save,
  versionAt,
} from '../../src/testing/store-contract-rows.ts'
import { stores } from '../support/stores.ts'

async function open(location) {
  const store = await openStore(await location)
  onTestFinished(() => store.close())
  return store
}

const all = numbers(1, 700)
const ids = all.map((n) => String(n).padStart(3, '0'))
const contents = {
  records: [
    ...ids.map((id) => record(id)),
    record('gone', { data: null }),
    record('t', { collection: '$tokens', tx: 0 }),
  ],
  addEntries: ids.flatMap((id) => [entry('open', id), entry(id, id, 'title')]),
  changes: all.flatMap((tx) => [0, 1, 2].map((position) => change(tx, position))),
  log: all.map((tx) => logged(tx)),
  head: { tx: 700, version: versionAt(700), layout: '{"tasks":2}' },
}

async function filled(location = stores[0].location()) {
  const store = await open(location)
  await save(store, contents, 'first')
  await save(store, appending(logged(1)), 'second')
  return store
}

describe.each(stores)('to $name', ({ location }) => {
  test('everything arrives, and can go back', async () => {
    const [to, back] = [await open(location()), await open(stores[0].location())]
    expect(await copyStore(await filled(), to)).toEqual([
      { workspace: 'first', status: 'copied', records: 702, entries: 1400, changes: 2100, log: 700 },
      { workspace: 'second', status: 'copied', records: 0, entries: 0, changes: 0, log: 1 },
    ])
    await copyStore(to, back)
    await back.read('first', async (snapshot) => {
      expect(await snapshot.head()).toEqual(contents.head)
      expect(await snapshot.records(contents.records)).toEqual(contents.records)
      expect(await snapshot.count({ collection: 'tasks', index: 'status', from: 'open' })).toBe(700)
      expect(await snapshot.changes(contents.changes)).toEqual(contents.changes)
      expect(await snapshot.operations(contents.log)).toEqual(contents.log)
      expect(await snapshot.findVersion(versionAt(3))).toBe(3)
    })
  })

  test('a failure leaves whole workspaces only, and a second run finishes', async () => {
    const [from, to] = [await filled(), await open(location())]
    const failing = copyStore(from, to, ({ workspace }) => {
      if (workspace === 'second') throw new Error('stopped')
    })
    await expect(failing).rejects.toThrow('stopped')
    expect(await to.workspaces()).toEqual(['first'])
    expect(await copyStore(from, to)).toMatchObject([{ status: 'present' }, { status: 'copied' }])
  })

  test('a destination that differs is refused before anything is copied, even with an equal head', async () => {
    const [from, to] = [await filled(), await open(location())]
    await save(to, { records: [record('mine')], ...appending(logged(1)) }, 'second')
    await expect(copyStore(from, to)).rejects.toThrow('already has a workspace "second"')
    expect(await to.workspaces()).toEqual(['second'])
  })

  test('a missing source, and a copy to itself, are refused', async () => {
    const place = location()
    await expect(copyStore(await open(place), await open(location()))).rejects.toThrow('There is no store')
    await expect(copyStore(await filled(place), await open(place))).rejects.toThrow('to itself')
  })
})

test('the source takes no write while it is copied', async () => {
  const file = await stores[0].location()
  const [from, to] = [await filled(Promise.resolve(file)), await open(stores[0].location())]
  const rival = await open(openSqliteStore(file, { lockTimeoutMs: 20 }))
  const refusals = []
  const watched = {
    describe: () => to.describe(),
    workspaces: () => to.workspaces(),
    async write(workspace, wanted, work) {
      refusals.push(await rival.write(workspace, nothing, async () => 'written').catch((error) => error.code))
      return to.write(workspace, wanted, work)
    },
  }
  await copyStore(from, watched as never)
  expect(refusals).toEqual(['store-busy', 'store-busy'])
})
