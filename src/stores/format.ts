import { StoreFault } from '../engine/store.ts'

/** The statements that take a store from each format version to the next. The first step starts from nothing. */
export type Migrations = readonly (readonly string[])[]

/** Refuses a store that a later release has migrated. */
export function checkFormat(location: string, found: number, known: number): void {
  if (found <= known) return
  throw new StoreFault(
    'configuration',
    `The store at ${location} has format version ${found}, and this release of Waybill knows versions up to ` +
      `${known}. Upgrade Waybill.`,
  )
}

/** What brings a store from a format version to the present one, and records that it did. */
export function stepsFrom(found: number, migrations: Migrations, formatTable: string): string[] {
  if (found >= migrations.length) return []
  return [...migrations.slice(found).flat(), `UPDATE ${formatTable} SET version = ${migrations.length}`]
}

export function script(statements: readonly string[]): string {
  return statements.map((statement) => `${statement};\n`).join('\n')
}
