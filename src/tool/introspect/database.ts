import { resolve } from 'node:path'
import { openStore } from '../../app/open-store.ts'
import type { Store } from '../../engine/store.ts'
import type { TableShape } from '../../engine/tables/port.ts'
import { defaultWorkspace } from '../../protocol/caller.ts'
import { readUrl } from '../../stores/postgres/pool.ts'

const isUrl = (location: string): boolean => /^postgres(ql)?:\/\//i.test(location)

/** Every table and view, from one snapshot that cannot write. */
export async function shapesIn(
  location: string,
  cwd: string,
  schemas: readonly string[] | undefined,
): Promise<TableShape[]> {
  const store = (await openStore(/[:=]/.test(location) ? location : resolve(cwd, location))) as Required<Store>
  try {
    return await store.withTables(defaultWorkspace, 'read', async (_, tables) => {
      const names = (await tables.list()).filter(({ schema = 'main' }) => schemas?.includes(schema) ?? true)
      const shapes: (TableShape | undefined)[] = []
      for (const name of names) shapes.push(await tables.describe(name))
      return shapes.filter((shape) => shape !== undefined)
    })
  } finally {
    await store.close()
  }
}

/** The SQL that makes Waybill's own tables there. It opens nothing. */
export async function ddlFor(location: string): Promise<string> {
  if (!isUrl(location)) return (await import('../../stores/sqlite/tables.ts')).sqliteDdl()
  return (await import('../../stores/postgres/tables.ts')).postgresDdl({ schema: readUrl(location).schema })
}

/** The name of the database or of its file, as an application may have it. */
export function nameFor(location: string): string {
  const last = (isUrl(location) ? readUrl(location).location : location).split(/[/\\]/).at(-1) ?? ''
  const words = last
    .replace(/\.\w+$/, '')
    .toLowerCase()
    .replace(/^[^a-z]+/, '')
    .match(/[a-z0-9]+/g)
  return words?.join('-') ?? 'app'
}
