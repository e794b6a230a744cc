import { existsSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { digestOf } from 'waybill'
import tasks from '../../examples/tasks/app.ts'
import { byAgent, callerOf, codesOf, create, envelope, open, remove, update } from '../support/operations.ts'
import { stores } from '../support/stores.ts'

describe.each(stores)('$name', ({ location }) => {
  const fresh = async () => open(tasks, { store: await location() })

  test('an operation sent twice is applied once, and answered alike, generated id and all', async () => {
    const { host, all } = await fresh()
    const body = envelope({ kind: 'task.create', record: { title: 'x' } })
    const [first, second] = [await host.call('apply', { body }), await host.call('apply', { body })]
    expect(second.data).toEqual({ ...first.data, operation: { ...first.data.operation, repeated: true } })
    expect([first.tx, second.tx, (await all('tasks')).length]).toEqual([1, undefined, 1])
  })

  test('an update sent twice is a replay, and no conflict with itself', async () => {
    const { host, must } = await fresh()
    await must(create('a'))
    const sent = envelope(update('a', 1, { title: 'x' }))
    await host.apply(sent)
    expect(await host.apply(sent)).toMatchObject({
      ok: true,
      operation: { repeated: true },
      results: [{ result: { revision: 2 } }],
    })
  })

  test('an id that comes back in another envelope is operation-reused, which says what differs', async () => {
    const { host } = await fresh()
    const sent = envelope(create('a'), { intent: 'Add a', 'acme:trace': 1, ...byAgent() })
    const { target } = await host.apply(sent)
    const reuse = async (more: object) => (await host.apply({ ...sent, ...more })).refusals
    expect(await reuse({ intent: 'Add task a' })).toMatchObject([
      {
        code: 'operation-reused',
        message: expect.stringContaining('first try landed'),
        data: { applied: true, version: target.version, sameCommands: true, differs: ['/intent'] },
      },
    ])
    expect(await reuse({ commands: [create('b')] })).toMatchObject([
      { data: { sameCommands: false, differs: ['/commands'] } },
    ])
    expect(await reuse({ ...byAgent('s-2'), mode: 'dryRun' })).toMatchObject([
      { data: { sameCommands: true, differs: ['/by/agent/session', '/mode'] } },
    ])
  })

  test('operations are kept apart by person and by workspace', async () => {
    const { host } = await fresh()
    const sent = envelope({ kind: 'task.create', record: { title: 'x' } })
    const answers = [
      await host.apply(sent),
      await host.apply({ ...sent, by: { person: 'bo' } }),
      await host.apply(sent, callerOf('ann', { workspace: 'other' })),
    ]
    expect(new Set(answers.map(({ affected }) => affected[0])).size).toBe(3)
  })

  test('a refusal and a dry run leave the id free', async () => {
    const { host } = await fresh()
    const sent = envelope(create('a'))
    expect(codesOf(await host.apply({ ...sent, commands: [create('a', { priority: 9 })] }))).toEqual(['schema-invalid'])
    expect(await host.apply({ ...sent, mode: 'dryRun' })).toMatchObject({ ok: true })
    expect(await host.apply(sent)).toSatisfy(({ ok, operation }) => ok && !operation.repeated)
  })

  test('a duplicate in flight is operation-in-progress, and replays at the same time are not', async () => {
    const { host } = await fresh()
    const sent = envelope(create('a'))
    expect((await Promise.all([host.apply(sent), host.apply(sent)])).map(codesOf)).toEqual([
      [],
      ['operation-in-progress'],
    ])
    expect((await Promise.all([host.apply(sent), host.apply(sent)])).map(codesOf)).toEqual([[], []])
  })

  test('of many writers at one revision, on two hosts, one wins', async () => {
    const one = await fresh()
    const other = await open(tasks, { store: one.store })
    await one.must(create('a'))
    const answers = await Promise.all(
      Array.from({ length: 20 }, (_, n) => [one, other][n % 2].send(update('a', 1, { offset: n }))),
    )
    expect(answers.flatMap(codesOf)).toEqual(Array(19).fill('revision-conflict'))
    expect(await one.all('tasks')).toEqual([answers.find(({ ok }) => ok).results[0].result])
  })

  test('each operation of a group has its own tx, and a version that is the hash of its commit', async () => {
    const { must, data } = await fresh()
    await Promise.all([
      must(create('a'), { by: { person: 'ann', agent: { name: 'bot', version: '2', session: 's' } } }),
      must([create('b'), create('c')]),
      must(remove('b', 1)),
    ])
    const commits = (await data('log')).items.reverse()
    expect(commits.map(({ tx }) => tx)).toEqual([1, 2, 3])
    for (const [at, { parent, tx, time, person, agent, changes, version }] of commits.entries()) {
      const agents = agent && [{ name: agent.name, version: agent.version }]
      expect(version).toBe(
        digestOf({
          parent,
          tx,
          time,
          author: person,
          agents,
          changes: changes.map(({ list, id, revision }) => [list, id, revision]),
        }),
      )
      expect(parent).toBe(commits[at - 1]?.version ?? '0'.repeat(64))
    }
  })

  test('a base is compared: unknown, moved, and moved when it was wanted exactly', async () => {
    const { must, send } = await fresh()
    const { version } = (await must(create('a'))).target
    const on = (version: string, exact?: boolean) => ({ target: { ref: 'main', version, exact } })
    const newest = (await must(create('b'), on(version, true))).target
    expect(newest).toMatchObject({ base: version, moved: false, compared: true })
    expect((await send(create('c'), on(version, true))).refusals).toMatchObject([
      { code: 'base-moved', data: { version: newest.version } },
    ])
    expect(codesOf(await send(create('c'), on('f'.repeat(64))))).toEqual(['target-unknown'])
    expect((await must(create('c'), on(version))).target.moved).toBe(true)
  })

  test('revisions go on across a delete, so a stale writer cannot hit the new record', async () => {
    const { must, send } = await fresh()
    for (const command of [create('a'), remove('a', 1)]) await must(command)
    expect((await must(create('a'))).results[0].result.revision).toBe(3)
    expect(codesOf(await send(update('a', 1, { title: 'x' })))).toEqual(['revision-conflict'])
  })

  test('the log says who, why and through what, and is filtered by record, agent and session', async () => {
    const { must, data } = await fresh()
    const { operation } = await must(create('a'), {
      intent: 'Why',
      by: { person: 'ann', app: 'web', agent: { name: 'bot', session: 's-1' } },
    })
    await must(create('b'), byAgent('s-2'))
    await must(update('a', 1, { title: 'x' }))
    const txs = async (filter: object) => (await data('log', filter)).items.map(({ tx }) => tx)
    expect([
      await txs({ record: 'a' }),
      await txs({ agent: 'bot' }),
      await txs({ session: 's-2' }),
      await txs({ record: 'a', agent: 'bot' }),
    ]).toEqual([[3, 1], [2, 1], [2], [1]])
    const { next } = await data('log', { record: 'a', limit: 1 })
    expect((await data('log', { record: 'a', cursor: next })).items).toMatchObject([
      { intent: 'Why', app: 'web', person: 'ann', operation: { id: operation.id, digest: operation.digest } },
    ])
    expect((await data('history', { collection: 'tasks', id: 'a' })).items).toMatchObject([
      { before: { title: 'a' }, after: { title: 'x' } },
      { before: null },
    ])
  })

  test('text that databases dislike comes back as it went in', async () => {
    const { must, data } = await fresh()
    const title = 'a\0b\\u0000 😀 \'"; --'
    await must(create("é/'😀", { title, assignee: title.repeat(400) }))
    expect((await data('task.list', { where: { assignee: title.repeat(400) } })).items).toMatchObject([
      { id: "é/'😀", title },
    ])
    expect((await data('task.list', { where: { id: title } })).items).toEqual([])
  })
})

test('the credential decides who is writing, whatever the envelope says', async () => {
  const { host, data } = await open(tasks)
  const agent = callerOf('ann', { agent: { name: 'bot' }, client: 'bot' })
  expect(codesOf(await host.apply(envelope(create('a'), { by: { person: 'bo' } }), agent))).toEqual(['person-mismatch'])
  expect(codesOf(await host.apply(create('a'), agent))).toEqual(['envelope-required'])
  await host.apply(envelope(create('a')), agent)
  await host.apply(envelope(create('b'), { by: { person: 'ann', agent: { name: 'another' } } }), agent)
  await host.apply(envelope(create('c'), { by: { person: 'bo' } }), callerOf('ann', { actsFor: ['bo'] }))
  expect((await data('log')).items.map(({ person, agent, client }) => [person, agent?.name, client])).toEqual([
    ['bo', undefined, undefined],
    ['ann', 'bot', 'bot'],
    ['ann', 'bot', 'bot'],
  ])
})

test('a bare batch is logged, and is no operation', async () => {
  const { host, data } = await open(tasks)
  expect(await host.apply([create('a')], callerOf('ann'))).toSatisfy((answer) => answer.ok && !answer.operation)
  expect((await data('log')).items).toEqual([expect.not.objectContaining({ operation: expect.anything() })])
})

test('reads and dry runs of a new store create no file', async () => {
  const opened = await open(tasks)
  await opened.must(create('a'), { mode: 'dryRun' })
  await opened.import('tasks', '{"title":"x"}', { dryRun: true })
  for (const action of ['task.list', 'log', 'validate', 'proposal.list', 'task.ready', 'store.show', 'effect.work'])
    await opened.data(action)
  expect(existsSync(opened.store)).toBe(false)
})
