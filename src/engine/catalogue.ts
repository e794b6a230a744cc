import { isHidden, type Model } from '../define/model.ts'
import { nearest } from '../json/nearest.ts'
import { registryOf } from '../output/format.ts'
import type { Catalogue } from '../output/service.ts'
import type { ActionDescription } from '../protocol/action.ts'
import { fits, type SurfaceName } from '../protocol/caller.ts'
import { DefinitionError } from '../protocol/failure.ts'
import { jsonSchemaOf } from '../protocol/schema.ts'
import type { Action } from './action.ts'
import { effectActions } from './actions/effects.ts'
import { diffAction, historyAction, logAction, operationAction, watchAction } from './actions/history.ts'
import { proposalActions } from './actions/proposals.ts'
import { listAction, queryAction, showAction } from './actions/reads.ts'
import { tokenActions } from './actions/tokens.ts'
import { exportAction, importAction } from './actions/transfer.ts'
import { eraseAction, storeActions } from './actions/upkeep.ts'
import { validateAction } from './actions/validate.ts'
import { answerFormats, applyAction, commandAction, undoAction } from './actions/writes.ts'

export type TableRow = Action & ActionDescription

export interface ActionTable extends Catalogue {
  actions: ReadonlyMap<string, TableRow>
}

const surfaces: SurfaceName[] = ['cli', 'http', 'mcp']

/** The one table of actions, from which every surface is made. It opens no store. */
export function actionTableOf(model: Model): ActionTable {
  const { definition } = model
  const answers = answerFormats(model)
  const actions = new Map<string, TableRow>()
  const authored: Action[] = [
    ...[...model.collections.values()].flatMap((collection) => [showAction(collection), listAction(collection)]),
    ...(definition.queries ?? []).map(queryAction),
    ...[...model.commands.values()].map((command) => commandAction(model, command, answers[0] as (typeof answers)[0])),
  ]
  const builtIn: Action[] = [
    applyAction(answers),
    operationAction,
    logAction(model),
    diffAction,
    historyAction(model),
    watchAction,
    undoAction(answers),
    ...proposalActions(answers),
    importAction(model),
    exportAction(model),
    validateAction,
    eraseAction(model),
    ...tokenActions(() => actions.keys()),
    ...effectActions,
    ...storeActions,
  ]
  for (const action of [...authored, ...builtIn]) {
    actions.set(action.name, {
      ...action,
      input: () => jsonSchemaOf(action.takes, 'input', `The input of "${action.name}"`),
      formats: action.emits.map(({ address }) => address),
      hiddenFrom: definition.surfaces && surfaces.filter((surface) => isHidden(model, surface, action.name)),
    })
  }
  assertKnown(model, [...actions.keys()])
  return {
    name: model.name,
    version: definition.version,
    description: definition.description,
    actions,
    formats: registryOf([...actions.values()].flatMap((action) => action.emits)),
    codes: model.codes,
    examples: definition.examples ?? [],
    limits: model.limits,
  }
}

/** A misspelt name in `hide` would leave the action on show. */
function assertKnown({ definition }: Model, names: readonly string[]): void {
  for (const [surface, { only = [], hide = [] }] of Object.entries(definition.surfaces ?? {})) {
    const unknown = [...only, ...hide].find((pattern) => !names.some((name) => fits(name, pattern)))
    if (unknown === undefined) continue
    const near = nearest(unknown, names)
    throw new DefinitionError(
      `surfaces.${surface} names "${unknown}", which is no action.${near ? ` Use "${near}".` : ''}`,
    )
  }
}
