import assert from 'node:assert/strict'
import { envelopeOf, idOf, noteOf, updateOf } from './notes.mjs'

/** Makes guarded updates to a store, and knows what the store must hold afterwards. */
export class Edits {
  applied = 0

  constructor(store, records, make = noteOf) {
    this.store = store
    this.make = make
    this.revisions = new Uint32Array(records).fill(1)
  }

  /** The next update of a record, which the caller must see applied. */
  next(index) {
    return updateOf(idOf(index), this.revisions[index]++)
  }

  async apply(commands) {
    const envelope = envelopeOf(commands)
    const answer = await this.store.apply(envelope)
    if (!answer.ok) assert.fail(`An update was refused: ${JSON.stringify(answer).slice(0, 500)}`)
    this.applied++
    return envelope
  }

  /** Fills an empty store with one commit for each record. Gives a thousand or so of the envelopes, evenly spread. */
  async createAll() {
    const { length } = this.revisions
    const kept = []
    let next = 0
    const keepCreating = async () => {
      for (let index = next++; index < length; index = next++) {
        const envelope = await this.apply([{ kind: 'note.create', id: idOf(index), record: this.make(index) }])
        if (index % Math.ceil(length / 1000) === 0) kept.push(envelope)
      }
    }
    await Promise.all(Array.from({ length: 1000 }, keepCreating))
    return kept
  }

  update(index) {
    return this.apply([this.next(index)])
  }

  /** Every record is as its updates left it, and each operation was recorded once. */
  async checkRecords() {
    let index = 0
    for await (const record of await this.store.records()) {
      const revision = this.revisions[index]
      assert.deepEqual(record, { id: idOf(index), revision, ...this.make(index++), edits: revision - 1 })
    }
    assert.equal(index, this.revisions.length, 'the number of records')
  }

  /** The records and the log are right, and the guards that the work is said to include are really there. */
  async check() {
    const { store, revisions } = this
    const last = await this.update(0)
    if (store.operations) {
      assert.ok((await store.apply(last)).ok, 'an operation sent again is answered again')
      assert.equal(await store.operations(), this.applied, 'the number of operations in the log')
    }
    const stale = updateOf(idOf(0), revisions[0] - 1)
    const invalid = updateOf(idOf(0), revisions[0], { priority: 9 })
    for (const command of [stale, invalid]) assert.equal((await store.apply(envelopeOf([command]))).ok, false)
    await this.checkRecords()
  }
}
