import type { Session } from './session.ts'
import { place } from './tables.ts'

/**
 * Versions are hashes, so a plain index would dirty a random page for every commit. The log is indexed an era at a
 * time instead, once that era is complete, so that the index only ever grows at its end.
 */
const era = 1024

const firstUnindexed = (lastTx: number): number => lastTx - (lastTx % era)

const indexBatch = `INSERT OR IGNORE INTO waybill_versions
  SELECT workspace, tx / ${era}, substr(version, 1, 8), tx FROM waybill_log
  WHERE place >= ${place} AND place < ${place} AND is_commit ORDER BY 2, 3`
const findRecent = `SELECT tx FROM waybill_log WHERE place BETWEEN ${place} AND ${place} AND version = ? AND is_commit
  ORDER BY place DESC LIMIT 1`
const findInEra = `SELECT log.tx FROM waybill_versions AS known
  CROSS JOIN waybill_log AS log ON log.place = (known.workspace << 40 | known.tx)
  WHERE known.workspace = ? AND era = ? AND prefix = substr(?, 1, 8) AND log.version = ?`

/** Indexes the eras that the log completed in growing from one last tx to another. */
export function indexVersions(session: Session, workspace: number, oldLastTx: number, lastTx: number): void {
  const [from, below] = [firstUnindexed(oldLastTx), firstUnindexed(lastTx)]
  if (from < below) session.run(indexBatch, workspace, from, workspace, below)
}

export function findVersion(session: Session, workspace: number, lastTx: number, version: string): number | undefined {
  let found = session.get(findRecent, workspace, firstUnindexed(lastTx), workspace, lastTx, version)
  for (let at = Math.floor(lastTx / era) - 1; !found && at >= 0; at--) {
    found = session.get(findInEra, workspace, at, version, version)
  }
  return found && Number(found[0])
}
