import { codes } from '../../src/protocol/codes.ts'
import { code, page, table } from './markdown.ts'

export function codesPage(): string {
  const rows = Object.entries(codes).map(([name, { meaning, exit, status, rule }]) => [
    code(name),
    meaning,
    exit,
    status,
    rule === name ? '' : rule,
  ])
  return page(
    'Codes',
    'A code is the same on every surface: in `data.code` of an [error](formats.md#error), and in each refusal of an\n' +
      '[answer](../operations.md#refusals-and-fixes). The rule is a section of OpenEik. Where none is given the rule is\n' +
      "Waybill's own, and goes out as the code itself.",
    table(['Code', 'Meaning', 'Exit', 'HTTP', 'Rule'], rows),
    "An application's own code goes out as `<app>:<name>`, unless it names a specification's rule. It exits with 1 and has\n" +
      'the status 422. For exit codes that come with no error, see [output](../output.md#errors-and-exit-codes).',
  )
}
