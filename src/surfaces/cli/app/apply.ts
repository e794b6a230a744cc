import type { JsonFlaw } from '../../../json/parse.ts'
import { shape } from '../../../json/shapes.ts'
import { isObject, type Json, type JsonObject } from '../../../json/value.ts'
import type { ActionDescription } from '../../../protocol/action.ts'
import type { Answer } from '../../../protocol/answer.ts'
import { failure, WaybillError } from '../../../protocol/failure.ts'
import { envelopeFormat } from '../../../protocol/operation.ts'
import type { Failure } from '../../../protocol/outcome.ts'
import { refusal } from '../../../protocol/refusal.ts'
import { type CliCommand, uncheckedInput } from '../command.ts'
import { type ActionRun, actionCommand } from './action-command.ts'
import type { Application } from './application.ts'
import { readJson } from './files.ts'
import { baseFlags, envelopeFlagsIn, framingOf, nameOperation, operationFlags } from './framing.ts'
import { identityFlags, writerOf } from './globals.ts'

/** `apply FILE`. An envelope goes as it is. A bare batch goes bare, unless a flag asks for an envelope around it. */
export function applyCommand(app: Application, action: ActionDescription): CliCommand {
  const file = shape.string('An envelope, a list of commands or one command, as JSON. "-" is stdin.')
  return actionCommand(app, action, {
    input: uncheckedInput(() => shape.object({ file, ...operationFlags, ...baseFlags })),
    positional: ['file'],
    async run(run) {
      const dryRun = run.input.dryRun === true
      const read = await readJson(run.input.file as string, run, app.limits)
      if (read.flaw) return refuseUnread(app.name, read.flaw, dryRun)
      const body = read.value
      if (app.isEnvelope(body)) return run.call({ body: takeAsItIs(body, run) })
      return run.call(
        envelopeFlagsIn(run.input).length > 0 ? { body: await enveloped(app, body, run) } : { body, dryRun },
      )
    },
  })
}

function takeAsItIs(envelope: JsonObject, run: ActionRun): JsonObject {
  const named = identityFlags.filter((name) => run.globals[name] !== undefined).map((name) => `--${name}`)
  const [flag] = [...(run.input.dryRun ? ['--dry-run'] : []), ...envelopeFlagsIn(run.input), ...named]
  if (flag)
    throw new WaybillError('usage', `${flag} cannot go with an envelope, which says it all. Put it in the file.`)
  const { operationId, by } = envelope
  if (typeof operationId === 'string') nameOperation(run, operationId)
  // Its remediations are then those of its own person.
  if (isObject(by) && typeof by.person === 'string' && /^[^@\p{Cc}]{1,200}$/u.test(by.person))
    run.globals.person = by.person
  return envelope
}

async function enveloped(app: Application, batch: Json, run: ActionRun): Promise<object> {
  const { person: _, agent: __, ...framing } = framingOf(run)
  const by = await writerOf(run.globals, await app.connect(run))
  return { format: envelopeFormat, ...framing, by, commands: Array.isArray(batch) ? batch : [batch] }
}

/** The answer to what never became JSON, in the form that every other refused operation has. */
function refuseUnread(program: string, { code, pointer, message }: JsonFlaw, dryRun: boolean): Failure {
  const refusals = [refusal(code, pointer, message)]
  const answer: Answer = { ok: false, mode: dryRun ? 'dryRun' : 'apply', dryRun, affected: [], results: [], refusals }
  return failure(program, code, message, { answer })
}
