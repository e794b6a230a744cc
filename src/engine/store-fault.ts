import { WaybillError } from '../protocol/failure.ts'
import { StoreFault } from './store.ts'

type Report = (fault: unknown) => void

const quietMs = 60_000
const mostCauses = 20

/** What a caller who came over HTTP or MCP may know of a thrown value. What is kept from them goes to `report`. */
export function withoutLocation(thrown: unknown, report: Report): unknown {
  if (!(thrown instanceof StoreFault)) return thrown
  report(thrown)
  const message =
    thrown.code === 'store-busy'
      ? 'The store is busy, and nothing was written. Send it again.'
      : 'The store cannot be used now. The log has the cause.'
  return new WaybillError(thrown.code, message)
}

/** An outage fails every request in the same way, so each of its causes is reported once a minute. */
export function sparingly(report: Report, now: () => number = Date.now): Report {
  const told = new Set<string>()
  let since = 0
  return (fault) => {
    if (!(fault instanceof StoreFault)) return report(fault)
    if (Math.abs(now() - since) >= quietMs) {
      told.clear()
      since = now()
    }
    if (told.has(fault.message) || told.size >= mostCauses) return
    told.add(fault.message)
    report(fault)
  }
}
