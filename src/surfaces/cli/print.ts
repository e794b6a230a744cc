import type { JsonObject } from '../../json/value.ts'
import { formatAt, fullEnvelope, leanEnvelope } from '../../output/envelope.ts'
import { unpinned } from '../../output/service.ts'
import type { Failure, Outcome, Success, Warning } from '../../protocol/outcome.ts'
import type { CliCommand, ResultDetail } from './command.ts'
import { machineEncoding, publisherOf, viewOf } from './records.ts'
import type { Run } from './supervise.ts'
import { errorView, hintsView, warningsView } from './text/notices.ts'
import { renderView } from './text/style.ts'
import { type View, viewOfData } from './text/view.ts'

type Result = Success & Pick<ResultDetail, 'pages'>

export async function printSuccess(run: Run, result: Result, command: CliCommand, input: JsonObject): Promise<void> {
  const { mode, pretty } = run.options()
  const format = formatAt(run.program, result.format)
  const publish = publisherOf(run, command, format)
  const data = publish(result.data)
  async function* everyPage(): AsyncGenerator<unknown> {
    yield data
    for await (const page of result.pages ?? []) {
      run.signal.throwIfAborted()
      yield publish(page)
    }
  }
  if (mode !== 'text') {
    const version = run.versions.get(format.address) ?? format.version
    const around = (shown: unknown, of: Run = run): string =>
      jsonOf(of, { ...envelopeOf(of, result), version, data: shown })
    if (!result.pages) return run.stdout.write(around(data))
    return (await import('./joined-pages.ts')).printJoined(run, data, everyPage(), around)
  }
  const encode = machineEncoding(run, format)
  const destination = { stream: run.process.stdout, env: run.process.env, pretty }
  for await (const page of everyPage()) {
    const text =
      encode?.(page) ?? (await renderView(destination, viewOf(command, format, page, input) ?? viewOfData(page)))
    await run.stdout.write(text)
  }
  await printWarnings(run)
  if (!encode && result.hints?.length) await tell(run, hintsView(result.hints))
}

/** Prints a failure where its mode puts it, and gives its exit code. */
export async function printFailure(run: Run, failed: Failure, detail?: View): Promise<number> {
  const { mode } = run.options()
  failed.error.metadata = { ...run.metadata, ...failed.error.metadata }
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
  const envelope =
    run.options().mode === 'json'
      ? leanEnvelope(run.program, outcome, unpinned)
      : fullEnvelope(run.program, outcome, unpinned, performance.now() - run.startedAt)
  return warnings.length > 0 ? { ...envelope, warnings } : envelope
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
