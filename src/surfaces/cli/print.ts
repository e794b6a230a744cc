import type { JsonObject } from '../../json/value.ts'
import { formatAt, fullEnvelope, leanEnvelope } from '../../output/envelope.ts'
import { unpinned } from '../../output/service.ts'
import type { Failure, Outcome, Success, Warning } from '../../protocol/outcome.ts'
import type { CliCommand } from './command.ts'
import { machineEncoding, publisherOf, viewOf } from './records.ts'
import type { Run } from './supervise.ts'
import { errorView, hintsView, warningsView } from './text/notices.ts'
import { renderView } from './text/style.ts'
import { type View, viewOfData } from './text/view.ts'

export async function printSuccess(run: Run, success: Success, command: CliCommand, input: JsonObject): Promise<void> {
  const { mode, pretty } = run.options()
  const format = formatAt(run.program, success.format)
  const data = publisherOf(run, command, format)(success.data)
  if (mode !== 'text') {
    const version = run.versions.get(format.address) ?? format.version
    return run.stdout.write(jsonOf(run, { ...envelopeOf(run, success), version, data }))
  }
  const encode = machineEncoding(run, format)
  if (encode) await run.stdout.write(encode(data))
  else {
    const view = viewOf(command, format, data, input) ?? viewOfData(data)
    await run.stdout.write(await renderView({ stream: run.process.stdout, env: run.process.env, pretty }, view))
  }
  await printWarnings(run)
  if (!encode && success.hints?.length) await tell(run, hintsView(success.hints))
}

/** Prints a failure where its mode puts it, and gives its exit code. */
export async function printFailure(run: Run, failed: Failure, detail?: View): Promise<number> {
  const { mode } = run.options()
  if (mode === 'text') {
    await printWarnings(run)
    await tell(run, errorView(failed.error, detail))
    return failed.error.exit_code
  }
  const text = failureJson(run, failed)
  await run.stdout.flush()
  if (mode === 'envelope') await run.stdout.write(text)
  else await toStderr(run, text)
  return failed.error.exit_code
}

export function failureJson(run: Run, failed: Failure): string {
  const { data } = leanEnvelope(run.program, failed, run.versions)
  return jsonOf(run, { ...envelopeOf(run, failed), data })
}

/** Warnings that no envelope will carry go to stderr, once. */
export async function printWarnings(run: Run): Promise<void> {
  if (run.warnings.length > 0) await tell(run, warningsView(run.warnings.splice(0)))
}

/** The envelope of an outcome in its current version, with every warning of the run. */
function envelopeOf(run: Run, outcome: Outcome): object {
  const warnings: Warning[] = run.warnings.splice(0)
  const whole = { ...outcome, warnings }
  if (run.options().mode === 'json') return leanEnvelope(run.program, whole, unpinned)
  return fullEnvelope(run.program, whole, unpinned, performance.now() - run.startedAt)
}

function jsonOf(run: Run, envelope: object): string {
  return `${JSON.stringify(envelope, null, run.options().pretty ? 2 : 0)}\n`
}

async function tell(run: Run, view: View): Promise<void> {
  await run.stdout.flush()
  await toStderr(run, await renderView({ stream: run.process.stderr, env: run.process.env }, view))
}

function toStderr({ process }: Run, text: string): Promise<void> {
  return new Promise((resolve) => process.stderr.write(text, () => resolve()))
}
