import { randomUUID } from 'node:crypto'
import type { Caller } from '../protocol/caller.ts'
import type { Application } from '../surfaces/cli/app/application.ts'
import { callerOf, type Globals } from '../surfaces/cli/app/globals.ts'
import type { CliCommand } from '../surfaces/cli/command.ts'
import type { App } from './app.ts'
import type { NamedStore } from './cli-store.ts'

/** The commands that run another surface. Each loads its code only when it runs. */
export function serverCommands(_app: App, application: Application<NamedStore>): CliCommand[] {
  return [mcpCommand(application)]
}

function mcpCommand(application: Application): CliCommand {
  return {
    name: 'mcp',
    description: 'Serve MCP on stdin and stdout, for one person.',
    handlesSignal: true,
    async run(context) {
      const caller = mcpCaller(context.globals)
      const [{ call }, { serveStdio }] = await Promise.all([
        application.connect(context),
        import('../surfaces/mcp/stdio.ts'),
      ])
      const streams = { input: context.process.stdin, output: context.rawOutput() }
      await serveStdio({ ...application, call }, caller, streams, context.signal)
    },
  }
}

/** It is not trusted, so no tool call can name another person. A session made up here enters no envelope. */
function mcpCaller({ session, ...globals }: Globals): Caller {
  const { person, workspace, agent } = callerOf(globals.agent === undefined ? globals : { ...globals, session })
  return { person, workspace, agent, session: session ?? randomUUID(), client: 'mcp', surface: 'mcp' }
}
