import type { Model } from '../../define/model.ts'
import { shape } from '../../json/shapes.ts'
import { WaybillError } from '../../protocol/failure.ts'
import { idSchema } from '../../protocol/operation.ts'
import type { Outcome } from '../../protocol/outcome.ts'
import { failureFrom } from '../../protocol/refusal-failure.ts'
import { type Action, builtInFormat, inputOf, success } from '../action.ts'
import type { Ledger } from '../ledger.ts'
import type { Reading } from '../reading.ts'
import { standingOf } from '../records/layout.ts'
import { collectionMember, named } from './collections.ts'
import { durationSchema, secondsOf } from './tokens.ts'

const { boolean, integer, nullable, object, string } = shape

const erasureFormat = builtInFormat('store.erasure', 'Where a record was cleared from.', () =>
  object({
    list: string(),
    id: string(),
    dryRun: boolean(),
    deleted: boolean(),
    changes: integer(),
    answers: integer(),
    proposals: integer(),
    events: integer('Undelivered events that were cancelled.'),
  }),
)

export function eraseAction(model: Model): Action<{ collection: string; id: string; dryRun?: boolean }> {
  return {
    name: 'erase',
    description:
      'Delete a record and clear its content from history, answers, proposals and events. It cannot be undone.',
    needs: 'admin',
    readOnly: false,
    destructive: true,
    takes: inputOf(() => ({
      collection: collectionMember(model),
      id: idSchema,
      'dryRun?': boolean('Only say what would be cleared.'),
    })),
    emits: [erasureFormat],
    positional: ['collection', 'id'],
    async run({ collection, id, dryRun = false }, { engine, caller }) {
      const { erase, tracesOf } = await import('../review/erase.ts')
      const work = async (reading: Reading, ledger?: Ledger): Promise<Outcome> => {
        const traces = await tracesOf(reading, caller, named(model, collection), id)
        if ('refusals' in traces) return failureFrom(model.name, traces.refusals)
        const { deletion, history, entries, proposals, events } = traces
        const counts = {
          deleted: deletion.length > 0,
          changes: history.length,
          answers: entries.length,
          proposals: proposals.length,
          events: events.length,
        }
        return success(
          erasureFormat,
          { list: collection, id, dryRun, ...counts },
          { tx: ledger && (await erase(ledger, caller, traces)) },
        )
      }
      return dryRun
        ? engine.read(caller.workspace, work)
        : engine.write(caller.workspace, { alone: true, repeatable: true, run: (ledger) => work(ledger, ledger) })
    },
  }
}

const pruneFormat = builtInFormat('store.pruning', 'How many answers were dropped.', () =>
  object({ answers: integer() }),
)

const prune: Action<{ olderThan?: string }> = {
  name: 'store.prune',
  description: 'Drop old answers. Their operations stay recorded, and a retry gets a receipt.',
  needs: 'admin',
  readOnly: false,
  destructive: true,
  takes: inputOf(() => ({
    'olderThan?': durationSchema('Their least age, with a unit, such as 48h or 90d. The default is 30d.'),
  })),
  emits: [pruneFormat],
  async run({ olderThan = '30d' }, { engine, caller: { workspace }, onProgress }) {
    if (secondsOf(olderThan) < 86_400)
      throw new WaybillError('usage', 'An answer is kept for at least 24h, so that a retry can get it.')
    const cutoff = engine.now() / 1000 - secondsOf(olderThan)
    let answers = 0
    for (let after = 0; ; ) {
      const old = (await engine.read(workspace, ({ snapshot }) => snapshot.log({ after, limit: 500 }))).filter(
        ({ time }) => time < cutoff,
      )
      const due = new Set(old.filter(({ answer }) => answer !== null).map(({ tx }) => tx))
      // The entries are read again under the lock, so that what an erase has just cleared is not written back.
      const clear = async ({ turn }: Ledger): Promise<void> => {
        const rows = (await turn.log({ after, limit: 500 })).filter(({ tx }) => due.has(tx))
        await turn.save({ amendLog: rows.map(({ tx, detail }) => ({ tx, detail, answer: null })) })
      }
      if (due.size > 0) await engine.write(workspace, { alone: true, repeatable: true, run: clear })
      answers += due.size
      onProgress?.(answers)
      const last = old.at(-1)
      if (!last) return success(pruneFormat, { answers })
      after = last.tx
    }
  },
}

export interface StoreSummary {
  engine: string
  location: string
  /** Null if nothing has been written yet. */
  formatVersion: number | null
  workspace: string
  tx: number
  version: string
  /** The collections that the next write will upgrade or index. */
  behind: string[]
}

const storeFormat = builtInFormat<StoreSummary>('store.summary', 'Where the store is, and how it stands.', () =>
  object({
    engine: string(),
    location: string(),
    formatVersion: nullable(integer()),
    workspace: string(),
    tx: integer(),
    version: string(),
    behind: shape.array(string()),
  }),
)

const show: Action<unknown> = {
  name: 'store.show',
  description: 'Show where the store is and its newest version, and check that this build may write to it.',
  needs: 'admin',
  readOnly: true,
  takes: inputOf(() => ({})),
  emits: [storeFormat],
  async run(_, { engine, caller: { workspace } }) {
    const head = await engine.read(workspace, async (reading) => reading.head())
    const standing = standingOf(engine.model, head)
    await standing.assertNotOlder()
    await engine.store.checkWritable?.()
    const behind = head.tx === 0 ? [] : standing.behind.map(({ name }) => name)
    return success(storeFormat, {
      ...(await engine.store.describe()),
      workspace,
      tx: head.tx,
      version: head.version,
      behind,
    })
  },
}

const copyFormat = builtInFormat('store.transfer', 'Which workspaces were copied, and where to.', () =>
  object({ to: string(), workspaces: shape.array(string()) }),
)

const copy: Action<{ destination: string }> = {
  name: 'store.copy',
  description: 'Copy the whole store, with its log and operations, into an empty one. Stop its writers first.',
  needs: 'admin',
  readOnly: false,
  takes: inputOf(() => ({ destination: string('A postgres:// URL, or the path of a new SQLite file.') })),
  emits: [copyFormat],
  positional: ['destination'],
  async run({ destination }, { engine }) {
    const { copyStore } = await import('../move.ts')
    const to = await engine.options.openStore(destination)
    try {
      const copied = await copyStore(engine.store, to)
      return success(copyFormat, {
        to: (await to.describe()).location,
        workspaces: copied.map(({ workspace }) => workspace),
      })
    } finally {
      await to.close()
    }
  },
}

export const storeActions: Action[] = [show, copy, prune]
