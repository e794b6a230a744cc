import { WaybillError } from '../../protocol/failure.ts'
import { busy, codeOf, unavailable } from '../faults.ts'
import { malformedUrl } from './pool.ts'

/** The five characters with which the server classes an error, or nothing if the error is not the server's. */
export function sqlState(error: unknown): string | undefined {
  return error instanceof Error && 'severity' in error ? codeOf(error) : undefined
}

/** Gives a coded error for what an operator can mend. Anything else, such as a broken constraint, stays as it is. */
export function faultOf(location: string, error: unknown): unknown {
  if (error instanceof WaybillError) return error
  if (codeOf(error) === 'ERR_INVALID_URL' || error instanceof URIError) return malformedUrl()
  const state = sqlState(error)
  if (state && /^(55P03|57014|40001|40P01|53300)/.test(state)) return busy(location)
  if (state && /^(0A|2[1-3]|42(?!501|P01)|54|P0)/.test(state)) return error
  return unavailable(location, (error as Error).message || codeOf(error), error)
}
