import type { Check } from '../../../output/built-in-formats.ts'
import { jsonSchemaOf } from '../../../protocol/schema.ts'
import type { Cli } from '../cli.ts'
import type { Surroundings } from '../command.ts'

/** Builds every schema, which an ordinary run never does, and then runs the program's own checks. */
export async function runChecks(cli: Cli, surroundings: Surroundings): Promise<Check[]> {
  return [
    ...(await attempt('commands', () => {
      const count = Object.keys(cli.contract().inputs).length
      return [{ name: 'commands', status: 'pass', detail: `The flags of all ${count} are well defined.` }]
    })),
    ...(await attempt('formats', () => {
      for (const format of cli.formats.values()) {
        for (const { schema } of [format, ...format.older]) jsonSchemaOf(schema, 'output', `"${format.address}"`)
      }
      return [{ name: 'formats', status: 'pass', detail: `All ${cli.formats.size} have a JSON Schema.` }]
    })),
    ...(await attempt(cli.name, () => cli.doctor?.(surroundings) ?? [])),
  ]
}

/** A check that throws has failed, and the others still run. */
async function attempt(
  name: string,
  check: () => readonly Check[] | Promise<readonly Check[]>,
): Promise<readonly Check[]> {
  try {
    return await check()
  } catch (fault) {
    return [{ name, status: 'fail', detail: fault instanceof Error ? fault.message : String(fault) }]
  }
}
