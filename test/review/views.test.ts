import { afterEach, describe, expect, test, vi } from 'vitest'
import { byAgent, callerOf, create, envelope, update } from '../support/operations.ts'
import { stores } from '../support/stores.ts'
import { openSite } from './site.ts'

afterEach(() => void vi.useRealTimers())

describe('the inbox', () => {
  test('shows who proposes what, field by field, with its events', async () => {
    const { write, propose, signedIn } = await openSite()
    await write([create('a'), create('b')])
    const remind = { kind: 'task.remind', id: 'b', expectedRevision: 1 }
    const id = await propose([update('a', 1, { priority: 0 }), remind], { intent: 'Hurry it up' })
    const reader = await signedIn()
    const { text } = await reader.get(`inbox?id=${id}`)
    for (const part of ['Hurry it up', 'bot for ann', 'priority 20', 'pinned not settrue', 'mail', '&quot;grace&quot;'])
      expect(text).toContain(part)
    expect(text).not.toContain('labels')
    const { link } = await reader.get((await reader.post('accept', { id })).location)
    const commit = await reader.get(link('See the commit, or undo it'))
    expect(commit.text).toContain('cannot be undone')
    expect(commit.link('Undo…')).toBe('')
  })

  test('offers no Accept for a proposal that is stale or expired, or to a token that only reads', async () => {
    const { write, propose, signedIn } = await openSite()
    await write(create('a'))
    const [stale, old] = [await propose(update('a', 1, { priority: 0 })), await propose(create('b'))]
    const reader = await signedIn()
    const offers = async (id: string, to = reader) => (await to.get(`inbox?id=${id}`)).html.includes('action="accept"')
    expect([await offers(stale), await offers(old)]).toEqual([true, true])
    expect(await offers(old, await signedIn({ grant: ['read'] }))).toBe(false)

    await write(update('a', 1, { priority: 1 }))
    expect((await reader.get('inbox')).text).toContain('task.updatestale')
    expect(await reader.post('accept', { id: stale })).toMatchObject({ status: 409 })
    expect(await offers(stale)).toBe(false)
    vi.setSystemTime(Date.now() + 15 * 86_400_000)
    expect((await reader.get('inbox?status=expired')).text).toContain('task.createexpired')
    expect(await offers(old)).toBe(false)
  })

  test('rejects with a reason that the proposer can read', async () => {
    const { propose, signedIn, call } = await openSite()
    const id = await propose(create('a'))
    await (await signedIn()).post('reject', { id, reason: 'Not this week' })
    expect(await call('proposal.show', { id })).toMatchObject({ status: 'rejected', reason: 'Not this week' })
  })

  test('pages a large proposal under a tally of all of it', async () => {
    const { write, propose, signedIn } = await openSite()
    await write(create('last'))
    const many = Array.from({ length: 200 }, (_, at) => create(`t${at}`))
    const id = await propose([...many, { kind: 'task.delete', id: 'last', expectedRevision: 1 }])
    const reader = await signedIn()
    const first = await reader.get(`inbox?id=${id}`)
    expect(first.text).toContain('201 changes200 created1 deleted')
    expect(first.text.match(/tasks\/t\d+/g)).toHaveLength(100)
    expect((await reader.get((await reader.get(first.link('Next'))).link('Next'))).text).toContain('tasks/last')
  })
})

describe.each(stores)('on $name', ({ location }) => {
  test("the timeline filters and pages, and a record's history says who wrote each revision", async () => {
    const { write, signedIn } = await openSite(await location())
    await write(create('a'), { intent: 'By hand' })
    for (let at = 1; at <= 51; at++)
      await write(update('a', at, { offset: at }), { ...byAgent(), intent: `Step ${at}.` })
    await write(create('b'), { ...byAgent('s-2'), intent: 'Elsewhere' })
    const reader = await signedIn()
    expect((await reader.get('timeline')).text).toMatch(/53 commits.*Agents 52 People 1/)
    const ofAgent = await reader.get('timeline?agent=bot&session=&record=')
    expect((await reader.get(ofAgent.link('Older'))).text.match(/Step \d+|By hand/g)).toEqual(['Step 2', 'Step 1'])
    for (const filter of ['session=s-2', 'record=b'])
      expect((await reader.get(`timeline?${filter}`)).text.match(/Step|Elsewhere/g)).toEqual(['Elsewhere'])
    const older = await reader.get((await reader.get('record?list=tasks&id=a')).link('Older'))
    expect(older.text).toMatch(/Step 31\. revision 32 bot for ann.*?offset 3031/)
  })

  test('a wait ends when something lands', async () => {
    const { write, signedIn } = await openSite(await location())
    const reader = await signedIn()
    const waiting = reader.get(`changes?since=${/data-tx="(\d+)"/.exec((await reader.get('inbox')).html)?.[1]}`)
    expect(await Promise.race([waiting, reader.get('timeline').then(() => 'still waiting')])).toBe('still waiting')
    await write(create('a'))
    expect((await waiting).status).toBe(204)
  })
})

describe('undo', () => {
  test('of a session is a dry run first, and happens once however often it is confirmed', async () => {
    const { write, signedIn, call } = await openSite()
    for (const id of ['a', 'b']) await write(create(id), byAgent())
    const reader = await signedIn()
    const { text, fields } = await reader.get((await reader.get('timeline?session=s-1')).link('Undo the session…'))
    expect(text).toContain('2 deleted')
    expect((await call('task.list', {})).items).toHaveLength(2)
    const locations = [(await reader.post('undo', fields)).location, (await reader.post('undo', fields)).location]
    expect(locations).toEqual(['commit?tx=3', 'commit?tx=3'])
    expect((await call('task.list', {})).items).toEqual([])
  })

  test('asks again if the session has gone on since the dry run', async () => {
    const { write, signedIn, call } = await openSite()
    await write(create('a'), byAgent())
    const reader = await signedIn()
    const { fields } = await reader.get('undo?session=s-1')
    await write(create('b'), byAgent())
    expect((await reader.get((await reader.post('undo', fields)).location)).text).toMatch(
      /Nothing was undone.*2 deleted/,
    )
    expect((await call('task.list', {})).items).toHaveLength(2)
  })

  test("says why it would lose another's work, and offers no button", async () => {
    const { write, signedIn } = await openSite()
    await write(create('a'), { operationId: 'the-first' })
    await write(update('a', 1, { priority: 0 }), { by: { person: 'bo' } })
    const { text, html } = await (await signedIn()).get('undo?operation=the-first')
    expect(text).toContain('has been changed since')
    expect(html).not.toContain('action="undo"')
  })

  test.each([
    ['the policy holds it', { person: 'intern' }],
    ['the token may only propose', { person: 'ann', grant: ['read', 'propose'] }],
  ])('becomes a proposal where %s', async (_, holder) => {
    const { write, signedIn } = await openSite()
    await write(create('a'), byAgent('s-1', holder.person))
    const reader = await signedIn(holder)
    const { text, fields } = await reader.get('undo?session=s-1')
    expect(text).toMatch(/Propose this undo.*1 deleted/)
    expect((await reader.post('undo', fields)).location).toMatch(/^inbox\?id=proposal/)
  })
})

test("no view shows a record outside the person's scope", async () => {
  const { call, signedIn } = await openSite()
  const note = { kind: 'note.create', id: 'n', record: { owner: 'bo', text: 'secret' } }
  await call('apply', { body: envelope(note, { by: { person: 'bo' }, intent: 'secret' }) }, callerOf('bo'))
  const [ann, bo] = [await signedIn(), await signedIn({ person: 'bo' })]
  for (const view of ['timeline', 'commit?tx=1', 'record?list=notes&id=n']) {
    expect((await bo.get(view)).text).toContain('secret')
    expect((await ann.get(view)).text).not.toContain('secret')
  }
})

test('markup and invisible characters are text in every view', async () => {
  const { write, propose, signedIn } = await openSite()
  const odd = '"><i>\u202e\u200b'
  const more = { intent: odd, by: { person: 'ann', agent: { name: odd, session: odd } } }
  await write(create(odd, { labels: [odd] }), more)
  const id = await propose(update(odd, 1, { description: odd }), more)
  const reader = await signedIn()
  await reader.post('reject', { id, reason: odd })
  const given = encodeURIComponent(odd)
  for (const view of [
    `inbox?id=${id}`,
    `timeline?session=${given}`,
    'commit?tx=1',
    `record?list=tasks&id=${given}`,
    `undo?session=${given}`,
  ]) {
    const { html, text } = await reader.get(view)
    expect(html).not.toContain('<i>')
    expect(text).toContain('&quot;&gt;&lt;i&gt;U+202E U+200B')
    expect(text).not.toMatch(/[\u202e\u200b]/)
  }
})

test('a mistyped address gets a coded page', async () => {
  const reader = await (await openSite()).signedIn()
  const addresses = [
    'inbox?status=x',
    'inbox?cursor=x',
    'timeline?agent=%00',
    'commit?tx=x',
    'commit?tx=9',
    'record',
    'undo',
  ]
  for (const address of addresses) expect((await reader.get(address)).text).toMatch(/Code (usage|record-missing)/)
})
