import { deprecations } from '../../output/envelope.ts'
import { type Format, servedAt } from '../../output/format.ts'
import { checkPins, parsePins } from '../../output/pins.ts'
import { WaybillError } from '../../protocol/failure.ts'
import type { CliCommand } from './command.ts'
import { checkOutputFlags } from './output-options.ts'
import type { Invocation } from './perform.ts'
import type { Run } from './supervise.ts'

/** What one invocation may emit, the primary first, and which of those are streams. */
export interface Declaration {
  formats: readonly Format[]
  streams: readonly Format[]
}

/** Settles the version of everything that an invocation emits, before it does any work. No pin is refused later. */
export function preflight(run: Run, command: CliCommand, { input, piped = false }: Invocation): Declaration {
  checkOutputFlags(run.flags)
  const pins = parsePins(run.flags.formatVersion ?? [])
  if (pins.length > 0 && !command.formats?.length) {
    throw new WaybillError('usage', `"${command.name}" has no machine format to pin. Drop the pin.`)
  }
  const { mode } = run.options()
  const formats = command.formatsFor?.(input, mode, piped) ?? command.formats ?? []
  const stray = formats.find((format) => !command.formats?.includes(format))
  if (stray) throw new Error(`"${command.name}" would emit "${stray.address}", which is not among its formats.`)
  const streams = formats.filter((format) => command.streams?.includes(format))
  const [primary] = formats
  if (mode === 'envelope' && primary && streams.includes(primary)) {
    const advice = `Use ${run.program.adaptedFormatFlag ?? '-F'} json.`
    throw new WaybillError('usage', `"${command.name}" gives a stream, which one envelope cannot hold. ${advice}`)
  }

  const machine = formats.filter((format) =>
    mode === 'text' ? format.lines || format.alwaysJson : mode === 'json' || !streams.includes(format),
  )
  const versions = checkPins(pins, machine, primary && machine.includes(primary) ? primary : undefined)
  for (const format of mode === 'text' ? machine : []) {
    const served = servedAt(format, versions.get(format.address))
    if (served.lines || format.alwaysJson) continue
    throw new WaybillError('usage', `Version ${served.version} of ${format.address} has no lines. Ask for JSON.`)
  }
  run.versions = versions
  run.warnings.push(
    ...deprecations(
      run.program,
      versions,
      machine.map(({ address }) => address),
    ),
  )
  return { formats, streams }
}
