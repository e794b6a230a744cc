import assert from 'node:assert/strict'
import { Side } from '../harness/side.mjs'
import { keepBusy } from '../harness/timing.mjs'
import { open as openWaybill } from '../stores/waybill.mjs'
import { Edits } from '../work/edits.mjs'
import { notes, pickFor } from '../work/notes.mjs'

const writers = 64
const sum = (values) => values.reduce((total, each) => total + each, 0)

async function openHost({ host, hosts, size, url }) {
  const store = await openWaybill({ url })
  const edits = new Edits(store, size.small)
  const update = (writer) => edits.update(pickFor(host * writers + writer, hosts * writers, size.small))
  return {
    measures: { update: () => keepBusy(size.ms, writers, update) },
    remarks: () => ({ applied: edits.applied, revisions: [...edits.revisions] }),
    close: () => store.close(),
  }
}

/** Several host processes, each with its own writers, on one workspace of one PostgreSQL database. */
export async function open(options) {
  if (options.host !== undefined) return openHost(options)

  const { hosts, size, url } = options
  const store = await openWaybill({ url })
  await store.seed(notes(size.small))
  const all = Array.from({ length: hosts }, (_, host) => new Side(`host ${host}`))
  await Promise.all(all.map((side, host) => side.ask('open', { module: 'hosts', options: { ...options, host } })))
  const counts = all.map(() => 0)
  const programs = {}

  async function update({ warmUp }) {
    const samples = await Promise.all(all.map((side) => side.ask('measure', { name: 'update', warmUp })))
    if (!warmUp) for (const [host, { count }] of samples.entries()) counts[host] += count
    const most = (key) => Math.max(...samples.map((sample) => sample[key]))
    return { count: sum(samples.map(({ count }) => count)), seconds: most('seconds'), p99: most('p99') }
  }

  async function check() {
    const ends = await Promise.all(all.map((side) => side.ask('finish')))
    programs.megabytes = Math.max(...ends.map(({ megabytes }) => megabytes))
    const edits = new Edits(store, size.small)
    edits.applied = sum(ends.map(({ applied }) => applied))
    edits.revisions = edits.revisions.map((_, index) => Math.max(...ends.map(({ revisions }) => revisions[index])))
    assert.equal(sum(edits.revisions) - size.small, edits.applied, 'no record had two hosts')
    await edits.check()
  }

  function remarks() {
    const shares = counts.map((count) => count / sum(counts))
    const note = `shares ${shares.map((share) => `${Math.round(share * 100)}%`).join(', ')}`
    return hosts > 1 ? { note, leastShare: Math.min(...shares) } : {}
  }

  return { measures: { update }, check, remarks, close: () => store.close(), programs }
}
