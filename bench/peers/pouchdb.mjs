// PouchDB on LevelDB: get, then put. It keeps no record of operations, and does not sync a commit to the disk.
import { join } from 'node:path'
import PouchDB from 'pouchdb-node'
import { decide } from '../stores/decide.mjs'

export function open({ folder }) {
  const db = new PouchDB(join(folder, 'pouch'))
  return {
    seed: (records) => db.bulkDocs([...records].map(({ id, ...fields }) => ({ _id: id, ...fields }))),
    async apply({ commands: [command] }) {
      const { _id, _rev, ...before } = await db.get(command.id)
      const { fields, ...answer } = decide(command, Number.parseInt(_rev, 10), before)
      if (answer.ok) await db.put({ _id, _rev, ...fields })
      return answer
    },
    async records() {
      const { rows } = await db.allDocs({ include_docs: true })
      return rows.map(({ doc: { _id, _rev, ...fields } }) => ({
        id: _id,
        revision: Number.parseInt(_rev, 10),
        ...fields,
      }))
    },
    close: () => db.close(),
  }
}
