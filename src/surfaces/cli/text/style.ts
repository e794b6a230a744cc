import type { CliProcess, OutputStream } from '../process.ts'
import type { Tone, View } from './view.ts'
import { type Measure, measureFor } from './width.ts'

/** What the destination of some text can show. */
export interface Style {
  /** Columns of a terminal. A pipe has no limit, so nothing in it is cut short. */
  width: number
  /** Tables have a rule under their headings. */
  ruled: boolean
  widthOf: Measure
  paint(tone: Tone, text: string): string
}

const codes: Record<Tone, string> = { strong: '1', faint: '2', good: '32', warning: '33', bad: '1;31', removed: '31' }

export interface Destination {
  stream: OutputStream
  env: CliProcess['env']
  pretty?: boolean
}

/**
 * Gives the text of views, each line ended. A run that prints only JSON never loads the code for it.
 * `sample` holds all the text that will be put in columns, if that is known.
 */
export async function loadRenderer(destination: Destination, sample?: string): Promise<(view: View) => string> {
  const { linesOf } = await import('./render.ts')
  const style = styleOf(destination, await measureFor(sample))
  return (view) =>
    linesOf(view, style)
      .map((line) => `${line}\n`)
      .join('')
}

export async function renderView(destination: Destination, view: View): Promise<string> {
  return (await loadRenderer(destination, columnText(view)))(view)
}

function columnText(view: View): string {
  if (typeof view === 'string' || 'line' in view) return ''
  return 'table' in view || 'details' in view ? JSON.stringify(view) : view.map(columnText).join('')
}

function styleOf({ stream, env, pretty = false }: Destination, widthOf: Measure): Style {
  const coloured = stream.isTTY && !env.NO_COLOR && env.TERM !== 'dumb'
  return {
    width: (stream.isTTY && stream.columns) || Number.POSITIVE_INFINITY,
    ruled: pretty,
    widthOf,
    paint: (tone, text) => (coloured && text ? `\u001b[${codes[tone]}m${text}\u001b[0m` : text),
  }
}
