import { WaybillError } from '../../protocol/failure.ts'
import { quoted } from '../../protocol/refusal.ts'

/** `json` is the lean density (`-F json`), and `envelope` the full one (`--json`). */
export type OutputMode = 'text' | 'json' | 'envelope'

export const formatChoices = ['auto', 'text', 'text-pretty', 'json', 'json-pretty'] as const

/** The output flags as they were given. */
export interface OutputFlags {
  format?: string
  json?: boolean
  formatVersion?: readonly string[]
}

export interface OutputOptions {
  mode: OutputMode
  /** Indented JSON, or ruled tables. */
  pretty: boolean
}

/** It never fails, so that a mistake in any flag is reported in the form that was asked for. */
export function outputOptions({ format = 'auto', json }: OutputFlags, onTerminal: boolean): OutputOptions {
  const mode = json ? 'envelope' : format === 'json' || format === 'json-pretty' ? 'json' : 'text'
  return { mode, pretty: format.endsWith('-pretty') || (mode === 'text' && format === 'auto' && onTerminal) }
}

export function checkOutputFlags({ format = 'auto', json }: OutputFlags): void {
  if (!formatChoices.some((choice) => choice === format)) {
    throw new WaybillError('usage', `${quoted(format)} is not an output format. Use ${formatChoices.join(', ')}.`)
  }
  if (json && format.startsWith('text')) throw new WaybillError('usage', `Ask for JSON or for ${format}, not both.`)
}
