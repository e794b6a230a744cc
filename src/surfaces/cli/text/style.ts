import type { CliProcess, OutputStream } from '../process.ts'
import type { Tone, View } from './view.ts'

/** What the destination of some text can show. */
export interface Style {
  /** Columns of a terminal. A pipe has no limit, so nothing in it is cut short. */
  width: number
  /** Tables have a rule under their headings. */
  ruled: boolean
  paint(tone: Tone, text: string): string
}

const codes: Record<Tone, string> = { strong: '1', faint: '2', good: '32', warning: '33', bad: '1;31' }

export function styleOf(stream: OutputStream, env: CliProcess['env'], pretty: boolean): Style {
  const coloured = stream.isTTY && !env.NO_COLOR && env.TERM !== 'dumb'
  return {
    width: (stream.isTTY && stream.columns) || Number.POSITIVE_INFINITY,
    ruled: pretty,
    paint: (tone, text) => (coloured && text ? `\u001b[${codes[tone]}m${text}\u001b[0m` : text),
  }
}

/** Gives the text of a view, each line ended. A run that prints only JSON never loads this code. */
export async function loadRenderer(
  stream: OutputStream,
  env: CliProcess['env'],
  pretty: boolean,
): Promise<(view: View) => string> {
  const { linesOf } = await import('./render.ts')
  const style = styleOf(stream, env, pretty)
  return (view) =>
    linesOf(view, style)
      .map((line) => `${line}\n`)
      .join('')
}
