import { cliPage } from './cli.ts'
import { codesPage } from './codes.ts'
import { formatsPage } from './formats.ts'

/** The generated pages of the manual, by path. */
export const references: Record<string, () => string | Promise<string>> = {
  'docs/reference/cli.md': cliPage,
  'docs/reference/codes.md': codesPage,
  'docs/reference/formats.md': formatsPage,
}
