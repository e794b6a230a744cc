import { describe, expect, test } from 'vitest'
import tasks from '../../examples/tasks/app.ts'
import { callerOf, create, open } from '../support/operations.ts'
import { stores } from '../support/stores.ts'

async function take(stream, count: number) {
  const taken = []
  for await (const entry of stream) if (taken.push(entry) === count) break
  return taken
}

describe.each(stores)('$name', ({ location }) => {
  test('the feed has no gap or repeat while two hosts write, and resumes from any tx', async () => {
    const one = await open(tasks, { store: await location() })
    const other = await open(tasks, { store: one.store })
    const following = take((await one.host.call('watch')).stream, 240)
    const write = async ({ must }, name: string) => {
      for (let round = 0; round < 12; round++)
        await Promise.all(Array.from({ length: 10 }, (_, n) => must(create(`${name}${round}-${n}`))))
    }
    await Promise.all([write(one, 'a'), write(other, 'b')])
    const entries = await following
    expect(entries.map(({ tx }) => tx)).toEqual(Array.from({ length: 240 }, (_, n) => n + 1))
    expect(await take((await other.host.call('watch', { since: 117 })).stream, 123)).toEqual(entries.slice(117))
  })
})

test('it tells of proposals too, and ends when its token is revoked', async () => {
  const { host, must, data } = await open(tasks)
  const { id } = await data('token.create', { person: 'ann' })
  const { stream } = await host.call('watch', {}, callerOf('ann', { token: id }))
  await data('proposal.accept', (await must(create('a'), { mode: 'propose' })).proposal)
  await data('proposal.reject', (await must(create('b'), { mode: 'propose' })).proposal)
  const types = []
  const reading = (async () => {
    for await (const { type } of stream) if (types.push(type) === 4) await data('token.revoke', { id })
  })()
  await expect(reading).rejects.toMatchObject({ code: 'unauthenticated' })
  expect(types).toEqual(['propose', 'accept', 'propose', 'reject'])
})
