import { quoted } from '../../protocol/refusal.ts'
import type { Ending } from './child.ts'
import { type Envelope, envelopeOf, errorOf, ReadFailure, readerFailure } from './envelope.ts'
import { type Piece, piecesOf, TooLarge } from './pieces.ts'
import type { Source } from './source.ts'

/** Output, and how the process that wrote it ended, where there was one. */
export interface Output {
  stdout: Source
  ended?: Promise<Ending>
}

/**
 * The envelopes of one run, as they arrive. After them it throws `ReadFailure` if the run failed or its output was
 * not envelopes. It reads stdout to the end even then, so that a command that writes is not cut off half way.
 */
export async function* envelopesOf(output: Output, maxLength: number): AsyncGenerator<Envelope> {
  let error: Envelope | undefined
  let stray: Piece | undefined
  let [hasResult, isWhole] = [false, false]
  try {
    for await (const pieces of piecesOf(output.stdout, maxLength)) {
      for (const piece of pieces) {
        const envelope = envelopeOf(piece.value)
        if (!envelope) stray ??= piece
        else if (envelope.kind === 'error') error = envelope
        else if (!stray) {
          hasResult = true
          isWhole = piece.value?.ok === true
          yield envelope
        }
      }
    }
  } catch (thrown) {
    throw tooLargeOr(thrown, maxLength)
  }
  const ending = await output.ended
  if (ending && ending.exitCode !== 0) {
    error ??= await errorIn(ending.stderr)
    // A crash exits with 1 too. It is told from a "no" by what it leaves on stderr, unless the result itself says ok.
    const isResultThatSaysNo =
      ending.exitCode === 1 && hasResult && !error && !stray && (isWhole || !ending.stderr.trim())
    if (!isResultThatSaysNo) throw failureOf(ending, error)
  }
  if (error && !ending) throw new ReadFailure(errorOf(error.data, null), error.warnings)
  if (error) {
    throw readerFailure(
      'output-invalid',
      'The command exited with 0, but its output is an error.',
      { error: error.data },
      0,
    )
  }
  if (stray) {
    const message = `Line ${stray.line} of the output is not an envelope: ${quoted(stray.text)}`
    throw readerFailure('output-invalid', message, { line: stray.line }, ending?.exitCode)
  }
}

export function tooLargeOr(thrown: unknown, maxLength: number): unknown {
  if (!(thrown instanceof TooLarge)) return thrown
  return readerFailure('too-large', `A record is longer than ${maxLength} characters. Raise maxLength to read it.`)
}

/** The last error record among whatever else a tool wrote to stderr. */
export async function errorPieceIn(stderr: string): Promise<Piece | undefined> {
  let found: Piece | undefined
  for await (const pieces of piecesOf(stderr, Number.POSITIVE_INFINITY)) {
    found = pieces.findLast((piece) => envelopeOf(piece.value)?.kind === 'error') ?? found
  }
  return found
}

async function errorIn(stderr: string): Promise<Envelope | undefined> {
  return envelopeOf((await errorPieceIn(stderr))?.value)
}

function failureOf({ exitCode, signal, stderr }: Ending, error: Envelope | undefined): ReadFailure {
  if (error) return new ReadFailure(errorOf(error.data, exitCode), error.warnings)
  const said = stderr.trim().slice(-4096).toWellFormed()
  const how = signal ? `was stopped by ${signal}` : `exited with ${exitCode}`
  const message = `The command ${how} and gave no error record.${said && ` It said: ${quoted(said)}`}`
  return readerFailure('command-failed', message, { stderr: said, signal }, exitCode)
}
