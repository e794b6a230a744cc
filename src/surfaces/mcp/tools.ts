import type { CallToolResult, Tool } from '@modelcontextprotocol/server'
import type { JsonFlaw } from '../../json/parse.ts'
import type { JsonSchema } from '../../json/schema.ts'
import { shape } from '../../json/shapes.ts'
import type { Json, JsonObject } from '../../json/value.ts'
import { fullEnvelope } from '../../output/envelope.ts'
import { type Pin, parsePins, type Versions } from '../../output/pins.ts'
import { preflight, type Service, unpinned } from '../../output/service.ts'
import { type ActionDescription, mayCall } from '../../protocol/action.ts'
import type { Answer } from '../../protocol/answer.ts'
import type { Caller } from '../../protocol/caller.ts'
import { failureOf } from '../../protocol/failure.ts'
import type { Failure, Outcome } from '../../protocol/outcome.ts'
import { type Refusal, refusal } from '../../protocol/refusal.ts'
import { failureFrom } from '../../protocol/refusal-failure.ts'
import { Interpretation } from './arguments.ts'
import { type Form, formOf } from './forms.ts'
import { fittingPage } from './pages.ts'
import { againstArguments } from './refusals.ts'

const formatVersion: JsonSchema = {
  anyOf: [{ type: 'integer' }, { type: 'string' }],
  description: 'Pins the output: N or ADDRESS=N. Leave it out for the newest.',
}

/** It must admit a refusal too, since clients check those against it, and keys that a later version adds. */
const outputSchema = {
  ...shape.object({ ok: shape.boolean(), format: shape.string(), version: shape.integer() }),
  additionalProperties: true,
} as Tool['outputSchema']

/** One action as a tool. */
export class ActionTool {
  readonly #service: Service
  readonly #action: ActionDescription
  readonly #form: Form
  readonly #paged: boolean

  constructor(service: Service, action: ActionDescription) {
    this.#service = service
    this.#action = action
    this.#form = formOf(service, action)
    const { limit, cursor } = action.readOnly ? (action.input().properties ?? {}) : {}
    this.#paged = limit !== undefined && cursor !== undefined
  }

  describe(caller: Caller): Tool {
    const { name, tool = name, description, readOnly, destructive = false } = this.#action
    const { description: forms, properties, ...schema } = this.#form.schema(caller)
    const inputSchema = { ...schema, properties: this.#form.unpinnable ? properties : { ...properties, formatVersion } }
    return {
      name: tool,
      description: forms ? `${description} ${forms}` : description,
      inputSchema: inputSchema as Tool['inputSchema'],
      outputSchema,
      // A write is idempotent because its operation id is among its arguments.
      annotations: { readOnlyHint: readOnly, destructiveHint: destructive, idempotentHint: true, openWorldHint: false },
    }
  }

  /** It never rejects. `flaw` is what was wrong with the arguments as JSON text. */
  async call(sent: JsonObject, caller: Caller, flaw?: JsonFlaw): Promise<CallToolResult> {
    const started = performance.now()
    const render = (outcome: Outcome, versions: Versions): CallToolResult => {
      const envelope = fullEnvelope(this.#service, outcome, versions, performance.now() - started)
      const content = [{ type: 'text' as const, text: JSON.stringify(envelope) }]
      return { content, structuredContent: envelope, isError: !envelope.ok }
    }
    try {
      if (flaw) return render(this.#refuse([refusal(flaw.code, flaw.pointer, flaw.message)], sent), unpinned)
      return render(...(await this.#run(sent, caller)))
    } catch (thrown) {
      return render(failureOf(this.#service.name, thrown, console.error), unpinned)
    }
  }

  async #run(sent: JsonObject, caller: Caller): Promise<[Outcome, Versions]> {
    const [service, action, form] = [this.#service, this.#action, this.#form]
    const { formatVersion: pin, ...rest } = sent
    const interpretation = new Interpretation()
    const input = form.inputOf(form.unpinnable ? sent : rest, caller, interpretation)
    const versions = preflight(service, action, input, form.unpinnable ? [] : pinsOf(pin))

    const call = (given: JsonObject): Promise<Outcome> => service.call(action.name, given, caller)
    const stopped = interpretation.refusals.length > 0 && mayCall(action, caller)
    let outcome = stopped
      ? this.#refuse(interpretation.refusals.slice(0, 20), sent)
      : await (this.#paged ? fittingPage(call, input) : call(input))
    // What was refused here points into the arguments already, and not into an envelope.
    const commandAt = stopped ? undefined : form.commandAt
    if (!outcome.ok) outcome = againstArguments(outcome, { arguments: sent, interpretation, commandAt })
    const warnings = interpretation.warnings()
    return [
      warnings.length > 0 ? { ...outcome, warnings: [...warnings, ...(outcome.warnings ?? [])] } : outcome,
      versions,
    ]
  }

  /** A refusal that the engine never saw, in the shape that the engine would give it. */
  #refuse(refusals: Refusal[], sent: JsonObject): Failure {
    const refused = failureFrom(this.#service.name, refusals)
    if (this.#action.readOnly) return refused
    const mode = sent.mode === 'dryRun' || sent.mode === 'propose' ? sent.mode : 'apply'
    const answer: Answer = { ok: false, mode, dryRun: mode !== 'apply', affected: [], results: [], refusals }
    return { ...refused, error: { ...refused.error, metadata: {}, answer } }
  }
}

function pinsOf(pin: Json | undefined): Pin[] {
  if (pin === undefined || pin === null || pin === '') return []
  return parsePins([typeof pin === 'string' ? pin : JSON.stringify(pin)])
}

/** The tools of an application, each built when it is first needed. */
export class Toolbox {
  readonly service: Service
  readonly #actions = new Map<string, ActionDescription>()
  readonly #built = new Map<string, ActionTool>()

  constructor(service: Service) {
    this.service = service
    for (const action of service.actions.values()) {
      if (action.tool && !action.hiddenFrom?.includes('mcp')) this.#actions.set(action.tool, action)
    }
  }

  /** `apply` is of no use to a caller who may send no command. */
  namesFor(caller: Caller): string[] {
    const allowed = [...this.#actions].filter(([, action]) => mayCall(action, caller))
    const mayCommand = allowed.some(([, action]) => action.command)
    return allowed.flatMap(([name]) => (name !== 'apply' || mayCommand ? name : []))
  }

  get(name: string): ActionTool | undefined {
    const action = this.#actions.get(name)
    if (action && !this.#built.has(name)) this.#built.set(name, new ActionTool(this.service, action))
    return this.#built.get(name)
  }
}
