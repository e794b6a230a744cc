import { actionTableOf } from '../engine/catalogue.ts'
import { isEnvelope } from '../processor/admit.ts'
import type { ActionDescription } from '../protocol/action.ts'
import { appCli } from '../surfaces/cli/app/app-cli.ts'
import type { Application } from '../surfaces/cli/app/application.ts'
import type { Cli } from '../surfaces/cli/cli.ts'
import type { CliProcess } from '../surfaces/cli/process.ts'
import { failToStart, runCli } from '../surfaces/cli/run.ts'
import type { App } from './app.ts'
import { serverCommands } from './cli-servers.ts'
import { type NamedStore, openNamedStore } from './cli-store.ts'

export function runHostedCli(app: App, process: CliProcess): Promise<number> {
  try {
    return runCli(cliOf(app), process)
  } catch (thrown) {
    return failToStart(app, process, thrown)
  }
}

function cliOf(app: App): Cli {
  const model = app['~model']
  const table = actionTableOf(model)
  let opened: Promise<NamedStore> | undefined
  const application: Application<NamedStore> = {
    ...table,
    isEnvelope,
    connect(surroundings) {
      opened ??= openNamedStore(app, table, surroundings)
      return opened
    },
    close: async () => (await opened?.catch(() => undefined))?.local?.engine.close(),
  }
  const isShown = ({ name, hiddenFrom }: ActionDescription): boolean =>
    !hiddenFrom?.includes('cli') && (model.effects.size > 0 || !name.startsWith('effect.'))
  return appCli(application, [...table.actions.values()].filter(isShown), serverCommands(app, application))
}
