import type { Model } from '../../define/model.ts'
import { shape } from '../../json/shapes.ts'
import { byId } from '../../processor/selection.ts'
import { walk } from '../../processor/source.ts'
import { WaybillError } from '../../protocol/failure.ts'
import { type Action, builtInFormat, inputOf, success } from '../action.ts'
import type { ImportSummary } from '../transfer/import.ts'
import { collectionMember, named } from './collections.ts'

const { boolean, integer, object, string } = shape

const importFormat = builtInFormat<ImportSummary & { dryRun: boolean }>('import.summary', 'What an import did.', () =>
  object({
    collection: string(),
    imported: integer(),
    unchanged: integer('Records that were there already.'),
    version: string(),
    dryRun: boolean(),
  }),
)

/** Carries a dry run's summary out of the transaction that it rolls back. */
class RolledBack {
  readonly summary: ImportSummary

  constructor(summary: ImportSummary) {
    this.summary = summary
  }
}

export function importAction(model: Model): Action<{ collection: string; dryRun?: boolean }> {
  return {
    name: 'import',
    description:
      'Add records from JSON Lines or a JSON array, all or nothing. It overwrites nothing, and is safe to run again.',
    needs: 'admin',
    readOnly: false,
    takes: inputOf(() => ({
      collection: collectionMember(model),
      'dryRun?': boolean('Check every record, and keep none.'),
    })),
    emits: [importFormat],
    positional: ['collection'],
    async run({ collection, dryRun = false }, { engine, caller, source, onProgress, signal }) {
      if (named(model, collection).table)
        throw new WaybillError('usage', `${collection} is an existing table. Load it with the database's own tools.`)
      if (!source) throw new WaybillError('usage', 'import needs the bytes to read, as the option "source".')
      const [{ Import }, { splitRecords }] = await Promise.all([
        import('../transfer/import.ts'),
        import('../transfer/split-records.ts'),
      ])
      const progress = (done: number): void => {
        if (signal?.aborted) throw new WaybillError('usage', 'The import was stopped. Nothing was imported.')
        onProgress?.(done)
      }
      const on = dryRun ? await engine.forRehearsal() : engine
      try {
        return await on.write(caller.workspace, {
          alone: true,
          repeatable: false,
          async run(ledger) {
            const head = ledger.head()
            const summary = await new Import(ledger, named(model, collection), caller.person).run(
              splitRecords(source, model.limits.envelopeBytes),
              progress,
            )
            if (dryRun) throw new RolledBack({ ...summary, version: head.version })
            return success(importFormat, { ...summary, dryRun }, { tx: summary.imported > 0 ? head.tx + 1 : undefined })
          },
        })
      } catch (thrown) {
        if (thrown instanceof RolledBack) return success(importFormat, { ...thrown.summary, dryRun })
        throw thrown
      } finally {
        if (on !== engine) await on.close()
      }
    },
  }
}

export function exportAction(model: Model): Action<{ collection: string }> {
  const all = [...model.collections.values()].map(({ format }) => format)
  return {
    name: 'export',
    description: 'Write every record of a collection, one a line, from one snapshot.',
    needs: 'admin',
    readOnly: true,
    takes: inputOf(() => ({ collection: collectionMember(model) })),
    emits: all,
    formatsFor: ({ collection }) =>
      [model.collections.get(String(collection))?.format ?? all].flat().map(({ address }) => address),
    streams: true,
    positional: ['collection'],
    async run(input, { engine, caller }) {
      const collection = named(model, input.collection)
      const stream = engine.stream(caller.workspace, ({ source }) =>
        walk(source, collection, { filters: [], order: byId, limit: 256 }),
      )
      return { ok: true, format: collection.format.address, data: null, stream }
    },
  }
}
