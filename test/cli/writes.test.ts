import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import house from '../../examples/house/app.ts'
import shop from '../../examples/shop/app.ts'
import tasks from '../../examples/tasks/app.ts'
import { bundle, run } from '../support/process.ts'
import awkward from './awkward.ts'
import { envelope, userOfApp } from './shell.ts'

const create = (id: string) => ({ kind: 'task.create', id, record: { title: id } })

async function withTasks(...ids: string[]) {
  const user = userOfApp(tasks)
  expect((await user.json('apply -', { stdin: JSON.stringify(ids.map(create)) })).ok).toBe(true)
  return user
}

describe('fields', () => {
  test('a field is a flag in kebab-case or as it is spelt, given again for each element', async () => {
    const { data } = await withTasks('a', 'b')
    await data('task create --id c --title 3 --depends-on a --dependsOn b --labels ["x","y"] --labels [1] --no-pinned')
    expect(await data('task show c')).toMatchObject({
      title: '3',
      dependsOn: ['a', 'b'],
      labels: ['x', 'y', '[1]'],
      pinned: false,
    })
  })

  test('--set and --clear change fields, and a field given twice is a mistake', async () => {
    const { data, json } = await withTasks('a')
    await data('task update a@1 --set priority=0 --set labels=x --set labels=y --set assignee=a=b --offset 2')
    await data('task update a@2 --clear offset')
    const { offset, ...record } = await data('task show a')
    expect([offset, record]).toMatchObject([undefined, { priority: 0, labels: ['x', 'y'], assignee: 'a=b' }])
    for (const flags of ['--title x --set title=y', '--offset 1 --clear offset', '--set title', '--intent nothing']) {
      expect(await json(`task update a@3 ${flags}`), flags).toMatchObject({ exit: 2, data: { code: 'usage' } })
    }
  })

  test('a field that a built-in flag shadows is reached by --set, and the flag keeps its meaning', async () => {
    const { data } = userOfApp(awkward)
    await data(
      'note create --id n --intent why --set intent=field --set json=true --set store=3 --set dueDate=b --due-date a',
    )
    expect(await data('note show n')).toEqual({
      id: 'n',
      revision: 1,
      intent: 'field',
      json: true,
      store: 3,
      due_date: 'a',
      dueDate: 'b',
    })
    expect((await data('log')).items[0].intent).toBe('why')
    expect(await data('note echo --person ada --set person=7')).toBe(7)
  })

  test('nested, recursive and inherited names are ordinary fields', async () => {
    const { data } = userOfApp(awkward)
    await data(
      'note create --id n --constructor c --set size.width=2 --set size.height=3 --part {"name":"p","parts":[{"name":"q"}]}',
    )
    await data('note update n@1 --clear size.height')
    expect(await data('note show n')).toEqual({
      id: 'n',
      revision: 2,
      constructor: 'c',
      size: { width: 2 },
      part: { name: 'p', parts: [{ name: 'q' }] },
    })
    expect((await data('note update n@2 --set __proto__.x=1')).code).toBe('member-unknown')
  })

  test('an element that is itself an array stays one element', async () => {
    const { data } = userOfApp(house)
    await data('create --id w --category wall --name W --profile [0,0] --profile [9,0]')
    await data('create --id v --category wall --name V --profile [[0,0],[9,0]]')
    expect((await data('element show w v')).items).toMatchObject(
      [0, 1].map(() => ({
        profile: [
          [0, 0],
          [9, 0],
        ],
      })),
    )
  })
})

describe('preconditions', () => {
  test('several ID@REVISION are one batch, all or nothing', async () => {
    const { data } = await withTasks('a', 'x:b@c')
    expect((await data('task finish a@1 x:b@c@7')).code).toBe('revision-conflict')
    expect((await data('task show a')).status).toBe('open')
    expect((await data('task finish -', { stdin: 'a@1\r\n\r\nx:b@c@1\r\n' })).affected).toEqual(['a', 'x:b@c'])
  })

  test('an id that ends like a revision is taken whole where the precondition is settled otherwise', async () => {
    const { data } = await withTasks('a', 'a@1')
    for (const line of [
      'update a@1 --expected-revision 1 --title x',
      'update a@1@2 --title y',
      'claim a@1',
      'delete a@1 --unguarded',
    ]) {
      expect((await data(`task ${line}`)).affected, line).toEqual(['a@1'])
    }
  })

  test('an upsert expects no record with null', async () => {
    const { data } = userOfApp(tasks)
    expect((await data('task upsert a --expected-revision null --title A')).ok).toBe(true)
    expect((await data('task upsert a@null --title B')).code).toBe('revision-conflict')
  })

  test('a state is given as JSON, beside members by position', async () => {
    const { data } = userOfApp(awkward)
    await data('note create --id n')
    expect((await data('note resize n 4 --expected-size null')).ok).toBe(true)
    expect((await data('note resize n 5 --expected-size {"width":3}')).code).toBe('state-conflict')
    expect((await data('note resize n -5 --expected-size {"width":4}')).results[0].result.size).toEqual({ width: -5 })
  })

  test("a table's row is guarded by its hash", async () => {
    const { data, folder } = userOfApp(shop)
    const env = { SHOP_STORE: join(folder, 'shop.db') }
    await run(await bundle('examples/shop/seed.ts'), [env.SHOP_STORE])
    const { hash } = await data('customer show 1', { env })
    expect((await data(`customer update 1@${hash} --email a@example.com`, { env })).affected).toEqual(['1'])
    expect((await data(`customer update 1 --expected-hash ${hash} --email b@example.com`, { env })).code).toBe(
      'hash-conflict',
    )
  })

  test('--unguarded sends a person’s command bare, and never an agent’s', async () => {
    const { data } = await withTasks('a')
    expect((await data('task update a --title x --unguarded --agent bot')).code).toBe('envelope-required')
    expect((await data('task update a --title x --unguarded --propose')).code).toBe('usage')
    expect(await data('task update a --title x --unguarded --dry-run')).toMatchObject({ dryRun: true })
    const answer = await data('task update a --title x --unguarded')
    expect([answer.operation, answer.results[0].result.revision]).toEqual([undefined, 2])
  })

  test('--exact refuses a base that the store has left', async () => {
    const { data } = await withTasks('a')
    const { version } = await data('store show')
    await data('task claim a')
    expect((await data(`task create --title x --base ${version} --exact`)).code).toBe('base-moved')
    expect((await data(`task create --title x --base ${version}`)).target).toMatchObject({ base: version, moved: true })
    expect((await data('task create --title x --exact')).code).toBe('usage')
    expect((await data('task create --title x --dry-run --propose')).code).toBe('usage')
  })
})

describe('apply', () => {
  test('flags and an envelope that say the same are one operation', async () => {
    const { data } = userOfApp(tasks)
    await data(
      'task create --id a --title a --operation-id operation-1 --person ada --agent bot --session s --intent why',
    )
    const stdin = envelope([create('a')], {
      by: { person: 'ada', agent: { name: 'bot', session: 's' } },
      intent: 'why',
    })
    expect((await data('apply -', { stdin })).operation.repeated).toBe(true)
  })

  test.each([
    '--dry-run',
    '--propose',
    '--intent x',
    '--operation-id operation-2',
    '--person bob',
    '--agent bot',
    '--base v',
  ])('%s with an envelope is a usage error', async (flag) => {
    const { json, folder } = userOfApp(tasks)
    expect(await json(`apply - ${flag}`, { stdin: envelope([create('a')]) })).toMatchObject({
      exit: 2,
      data: { code: 'usage' },
    })
    expect(readdirSync(folder)).toEqual([])
  })

  test('a bare batch is previewed by --dry-run, and put in an envelope by --operation-id', async () => {
    const { data, folder } = userOfApp(tasks)
    const stdin = JSON.stringify([create('a'), create('b')])
    expect((await data('apply - --dry-run', { stdin })).changes).toHaveLength(2)
    expect(readdirSync(folder)).toEqual([])
    expect((await data('apply - --agent bot', { stdin })).code).toBe('envelope-required')
    await data('apply - --agent bot --operation-id operation-1', { stdin })
    expect((await data('apply - --agent bot --operation-id operation-1', { stdin })).operation.repeated).toBe(true)
  })

  test('what is not JSON, or is too large, is refused with an answer', async () => {
    const { data } = userOfApp(awkward)
    for (const [stdin, code] of [
      ['', 'json-invalid'],
      ['{"a":1,"a":2}', 'json-invalid'],
      [' '.repeat(2001), 'too-large'],
    ]) {
      expect(await data('apply -', { stdin })).toMatchObject({
        code,
        exit_code: 1,
        answer: { ok: false, refusals: [{ code }] },
      })
    }
  })

  test('a file that cannot be read is named, with why', async () => {
    const { data } = userOfApp(tasks)
    expect(await data('apply absent.json')).toMatchObject({
      code: 'usage',
      message: '"absent.json" cannot be read: no such file or directory.',
    })
    expect((await data('import tasks .')).message).toBe('"." cannot be read: it is a folder.')
  })
})

describe('review and upkeep', () => {
  test('a proposal travels as a file, is accepted by a person alone, and a session is undone', async () => {
    const { data, text, folder } = await withTasks('a')
    const by = { person: 'ada', agent: { name: 'bot', session: 's1' } }
    const written = await text('proposal write -', { stdin: envelope([create('b')], { mode: 'propose', by }) })
    writeFileSync(join(folder, 'p.json'), written.stdout)
    const { proposal } = await data('proposal load p.json')
    expect((await data(`proposal accept ${proposal.id} --person ada --agent bot`)).code).toBe('not-permitted')
    expect((await data(`proposal accept ${proposal.id} --person ada`)).affected).toEqual(['b'])
    expect((await data('undo --of-session s1 --person ada --dry-run')).changes).toMatchObject([
      { id: 'b', after: null },
    ])
    await data('undo --of-session s1 --person ada --operation-id undo-0001')
    expect((await data('operation show undo-0001 --person ada')).status).toBe('applied')
    expect(await data('task list -l')).toEqual(['a'])
  })

  test('to log and token create, --agent is what they are about and not who calls', async () => {
    const { data } = await withTasks('a')
    await data('task claim a --agent bot')
    expect((await data('log --agent bot')).items).toMatchObject([{ kinds: ['task.claim'] }])
    await data('token create --person ada --agent bot --grant read')
    expect((await data('token list')).items).toMatchObject([{ person: 'ada', agent: 'bot', grants: ['read'] }])
  })

  test.each([[[]], [['-F', 'json']]])('what export %j writes is imported as it was', async (flags) => {
    const [from, to] = [userOfApp(tasks), userOfApp(tasks)]
    await from.data(['task', 'create', '--title', 'line\nbreak \u2028 \u202e \u007f é'])
    const { stdout } = await from.text(['export', 'tasks', ...flags])
    expect(await to.data('import tasks -', { stdin: stdout })).toMatchObject({ imported: 1 })
    expect(await to.data('task list')).toEqual(await from.data('task list'))
  })

  test("the house example's own commands run as written", async () => {
    const { data } = userOfApp(house)
    await data('import elements -', { stdin: readFileSync('examples/house/elements.jsonl') })
    expect((await data('update wall-west --expected-revision 1 --name West')).ok).toBe(true)
    expect((await data('update window-south@1 --along 9900')).code).toBe('opening-fit')
  })

  test('effect is offered only by an application that has one, and a hidden action by none', async () => {
    expect((await userOfApp(tasks).data('effect list')).code).toBe('usage')
    const { data } = userOfApp(awkward)
    await data('note act emit')
    expect(await data('effect work')).toEqual({ delivered: 1, failed: 0 })
    expect((await data('note delete emit@1')).message).toMatch(/Unknown command/)
  })
})
