import assert from 'node:assert/strict'
import { join } from 'node:path'
import { openApp } from 'waybill'
import { notesApp } from '../work/app.mjs'
import { linesOf } from '../work/notes.mjs'

/** Waybill with its defaults, on PostgreSQL if there is a URL. */
export async function open({ folder, url, app = notesApp() }) {
  const location = url ?? join(folder, 'store.db')
  const host = await openApp(app, { store: location })
  const caller = { person: 'ada', workspace: 'default', trusted: true }

  async function call(action, input, options) {
    const outcome = await host.call(action, input, caller, options)
    if (!outcome.ok) assert.fail(`${action} gave ${outcome.error.code}: ${outcome.error.message}`)
    return outcome.stream ?? outcome.data
  }

  return {
    location,
    call,
    seed: (records) => call('import', { collection: 'notes' }, { source: linesOf(records) }),
    apply: (envelope) => host.apply(envelope, caller),
    records: () => call('export', { collection: 'notes' }),
    async operations() {
      const [newest] = (await call('log', { limit: 1 })).items
      for await (const oldest of await call('watch', { since: 0 })) {
        return newest.tx - (oldest.type === 'import' ? 1 : 0)
      }
    },
    close: () => host.close(),
  }
}
