import type { Collection } from '../../define/collection.ts'
import { shape } from '../../json/shapes.ts'
import { conform } from '../../processor/conform.ts'
import { type Finding, findingsOn } from '../../processor/findings.ts'
import { byId, positionOf, type Selection } from '../../processor/selection.ts'
import { fieldsOf } from '../../processor/writes.ts'
import type { WireRecord } from '../../protocol/answer.ts'
import { refusalSchema } from '../../protocol/answer-schema.ts'
import { type Action, builtInFormat, inputOf, success } from '../action.ts'
import type { Reading } from '../reading.ts'

type Graded = Finding & { severity: 'error' | 'warning' }

export interface Validation {
  ok: boolean
  records: number
  errors: number
  warnings: number
  /** The first thousand. */
  findings: Graded[]
}

const mostFindings = 1000
const { array, boolean, choice, integer, object } = shape

const format = builtInFormat<Validation>('store.validation', 'What is wrong with the stored records.', () =>
  object({
    ok: boolean(),
    records: integer(),
    errors: integer(),
    warnings: integer(),
    findings: array({
      ...refusalSchema,
      properties: { ...refusalSchema.properties, severity: choice(['error', 'warning']) },
      required: [...(refusalSchema.required as string[]), 'record', 'severity'],
    }),
  }),
)

export const validateAction: Action<unknown> = {
  name: 'validate',
  description: 'Check every record against its schema, references, unique keys and rules.',
  needs: 'admin',
  readOnly: true,
  takes: inputOf(() => ({})),
  emits: [format],
  run: (_, { engine, caller, onProgress }) =>
    engine.read(caller.workspace, async (reading) => {
      const report: Validation = { ok: true, records: 0, errors: 0, warnings: 0, findings: [] }
      for (const collection of engine.model.collections.values()) {
        for (let after: Selection['after']; ; ) {
          const records = await reading.source.select(collection, { filters: [], order: byId, after, limit: 500 })
          if (records.length === 0) break
          for (const finding of await check(reading, collection, records)) {
            report[finding.severity === 'error' ? 'errors' : 'warnings']++
            if (report.findings.length < mostFindings) report.findings.push(finding)
          }
          report.records += records.length
          after = positionOf(records.at(-1) as WireRecord, byId)
          onProgress?.(report.records)
        }
      }
      report.ok = report.errors === 0
      return success(format, report, { negative: !report.ok })
    }),
}

/** An author's rule may rely on the schema, so it is not run on a record that does not fit. */
async function check(
  { model, source }: Reading,
  collection: Collection,
  records: readonly WireRecord[],
): Promise<Graded[]> {
  const [misfits, fitting]: [Graded[], WireRecord[]] = [[], []]
  for (const record of records) {
    const { refusals } = await conform(fieldsOf(collection, record), { schema: collection.schema })
    if (!refusals) fitting.push(record)
    for (const { fix: _, pointer, ...rest } of refusals ?? []) {
      misfits.push({
        ...rest,
        pointer: '',
        severity: 'error',
        record: { list: collection.name, id: record.id, pointer },
      })
    }
  }
  return [...misfits, ...(await findingsOn(model, collection, fitting, source))]
}
