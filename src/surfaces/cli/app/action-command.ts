import type { JsonObject } from '../../../json/value.ts'
import { formatAt } from '../../../output/envelope.ts'
import type { Format } from '../../../output/format.ts'
import type { ActionDescription, CallOptions } from '../../../protocol/action.ts'
import { failure, WaybillError } from '../../../protocol/failure.ts'
import type { Outcome } from '../../../protocol/outcome.ts'
import { commandLine } from '../../../protocol/shell.ts'
import type { CliCommand, CliContext } from '../command.ts'
import { withSameFlags } from './advice.ts'
import type { Application } from './application.ts'
import { callerOf, type Globals } from './globals.ts'
import { progressOn } from './progress.ts'
import { refusalsView } from './views/refusals.ts'
import { viewOfResult } from './views/results.ts'

export interface ActionRun extends CliContext {
  globals: Globals
  /** Calls the command's action, as the caller that the global flags name. */
  call(input: object, options?: CallOptions): Promise<Outcome>
}

type Particulars = Partial<Omit<CliCommand, 'run'>> & { run(run: ActionRun): Promise<Outcome> }

/** What the commands of all actions have in common. It builds no schema. */
export function actionCommand(app: Application, action: ActionDescription, own: Particulars): CliCommand {
  const formats = formatsAt(app, action.formats)
  return {
    name: action.name.replaceAll('.', ' '),
    description: action.description,
    group: groupOf(action),
    peopleOnly: action.peopleOnly || action.needs === 'admin',
    formats,
    formatsFor: (input) => formatsAt(app, action.formatsFor?.(input) ?? action.formats),
    streams: action.streams ? formats : undefined,
    checkOutput: false,
    handlesSignal: !action.readOnly,
    text: (record) => viewOfResult(app, record),
    errorText: refusalsView,
    ...own,
    async run(context) {
      const run: ActionRun = {
        ...context,
        globals: { ...context.globals },
        call: (input, options) => call(app, action, context, input, options),
      }
      const outcome = await own.run(run).catch((thrown) => {
        if (thrown instanceof WaybillError) return failure(app.name, thrown.code, thrown.message, thrown.detail)
        throw thrown
      })
      return withSameFlags(withOwnHelp(outcome, app.name, action), app.name, run.globals)
    },
  }
}

function groupOf({ name, needs }: ActionDescription): string | undefined {
  if (needs === 'admin') return 'Data and upkeep'
  return /^(log|diff|history|watch|undo)$|^(operation|proposal)\./.test(name) ? 'History and review' : undefined
}

export function formatsAt(app: Application, addresses: readonly string[]): Format[] {
  return addresses.map((address) => formatAt(app, address))
}

async function call(
  app: Application,
  action: ActionDescription,
  context: CliContext,
  input: object,
  options?: CallOptions,
): Promise<Outcome> {
  const caller = callerOf(context.globals)
  const connection = await app.connect(context)
  if (connection.host && caller.agent) assertAgentMay(app, action, input as JsonObject)
  const progress = progressOn(context.process.stderr)
  try {
    const given = { signal: context.signal, onProgress: progress.show, ...options }
    return await connection.call(action.name, input as JsonObject, caller, given)
  } finally {
    progress.clear()
  }
}

/** Only an envelope tells a host of `--agent`. Without one, a person's token would let the call through as theirs. */
function assertAgentMay(app: Application, { name, peopleOnly, command }: ActionDescription, input: JsonObject): void {
  if (peopleOnly) throw new WaybillError('not-permitted', `An agent may not use ${name}.`)
  const bare = command ? input.operationId === undefined : name === 'apply' && !app.isEnvelope(input.body)
  if (bare) throw new WaybillError('envelope-required', 'An agent must send its commands in an envelope.')
}

/** The help of the command says more than that of the whole program. */
function withOwnHelp(outcome: Outcome, program: string, { name }: ActionDescription): Outcome {
  if (outcome.ok) return outcome
  const help = { command: commandLine(program, ...name.split('.'), '--help'), description: 'See how it is used.' }
  const remediation = outcome.error.remediation.map((hint) => (hint.command === `${program} --help` ? help : hint))
  return { ...outcome, error: { ...outcome.error, remediation } }
}
