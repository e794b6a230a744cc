import type { JsonSchema } from '../../../json/schema.ts'
import type { ActionDescription } from '../../../protocol/action.ts'
import { type Cli, defineCli } from '../cli.ts'
import type { CliCommand } from '../command.ts'
import type { Application } from './application.ts'
import { applyCommand } from './apply.ts'
import { globalsSchema } from './globals.ts'
import { documentCommand, importCommand, plainCommand, undoCommand } from './other-actions.ts'
import { listCommand, showCommand } from './reads.ts'
import { verbCommand } from './verb.ts'

const particular = new Map([
  ['apply', applyCommand],
  ['undo', undoCommand],
  ['import', importCommand],
  ['proposal.write', documentCommand],
  ['proposal.load', documentCommand],
])

/** A command for each of `actions`, and then `more`. No schema is built until its command is run. */
export function appCli(app: Application, actions: readonly ActionDescription[], more: readonly CliCommand[]): Cli {
  const { name, version, description, codes, examples } = app
  return defineCli({
    name,
    version,
    description,
    codes,
    examples,
    commands: [...actions.map((action) => commandOf(app, action)), ...more],
    globals: globalsSchema(name),
    formats: app.formats.values(),
    schemas: new Map<string, () => JsonSchema>(
      actions.flatMap(({ name, command }) => (command ? [[name, command.members]] : [])),
    ),
    doctor: async (surroundings) => (await import('./checks.ts')).appChecks(app, surroundings),
    prime: async () => (await import('./briefing.ts')).appSections(app, actions),
    close: () => app.close(),
  })
}

function commandOf(app: Application, action: ActionDescription): CliCommand {
  const { name, command, collection } = action
  if (command) return verbCommand(app, { ...action, command })
  if (collection) return (name.endsWith('.show') ? showCommand : listCommand)(app, { ...action, collection })
  return (particular.get(name) ?? plainCommand)(app, action)
}
