import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { applyPatch, envelopeFormat, type JsonObject, refusalsOf } from 'waybill'
import { bundle } from '../support/process.ts'
import { stores } from '../support/stores.ts'
import { deploy } from './deployment.ts'
import { type Connection, type Input, library, type Reply, surfaces } from './surfaces.ts'

const program = await bundle('test/mcp/main.ts')
vi.spyOn(console, 'log').mockImplementation(() => {})

/**
 * A reply without what must differ: times, versions (which hash them), generated ids, the connection's client and session,
 * and remediations, to which the CLI adds its own flags.
 */
function comparable({ ok, format, data, warnings }: Reply) {
  const text = JSON.stringify({ ok, format, data, warnings }, (key, value) => {
    if (/^(version|base|parent)$/.test(key) && /^[0-9a-f]{64}$/.test(value)) return 'VERSION'
    return /^(time|\w+At|client|session|remediation)$/.test(key) ? undefined : value
  })
  return JSON.parse(text.replace(/:[0-9A-Z]{26}/g, ':ULID'))
}

const envelope = (operationId: string, commands: JsonObject[]) => ({
  format: envelopeFormat,
  operationId,
  mode: 'apply',
  by: { person: 'ann', agent: { name: 'bot' } },
  commands,
})
const resultOf = ({ data }: Reply) => data.results[0].result
const refusalOf = ({ data }: Reply) => refusalsOf(data.answer)[0]
const patchOf = (reply: Reply) => {
  const fix = refusalOf(reply)?.fix
  return fix && 'patch' in fix ? fix.patch : []
}

describe.each(stores)('on $name', ({ location }) => {
  let deployment: Awaited<ReturnType<typeof deploy>>
  beforeAll(async () => {
    deployment = await deploy(program, await location())
    const many = Array.from({ length: 5000 }, (_, index) => ({
      kind: 'task.create',
      id: `t${10_000 + index}`,
      record: { title: 'x' },
    }))
    await deployment.host.apply(many, deployment.operator('many'))
  })
  afterAll(() => deployment.stop())

  test('one operation sent through every surface is applied once, and each gets the first answer', async () => {
    const writer = await deployment.writer('ann', 'shared')
    const input = {
      operationId: 'operation-everywhere',
      intent: 'Once.',
      command: { record: { title: 'x', priority: 1 } },
    }
    const answers = []
    for (const { open } of surfaces.toReversed()) {
      answers.push((await (await deployment.keep(open(deployment, writer))).send('task.create', input)).data)
    }
    const [first, ...replays] = answers
    expect(first).toMatchObject({ ok: true, affected: [expect.stringMatching(/^task:/)] })
    expect(replays).toEqual(replays.map(() => ({ ...first, operation: { ...first.operation, repeated: true } })))
    expect((await library(deployment, writer).send('task.list', { count: true })).data.count).toBe(1)
  })

  describe.each(surfaces.map((each, index) => ({ ...each, workspace: `w${index}` })))(
    'through $surface',
    ({ open, workspace }) => {
      const twinWorkspace = `${workspace}-twin`
      let own: Connection
      const connect = async (person: string, where: string) =>
        deployment.keep(open(deployment, await deployment.writer(person, where)))
      const stored = async (action: string, input: Input) =>
        (await library(deployment, { person: 'ann', workspace }).send(action, input)).data
      const twin = (person = 'ann') => library(deployment, { person, workspace: twinWorkspace })

      /** Sends through the surface, and to the library in a workspace with the same past. The two must agree. */
      async function send(action: string, input: Input, through = own, reference = twin()) {
        const [reply, expected] = await Promise.all([through.send(action, input), reference.send(action, input)])
        expect(comparable(reply)).toEqual(comparable(expected))
        return reply
      }

      async function given(id: string, record: object = {}) {
        const command = { kind: 'task.create', id, record: { title: id, ...record } }
        for (const where of [workspace, twinWorkspace]) await deployment.host.apply(command, deployment.operator(where))
        return { id, expectedRevision: 1 }
      }

      /** A surface may decode a string or refuse it. Either way it must end as it was meant. */
      async function sendUntilTaken(operationId: string, command: JsonObject) {
        const through = async (connection: Connection) => {
          for (let sent = command, tries = 0; tries < 4; tries++) {
            const reply = await connection.send('apply', { body: envelope(operationId, [sent]) })
            const told = tries > 0 || reply.warnings.some(({ rule_name }) => rule_name === 'string-decoded')
            if (reply.ok) return { told, answer: comparable(reply).data }
            sent = refusalsOf(reply.data.answer).reduce(
              (each, { fix }) => (fix && 'patch' in fix ? (applyPatch(each, fix.patch) as JsonObject) : each),
              sent,
            )
          }
          return expect.unreachable('No fix made it pass.')
        }
        const taken = await through(own)
        expect(taken).toEqual(await through(twin()))
        return taken
      }

      beforeAll(async () => {
        own = await connect('ann', workspace)
      })

      test("a write whose reply was lost is sent again and applied once, as its agent's, for its person", async () => {
        const { id } = await given('retried', { priority: 0, assignee: 'bo' })
        const input = {
          operationId: 'operation-retried',
          intent: 'Rename.',
          command: { id, expectedRevision: 1, patch: { title: 'é "x"', assignee: null } },
        }
        const first = await send('task.update', input)
        expect(resultOf(first)).toEqual({
          id,
          revision: 2,
          title: 'é "x"',
          status: 'open',
          priority: 0,
          labels: [],
          dependsOn: [],
        })
        expect((await send('task.update', input)).data).toEqual({
          ...first.data,
          operation: { ...first.data.operation, repeated: true },
        })
        expect((await send('log', { record: id })).data.items).toMatchObject([
          { person: 'ann', agent: { name: 'bot' }, intent: 'Rename.' },
          {},
        ])
        expect((await send('operation.show', { id: input.operationId })).data).toMatchObject({
          status: 'applied',
          answer: first.data,
        })

        const reworded = await send('task.update', { ...input, intent: 'Rename it.' })
        expect(refusalOf(reworded)).toMatchObject({
          code: 'operation-reused',
          data: { applied: true, differs: ['/intent'] },
        })
        expect(reworded.data.metadata.operation_id).toBe(input.operationId)
      })

      test('two persons who use one operation id get two results', async () => {
        const input = { operationId: 'operation-shared', command: { record: { title: 'shared' } } }
        await Promise.all(
          [library(deployment, { person: 'ann', workspace }), twin()].map((each) => each.send('task.create', input)),
        )
        expect(
          (await send('task.create', input, await connect('bo', workspace), twin('bo'))).data.operation,
        ).not.toHaveProperty('repeated')
        expect((await stored('task.list', { where: { title: 'shared' } })).items).toHaveLength(2)
      })

      test('a stale revision is a conflict whose fix is a read, and a missing record is missing', async () => {
        const { id } = await given('stale')
        const refused = await send('task.finish', {
          operationId: 'operation-stale',
          command: { id, expectedRevision: 5 },
        })
        expect(refusalOf(refused)).toMatchObject({ code: 'revision-conflict', fix: { read: [{ list: 'tasks', id }] } })
        expect((await send('task.show', { id: 'nothing' })).data.code).toBe('record-missing')
      })

      test("a dry run gets an author's refusal, or shows the changes and keeps none", async () => {
        const [whole, part] = [await given('whole'), await given('part', { parent: 'whole' })]
        const preview = (command: object) =>
          send('task.finish', { operationId: 'operation-preview', mode: 'dryRun', command })
        expect(refusalOf(await preview(whole))).toMatchObject({ code: 'tasks:open-subtask', data: { id: 'part' } })
        expect((await preview(part)).data.changes).toMatchObject([
          { before: { status: 'open' }, after: { status: 'done' } },
        ])
        expect(await stored('task.show', { id: part.id })).toMatchObject({ revision: 1, status: 'open' })
      })

      test("an agent's delete is held for review, and is taken as a proposal", async () => {
        const input = { operationId: 'operation-held', mode: 'apply', command: await given('held') }
        expect((await send('task.delete', input)).data.code).toBe('mode-not-allowed')
        const { proposal } = (await send('task.delete', { ...input, mode: 'propose' })).data
        expect((await send('proposal.list', {})).data.items).toMatchObject([
          { id: proposal.id, status: 'open', mayAccept: false },
        ])
      })

      test('a batch is taken back by an undo', async () => {
        const commands = [await given('one'), await given('two')].map((command) => ({
          kind: 'task.finish',
          ...command,
        }))
        expect((await send('apply', { body: envelope('operation-batch', commands) })).data.affected).toEqual([
          'one',
          'two',
        ])
        await send('undo', { operationId: 'operation-undo', operation: 'operation-batch' })
        expect(await stored('task.show', { id: 'two' })).toMatchObject({ revision: 3, status: 'open' })
      })

      test('JSON sent as strings lands as it was meant, after a warning or a fix', async () => {
        const command = {
          kind: 'task.update',
          id: (await given('quoted')).id,
          expectedRevision: '1',
          patch: '{"title":"x","pinned":false}',
        }
        const { told, answer } = await sendUntilTaken('operation-quoted', command)
        expect([told, answer.results[0].result]).toMatchObject([true, { title: 'x', pinned: false }])
      })

      test('"false" is never true, and "" is never 0', async () => {
        const command = await given('loose')
        const update = (operationId: string, patch: object) => ({ operationId, command: { ...command, patch } })
        const refused = await send('task.update', update('operation-empty', { offset: '' }))
        expect([refusalOf(refused)?.pointer, patchOf(refused)]).toEqual(['/patch/offset', []])
        const { answer } = await sendUntilTaken('operation-false', {
          kind: 'task.update',
          ...command,
          patch: { pinned: 'false' },
        })
        expect(answer.results[0].result.pinned).toBe(false)
      })

      test('a misspelt member is refused at any depth, with a patch that moves it', async () => {
        const command = { record: { name: 'x', address: { stret: 'y' } } }
        const refused = await send('place.create', { operationId: 'operation-misspelt', command })
        expect(refusalOf(refused)).toMatchObject({ code: 'member-unknown', pointer: '/record/address/stret' })
        expect(applyPatch(command, patchOf(refused))).toEqual({ record: { name: 'x', address: { street: 'y' } } })
      })

      test('a command whose input is a union of reused schemas gets it whole', async () => {
        const command = { shape: 'line', from: { x: 0, y: 1 }, to: { x: 2, y: 3 } }
        expect(resultOf(await send('echo.union', { operationId: 'operation-union', command }))).toEqual(command)
      })

      test('what a handler prints stays out of the answer', async () => {
        expect(resultOf(await send('echo.noisy', { operationId: 'operation-noisy', command: {} }))).toEqual({
          done: true,
        })
        expect(deployment.output.stdout).toBe('')
      })

      test('5,000 records and no limit give one page, and a cursor to the next', async () => {
        const readers = [
          await connect('ann', 'many'),
          library(deployment, { person: 'ann', workspace: 'many' }),
        ] as const
        const { items, next } = (await send('task.list', {}, ...readers)).data
        expect(items).toHaveLength(50)
        const second = await send(
          'task.list',
          { cursor: next, limit: 1, count: true, where: { status: 'open' } },
          ...readers,
        )
        expect(second.data).toMatchObject({ items: [{ id: 't10050' }], count: 5000 })
      })
    },
  )
})
