import { parsePointer, toPointer } from '../json/pointer.ts'
import { compilerFor, type Exemption, misfit } from '../json/schema-fit.ts'
import { jsonSchemaOf } from '../protocol/schema.ts'
import { type Format, servedAt } from './format.ts'

/**
 * Holds data to one version of a format: members that the schema does not declare are dropped, and data that breaks
 * it is thrown as a fault. The schema is compiled once, and data that fits is not copied, so a stream can afford it.
 */
export function conformerFor(format: Format, version?: number): (data: unknown) => unknown {
  const served = servedAt(format, version)
  const root = jsonSchemaOf(served.schema, 'output', `The format "${format.address}"`)
  const exempt = (kind: Exemption['kind'], pointers: readonly string[] = []): Exemption[] =>
    pointers.map((pointer) => ({ kind, steps: parsePointer(pointer) as string[] }))
  const [compile, opaque] = [compilerFor(root), exempt('opaque', format.opaque)]
  const fit = compile(root, opaque)
  // Tried second, or an open tag would let one variant of a union carry the members of another.
  const openFit = compile(root, [...opaque, ...exempt('open', format.openEnums)])
  const patternless = compilerFor(root, false)(root, opaque)
  return (data) => {
    const fitted = fit(data)
    if (fitted !== misfit) return fitted
    const widened = openFit(data)
    if (widened !== misfit) return widened
    // A pattern loses its flags in JSON Schema, so the schema's own library has the last word.
    const verdict = served.schema['~standard'].validate(data)
    const issues = verdict instanceof Promise ? [] : verdict.issues
    const unpatterned = issues ? misfit : patternless(data)
    if (unpatterned !== misfit) return unpatterned
    const path = Array.from(issues?.[0]?.path ?? [], (step) => String(typeof step === 'object' ? step.key : step))
    const where = issues?.[0] ? ` at "${toPointer(path)}": ${issues[0].message}` : ''
    throw new Error(`The data does not fit version ${served.version} of ${format.address}${where}.`)
  }
}
