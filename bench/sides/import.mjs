import { createReadStream, mkdirSync, rmSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { timed } from '../harness/timing.mjs'
import { Edits } from '../work/edits.mjs'
import { linesOf, noteSchema, notes } from '../work/notes.mjs'

/** Parses, validates and inserts each line, all in one transaction. */
function bulkInsert(store, file) {
  return store.load(async (insert) => {
    let rest = ''
    for await (const chunk of createReadStream(file, 'utf8')) {
      const lines = (rest + chunk).split('\n')
      rest = lines.pop()
      for (const line of lines) {
        const { id, ...fields } = JSON.parse(line)
        insert(id, noteSchema.parse(fields))
      }
    }
  })
}

const importers = {
  waybill: (store, file) => store.call('import', { collection: 'notes' }, { source: createReadStream(file) }),
  sqlite: bulkInsert,
}

/** A file of JSON Lines goes into a new SQLite store in each round. */
export async function open({ store: name, size, folder }) {
  const { open: openStore } = await import(`../stores/${name}.mjs`)
  const fileOf = (count) => join(folder, `${count}.jsonl`)
  for (const count of [size.small, size.large]) await writeFile(fileOf(count), linesOf(notes(count)), { flush: true })
  const place = { folder: join(folder, 'store') }

  async function load({ warmUp }) {
    const count = warmUp ? size.small : size.large
    rmSync(place.folder, { recursive: true, force: true })
    mkdirSync(place.folder)
    const store = await openStore(place)
    return timed(count, () => importers[name](store, fileOf(count)).then(store.close))
  }

  async function check() {
    const store = await openStore(place)
    await new Edits(store, size.large).checkRecords()
    await store.close()
  }

  return { measures: { import: load }, check }
}
