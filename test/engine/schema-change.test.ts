import { describe, expect, test } from 'vitest'
import { defineApp, defineCollection } from 'waybill'
import * as z from 'zod'
import { codesOf, envelope, open } from '../support/operations.ts'
import { stores } from '../support/stores.ts'

const build = (version: string, more = {}) =>
  defineApp({
    name: 'club',
    version,
    collections: [
      defineCollection({ name: 'members', subject: 'member', schema: z.object({ name: z.string() }), ...more }),
    ],
  })
const join = (id: string, record: object) => ({ kind: 'member.create', id, record })

describe.each(stores)('$name', ({ location }) => {
  async function started() {
    const old = await open(build('1.0.0'), { store: await location() })
    const first = await old.must([join('a', { name: 'Ann Lee' }), join('b', { name: 'Bo Ek' })])
    return { old, first, next: (version: string, more: object) => open(build(version, more), { store: old.store }) }
  }

  test.each(['1.0.0', '1.1.0'])(
    'once build %s has added a unique key, a write through the older build is refused',
    async (version) => {
      const { old, next } = await started()
      const newer = await next(version, { unique: ['name'] })
      expect(codesOf(await newer.send(join('c', { name: 'Bo Ek' })))).toEqual(['unique-violation'])
      expect(await old.error('apply', { body: envelope(join('c', { name: 'Bo Ek' })) })).toMatchObject({
        code: 'store-unavailable',
        message: expect.stringContaining('the unique key name'),
      })
      expect(await old.all('members')).toHaveLength(2)
    },
  )

  test('a higher version may take a key away, and an index that comes back is rebuilt', async () => {
    const { next } = await started()
    await (await next('1.1.0', { unique: ['name'] })).must(join('c', { name: 'Cy' }))
    await (await next('1.2.0', {})).must(join('d', { name: 'Cy' }))
    const last = await next('1.3.0', { unique: ['name'] })
    await last.must({ kind: 'member.delete', id: 'a', expectedRevision: 1 })
    expect((await last.data('member.list', { where: { name: 'Cy' } })).items).toHaveLength(2)
    expect(await last.data('validate')).toMatchObject({
      ok: false,
      findings: [{ code: 'unique-violation' }, { code: 'unique-violation' }],
    })
  })

  test('old records read in the new shape, before and after the backfill, and in a recorded answer', async () => {
    const { old, first, next } = await started()
    const newer = await next('2.0.0', {
      schema: z.object({ first: z.string(), last: z.string(), active: z.boolean().default(true) }),
      schemaVersion: 2,
      upgrades: { 2: ({ name }) => ({ first: name.split(' ')[0], last: name.split(' ')[1] }) },
      indexes: ['last', 'active'],
    })
    const read = async () => (await newer.data('member.list', { where: { last: 'Ek', active: true } })).items
    const bo = { id: 'b', revision: 1, first: 'Bo', last: 'Ek', active: true }
    expect(await read()).toEqual([bo])
    expect(
      (await newer.data('operation.show', { id: first.operation.id, person: 'ann' })).answer.results[1].result,
    ).toEqual(bo)
    await newer.must({ kind: 'member.update', id: 'a', expectedRevision: 1, patch: { first: 'Anna' } })
    expect(await read()).toEqual([bo])
    expect((await newer.data('history', { collection: 'members', id: 'a' })).items[0]).toMatchObject({
      before: { first: 'Ann' },
      after: { first: 'Anna' },
    })
    expect((await old.error('member.show', { id: 'b' })).code).toBe('store-unavailable')
  })

  test('an upgrade whose result does not fit stops the write, and changes nothing', async () => {
    const { old, next } = await started()
    const newer = await next('2.0.0', {
      schema: z.object({ first: z.string() }),
      schemaVersion: 2,
      upgrades: { 2: () => ({}) },
    })
    expect(await newer.error('apply', { body: envelope(join('c', { first: 'Cy' })) })).toMatchObject({
      code: 'configuration',
      message: expect.stringContaining('"first" is required'),
    })
    await old.must(join('c', { name: 'Cy' }))
    expect((await old.all('members'))[0]).toMatchObject({ name: 'Ann Lee' })
  })

  test('a renamed field needs an upgrade and no more, and without one no write goes through', async () => {
    const { next } = await started()
    const schema = z.object({ fullName: z.string().nullable().default(null) })
    for (const version of ['1.0.0', '2.0.0']) {
      const { message } = await (await next(version, { schema })).error('apply', { body: envelope(join('c', {})) })
      expect(message).toContain('schemaVersion and add an upgrade')
    }
    const upgraded = await next('1.0.0', {
      schema,
      schemaVersion: 2,
      upgrades: { 2: ({ name }) => ({ fullName: name }) },
    })
    await upgraded.must(join('c', {}))
    expect((await upgraded.all('members')).map(({ fullName }) => fullName)).toEqual(['Ann Lee', 'Bo Ek', null])
  })
})
